"""Spark with Iceberg's Java runtime. The argument is the folder that the peers are installed in."""

import os
import sys
from datetime import UTC
from pathlib import Path
from typing import Any

from adapter import Answer, Message, Unsupported, kind_of, location, serve, sql_filter
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession, types

SQL_TYPES = {"timestamp": "timestamp_ntz", "timestamptz": "timestamp", "uuid": "string"}


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def literal(predicate: Message, value: Any) -> str:
    if kind_of(predicate) in ("binary", "fixed"):
        return f"X'{value}'"
    if kind_of(predicate).endswith("_ns"):
        raise Unsupported("Spark has no timestamp with nanoseconds")
    text = str(value).replace("\\", "\\\\").replace("'", "\\'")
    return f"CAST('{text}' AS {SQL_TYPES.get(predicate['type'], predicate['type'])})"


def convert(kind: types.DataType, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.StructType):
        return {field.name: convert(field.dataType, each) for field, each in zip(kind, value, strict=True)}
    if isinstance(kind, types.ArrayType):
        return [convert(kind.elementType, element) for element in value]
    if isinstance(kind, types.MapType):
        return [[convert(kind.keyType, k), convert(kind.valueType, v)] for k, v in value.items()]
    if isinstance(kind, types.TimestampType):
        return value.astimezone(UTC)
    if isinstance(kind, types.VariantType):
        return value.toPython()
    return value.getBytes() if hasattr(value, "getBytes") else value  # a geometry or geography


def frame_for(spark: SparkSession, request: Message) -> DataFrame:
    reader = spark.read.format("iceberg")
    for key, option in (("snapshot", "versionAsOf"), ("ref", "versionAsOf"), ("time", "timestampAsOf")):
        if key in request:
            reader = reader.option(option, request[key])
    frame = reader.load(location(request))
    if "filter" in request:
        frame = frame.where(sql_filter(request["filter"], quote, literal))
    if "columns" in request:
        frame = frame.select(*map(quote, request["columns"]))
    if "limit" in request:
        frame = frame.limit(request["limit"])
    return frame.selectExpr("count(*)") if request.get("count") else frame


def rows_of(frame: DataFrame) -> Any:
    kinds = [field.dataType for field in frame.schema]
    try:
        for row in frame.toLocalIterator():
            yield map(convert, kinds, row)
    except Py4JJavaError as error:  # its own text is hundreds of lines of wrappers
        cause = error.java_exception
        while cause.getCause() is not None:
            cause = cause.getCause()
        raise RuntimeError(cause.toString()) from None


def main() -> None:
    jar = os.environ.get("ICELITE_SPARK_JAR") or str(max(Path(sys.argv[1], "jars").glob("iceberg-spark-runtime-*.jar")))
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    scratch = Path(__file__).parent
    spark = (
        SparkSession.builder.master("local[1]")
        .config(
            map={
                "spark.driver.extraClassPath": jar,
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
                "spark.local.dir": str(scratch),
                "spark.sql.warehouse.dir": str(scratch),
                "spark.sql.shuffle.partitions": "1",
                "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                # Tables opened by path go through this catalog, which is otherwise a Hive one.
                "spark.sql.catalog.default_iceberg": "org.apache.iceberg.spark.SparkCatalog",
                "spark.sql.catalog.default_iceberg.type": "hadoop",
                "spark.sql.catalog.default_iceberg.warehouse": str(scratch),
            }
        )
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")

    def read(request: Message) -> Answer:
        frame = frame_for(spark, request)
        return frame.columns, rows_of(frame)

    version = f"{spark.version} with Iceberg {Path(jar).stem.rpartition('-')[2]}"
    abilities = ["folder", "snapshot", "ref", "time", "columns", "filter", "limit", "count", "lineage", "nan-greatest"]
    serve("spark", version, abilities, read)
    spark.stop()


if __name__ == "__main__":
    main()
