"""Polars's scan_iceberg, with its default choice between its own reader and PyIceberg's."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import polars as pl
from adapter import (
    Answer,
    Message,
    Unsupported,
    arrow_rows,
    kind_of,
    location,
    python_value,
    serve,
)

OPERATORS: dict[str, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "and": operator.and_,
    "or": operator.or_,
    "eq": operator.eq,
    "not-eq": operator.ne,
    "lt": operator.lt,
    "lt-eq": operator.le,
    "gt": operator.gt,
    "gt-eq": operator.ge,
}


def value_of(predicate: Message, value: Any) -> Any:
    kind = kind_of(predicate)
    if kind.endswith("_ns"):
        return pl.Series([value]).str.to_datetime(time_unit="ns").cast(pl.Int64).item()
    parsed = python_value(kind, value)
    return parsed.bytes if kind == "uuid" else parsed


def expression(node: Message, schema: pl.Schema) -> pl.Expr:
    op = node["op"]
    if op in ("and", "or"):
        return functools.reduce(OPERATORS[op], (expression(arg, schema) for arg in node["args"]))
    column, dtype = pl.col(node["column"][0]), schema[node["column"][0]]
    for name in node["column"][1:]:
        if not isinstance(dtype, pl.Struct):
            raise Unsupported(f"Polars has a {dtype} where the filter has a struct")
        column, dtype = column.struct.field(name), pl.Schema(dtype.to_schema())[name]
    if "values" not in node:
        return {"is-null": column.is_null, "not-null": column.is_not_null, "is-nan": column.is_nan}[op]()
    values = [value_of(node, value) for value in node["values"]]
    if op in OPERATORS:
        return OPERATORS[op](column, pl.lit(values[0], dtype))
    positive = (
        column.str.starts_with(values[0])
        if op.endswith("starts-with")
        else column.is_in(pl.Series(values, dtype=dtype).implode())
    )
    return ~positive if op.startswith("not-") else positive


def read(request: Message) -> Answer:
    snapshot_id = int(request["snapshot"]) if "snapshot" in request else None
    frame = pl.scan_iceberg(location(request), snapshot_id=snapshot_id)
    if "filter" in request:
        frame = frame.filter(expression(request["filter"], frame.collect_schema()))
    if "columns" in request:
        frame = frame.select(request["columns"])
    if "limit" in request:
        frame = frame.head(request["limit"])
    if request.get("count"):
        frame = frame.select(pl.len())
    batches = (batch for chunk in frame.collect_batches() for batch in chunk.to_arrow().to_batches())
    return frame.collect_schema().names(), arrow_rows(batches)


if __name__ == "__main__":
    serve("polars", pl.__version__, ["folder", "snapshot", "columns", "filter", "limit", "count", "nan-greatest"], read)
