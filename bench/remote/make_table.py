"""Writes bench.sales through the REST catalog: 24 monthly commits of 250,000 rows, one file each."""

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
