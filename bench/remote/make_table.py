"""Writes tables through the REST catalog: bench.sales, in 24 monthly files, and three small ones."""

import os
import random
from datetime import date

import pyarrow as pa
from pyiceberg.catalog import load_catalog
from pyiceberg.transforms import MonthTransform

MONTHS, ROWS = 24, 250_000


def month(index: int) -> pa.Table:
    rng = random.Random(index)
    days = [date(2024 + index // 12, index % 12 + 1, day) for day in range(1, 29)]
    return pa.table(
        {
            "id": range(index * ROWS, (index + 1) * ROWS),
            "day": sorted(rng.choices(days, k=ROWS)),
            "customer": rng.choices(range(10_000), k=ROWS),
            "quantity": rng.choices(range(1, 51), k=ROWS),
            "cents": rng.choices(range(100, 1_000_000), k=ROWS),
            "note": [f"{rng.getrandbits(48):012x}" for _ in range(ROWS)],
        }
    )


if __name__ == "__main__":
    # With a region given, PyArrow does not look one up.
    catalog = load_catalog("bench", **{"uri": os.environ["ICELITE_REST"], "s3.region": "us-east-1"})
    catalog.create_namespace("bench")
    table = catalog.create_table("bench.sales", month(0).schema)
    with table.update_spec() as spec:
        spec.add_field("day", MonthTransform())
    for i in range(MONTHS):
        table.append(month(i))
    small = {
        "customers": {"id": range(10_000), "city": [i % 200 for i in range(10_000)]},
        "cities": {"id": range(200), "country": [i % 10 for i in range(200)]},
        "countries": {"id": range(10), "name": [f"country {i}" for i in range(10)]},
    }
    for name, columns in small.items():
        rows = pa.table(columns)
        catalog.create_table(f"bench.{name}", rows.schema).append(rows)
