"""Writes the example warehouse with Spark. README.md beside this file says how to run it."""

import os
import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

from pyspark.sql import SparkSession

CUSTOMERS = """
  (1, 'Alder Books', 'orders@alder.example', 'north', named_struct('city', 'Oslo', 'country', 'NO'), array('wholesale', 'books')),
  (2, 'Birch Café', 'hello@birch.example', 'north', named_struct('city', 'Malmö', 'country', 'SE'), array('food')),
  (3, 'Cedar Cycles', 'shop@cedar.example', 'west', named_struct('city', 'Dublin', 'country', 'IE'), array('retail', 'sport')),
  (4, 'Dogwood Design', NULL, 'west', named_struct('city', 'Nantes', 'country', 'FR'), array()),
  (5, 'Elm Electrics', 'buy@elm.example', 'east', named_struct('city', 'Kraków', 'country', 'PL'), array('wholesale')),
  (6, 'Fir Foods', 'kitchen@fir.example', 'east', named_struct('city', 'Brno', 'country', 'CZ'), array('food', 'retail')),
  (7, 'Ginkgo Games', 'play@ginkgo.example', 'south', named_struct('city', 'Valencia', 'country', 'ES'), array('retail')),
  (8, 'Hazel Hotels', 'desk@hazel.example', 'south', NULL, NULL)
"""
REGIONS = ["north", "north", "west", "west", "east", "east", "south", "south"]


def orders(first_id: int, count: int, first_day: date, days: int, status: str) -> Iterator[str]:
    """Yields rows of shop.orders as SQL, spread evenly over the days. The same arguments give the same rows."""
    rng = random.Random(first_id)
    for i in range(count):
        customer = rng.randrange(len(REGIONS))
        day = first_day + timedelta(days=i * days // count)
        placed = datetime.combine(day, datetime.min.time()) + timedelta(seconds=rng.randrange(8 * 3600, 20 * 3600))
        cents = rng.randrange(500, 50000)
        yield (
            f"({first_id + i}, {customer + 1}, '{REGIONS[customer]}', {cents // 100}.{cents % 100:02}, "
            f"DATE '{day}', TIMESTAMP '{placed}', '{status}')"
        )


def statements() -> list[str]:
    november = ", ".join(orders(1001, 40, date(2026, 11, 1), 30, "shipped"))
    december = ", ".join(orders(1041, 40, date(2026, 12, 1), 30, "placed"))
    new_years_eve = ", ".join(orders(1081, 5, date(2026, 12, 31), 1, "placed"))
    return [
        """CREATE TABLE shop.customers (
             id bigint NOT NULL, name string NOT NULL, email string, region string,
             address struct<city: string, country: string>, tags array<string>
           ) USING iceberg TBLPROPERTIES ('format-version' = '2')""",
        f"INSERT INTO shop.customers SELECT /*+ COALESCE(1) */ * FROM VALUES {CUSTOMERS}",
        """CREATE TABLE shop.orders (
             id bigint NOT NULL, customer_id bigint NOT NULL, region string,
             amount decimal(10, 2) COMMENT 'In euros, with tax', day date, placed_at timestamp, state string
           ) USING iceberg PARTITIONED BY (months(day)) TBLPROPERTIES (
             'format-version' = '2',
             'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read')""",
        f"INSERT INTO shop.orders VALUES {november}",
        "ALTER TABLE shop.orders CREATE TAG november",
        f"INSERT INTO shop.orders VALUES {december}",
        "ALTER TABLE shop.orders RENAME COLUMN state TO status",
        "DELETE FROM shop.orders WHERE id IN (1007, 1023, 1052)",
        "UPDATE shop.orders SET status = 'shipped' WHERE status = 'placed' AND day < DATE '2026-12-16'",
        "ALTER TABLE shop.orders CREATE BRANCH audit",
        f"INSERT INTO shop.orders.branch_audit VALUES {new_years_eve}",
    ]


def main() -> None:
    target = Path(__file__).parent / "warehouse"
    os.environ["SPARK_USER"] = "shop"  # recorded as the owner of each table
    with tempfile.TemporaryDirectory() as scratch:
        written = Path(scratch) / "warehouse"
        written.mkdir()
        catalog = "spark.sql.catalog.lake"
        spark = (
            SparkSession.builder.master("local[1]")
            .config(
                map={
                    "spark.jars": os.environ["ICELITE_SPARK_JAR"],
                    "spark.ui.enabled": "false",
                    "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                    "spark.sql.session.timeZone": "UTC",
                    "spark.sql.shuffle.partitions": "1",
                    "spark.sql.defaultCatalog": "lake",
                    catalog: "org.apache.iceberg.spark.SparkCatalog",
                    f"{catalog}.type": "hadoop",
                    # A mount table makes the files record /warehouse, wherever this script runs.
                    f"{catalog}.warehouse": "/warehouse",
                    f"{catalog}.hadoop.fs.defaultFS": "viewfs://lake/",
                    f"{catalog}.hadoop.fs.viewfs.mounttable.lake.linkFallback": Path(scratch).as_uri(),
                }
            )
            .getOrCreate()
        )
        for statement in statements():
            spark.sql(statement)
            time.sleep(1)  # so that a time in whole seconds can name each snapshot
        spark.stop()
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(written, target, ignore=shutil.ignore_patterns("*.crc"))


if __name__ == "__main__":
    main()
