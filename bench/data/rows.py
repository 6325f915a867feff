"""Writes the benchmark's rows to a folder, as one Parquet file a table. Tables.java makes Iceberg tables of them."""

import os
import sys

import duckdb

TPCH = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"]

# Hashes of the row number stand in for random numbers, so the rows are the same every time.
EVENTS = """
  SELECT i AS id,
         TIMESTAMP '2026-01-01' + to_milliseconds(i * 5000 + (hash(i, 'at') % 5000)::BIGINT) AS seen_at,
         (hash(i, 'user') % 1000000)::BIGINT AS user_id,
         CASE WHEN hash(i, 'has country') % 20 > 0 THEN 'country-' || hash(i, 'country') % 200 END AS country,
         '/products/' || substr(md5((hash(i, 'page') % 100000)::VARCHAR), 1, 12) AS page,
         CASE WHEN hash(i, 'has amount') % 10 > 0 THEN (hash(i, 'amount') % 10000000)::DOUBLE / 1000 END AS amount,
         (1 + hash(i, 'quantity') % 50)::INTEGER AS quantity
  FROM range(6000000) AS numbers(i)
"""
DAILY = "SELECT DATE '2020-01-01' + (id // 1000)::INTEGER AS day, * EXCLUDE (seen_at) FROM events WHERE id < 2000000"


def main(folder: str) -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.load_extension(os.path.join(os.environ["ICELITE_DUCKDB_EXTENSIONS"], "tpch.duckdb_extension"))
    db.execute("CALL dbgen(sf = 1)")
    db.execute(f"CREATE TABLE events AS {EVENTS}")
    db.execute(f"CREATE TABLE daily AS {DAILY}")
    for table in [*TPCH, "events", "daily"]:
        db.table(table).write_parquet(os.path.join(folder, f"{table}.parquet"), field_ids="auto")


if __name__ == "__main__":
    main(sys.argv[1])
