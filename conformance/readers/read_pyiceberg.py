"""PyIceberg's scan of a StaticTable."""

from typing import Any

import pyiceberg
from adapter import (
    Answer,
    Message,
    arrow_rows,
    epoch_millis,
    kind_of,
    location,
    python_value,
    serve,
)
from pyiceberg import expressions
from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO
from pyiceberg.table import StaticTable

PREDICATES: dict[str, Any] = {
    "is-null": expressions.IsNull,
    "not-null": expressions.NotNull,
    "is-nan": expressions.IsNaN,
    "eq": expressions.EqualTo,
    "not-eq": expressions.NotEqualTo,
    "lt": expressions.LessThan,
    "lt-eq": expressions.LessThanOrEqual,
    "gt": expressions.GreaterThan,
    "gt-eq": expressions.GreaterThanOrEqual,
    "in": expressions.In,
    "not-in": expressions.NotIn,
    "starts-with": expressions.StartsWith,
    "not-starts-with": expressions.NotStartsWith,
}


class MovedIO(PyArrowFileIO):  # type: ignore[misc, unused-ignore]
    """Opens the files of a copied table where they now are."""

    def new_input(self, location: str) -> PyArrowFile:
        old, new = self.properties["moved.from"], self.properties["moved.to"]
        return super().new_input(new + location[len(old) :] if location.startswith(old + "/") else location)


def expression(node: Message) -> Any:
    op = node["op"]
    if op in ("and", "or"):
        return (expressions.And if op == "and" else expressions.Or)(*map(expression, node["args"]))
    column = ".".join(node["column"])
    if "values" not in node:
        return PREDICATES[op](column)
    values = [python_value(kind_of(node), value) for value in node["values"]]
    predicate = PREDICATES[op](column, values if op in ("in", "not-in") else values[0])
    # Iceberg's negated predicates may be true of a null, and the protocol's are not.
    return expressions.And(PREDICATES["not-null"](column), predicate) if op.startswith("not-") else predicate


def read(request: Message) -> Answer:
    table = StaticTable.from_metadata(location(request))
    if "moved_from" in request:
        table.io = MovedIO({"moved.from": request["moved_from"], "moved.to": request["table"]})
    snapshot_id = int(request["snapshot"]) if "snapshot" in request else None
    if "time" in request:
        snapshot = table.snapshot_as_of_timestamp(epoch_millis(request["time"]))
        if snapshot is None:
            raise LookupError("snapshot_as_of_timestamp found no snapshot")
        snapshot_id = snapshot.snapshot_id
    scan = table.scan(
        row_filter=expression(request["filter"]) if "filter" in request else expressions.AlwaysTrue(),
        selected_fields=tuple(request.get("columns", ["*"])),
        snapshot_id=snapshot_id,
        limit=request.get("limit"),
    )
    if "ref" in request:
        scan = scan.use_ref(request["ref"])
    if request.get("count"):
        return ["count"], [[scan.count()]]
    batches = scan.to_arrow_batch_reader()
    return batches.schema.names, arrow_rows(batches)


if __name__ == "__main__":
    abilities = ["folder", "moved", "snapshot", "ref", "time", "columns", "filter", "limit", "count"]
    serve("pyiceberg", pyiceberg.__version__, abilities, read)
