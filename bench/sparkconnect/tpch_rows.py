"""Writes TPC-H at a small scale to a folder, as one Parquet file a table."""

import os
import sys

import duckdb


def main(folder: str) -> None:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.load_extension(os.path.join(os.environ["ICELITE_DUCKDB_EXTENSIONS"], "tpch.duckdb_extension"))
    db.execute("CALL dbgen(sf = 0.1)")
    for (table,) in db.execute("SHOW TABLES").fetchall():
        db.table(table).write_parquet(os.path.join(folder, f"{table}.parquet"))


if __name__ == "__main__":
    main(sys.argv[1])
