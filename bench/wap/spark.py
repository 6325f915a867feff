"""Runs the cycles on standard input in Spark, and prints the nanoseconds that each took. Arguments: a folder, and the CREATE TABLE."""

import json
import os
import sys
import time

from pyspark.sql import SparkSession


def main(folder: str, create: str) -> None:
    settings = {
        "spark.driver.extraClassPath": os.environ["ICELITE_CATALOG_JARS"],
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "jdbc",
        "spark.sql.catalog.lake.uri": f"jdbc:sqlite:{folder}/catalog.db",
        "spark.sql.catalog.lake.warehouse": folder,
        "spark.sql.defaultCatalog": "lake",
        "spark.sql.warehouse.dir": f"{folder}/unused",
        # These suit Spark to small data.
        "spark.sql.shuffle.partitions": "1",
        "spark.default.parallelism": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.sql("CREATE NAMESPACE db")
    spark.sql(create)
    times = []
    for cycle in json.load(sys.stdin):
        start = time.perf_counter_ns()
        for statement in cycle:
            result = spark.sql(statement["sql"])  # which runs all but a query
            if statement["want"] is not None and (got := result.collect()[0][0]) != statement["want"]:
                sys.exit(f"{statement['sql']}: got {got}, want {statement['want']}")
        times.append(time.perf_counter_ns() - start)
    print(json.dumps(times))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
