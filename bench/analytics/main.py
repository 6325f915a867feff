"""Times each kind of work on icelite and its peers, checks the answers against DuckDB's, and prints Markdown."""

import argparse
import datetime
import json
import math
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from engines import ClickHouse, DuckDB, Engine, FirstRun, Icelite, Polars, PolarsToArrow, Rows, Timing

KINDS = ["tpcds", "clicks", "frames", "everyday", "tpch", "others"]
DATA = Path(os.environ["ICELITE_ANALYTICS_DATA"])
JAVA_TABLES = Path(os.environ["ICELITE_BENCH_DATA"]) / "plain"

OURS = ["warm", "uncached", "first"]
PEERS = ["files", "memory", "chdb", "polars"]
TITLES = {
    "warm": "Warm",
    "uncached": "Cache off",
    "first": "First run",
    "files": "DuckDB on files",
    "memory": "DuckDB in memory",
    "chdb": "chdb",
    "polars": "Polars",
}
# Each of our ways, with the peer that it is held against.
PAIRS = [("warm", "memory"), ("uncached", "files"), ("first", "files"), ("uncached", "chdb"), ("uncached", "polars")]

# Seconds, by engine and then by query. A query that a peer refuses or gets wrong is left out.
Times = dict[str, dict[str, float]]


def queries_of(kind: str) -> dict[str, str]:
    if kind.startswith("tpc"):
        return dict(json.loads((DATA / kind / "queries.json").read_text()))
    text = Path(__file__).with_name(f"{kind}.sql").read_text()
    return dict(re.findall(r"^-- (.+?)\n(.+?)\n*(?=^-- |\Z)", text, re.MULTILINE | re.DOTALL))


def folder_of(kind: str) -> Path:
    return {"tpch": JAVA_TABLES, "others": DATA / "clicks"}.get(kind, DATA / kind)


def plain(value: Any) -> float | str:
    """Returns a value of any engine in one form."""
    if value is None or value == "<nil>":
        return "NULL"
    if isinstance(value, datetime.date):
        value = value.isoformat()
    try:
        return float(value)
    except (TypeError, ValueError):
        return re.sub(r"^(\d{4}-\d\d-\d\d)[T ]([\d:]+)(\.0*)?Z?$", r"\1 \2", str(value)).removesuffix(" 00:00:00")


def agree(a: Rows, b: Rows) -> bool:
    def same(x: float | str, y: float | str) -> bool:
        # The engines give an average of decimals different numbers of digits.
        return (
            x == y or isinstance(x, float) and isinstance(y, float) and math.isclose(x, y, rel_tol=1e-7, abs_tol=1e-4)
        )

    def in_order(rows: Rows) -> list[list[float | str]]:
        """Rows that tie in the query's order may come in any."""
        plains = [[plain(value) for value in row] for row in rows]
        return sorted(plains, key=lambda row: [f"{x:.3f}" if isinstance(x, float) else x for x in row])

    return len(a) == len(b) and all(all(map(same, x, y)) for x, y in zip(in_order(a), in_order(b), strict=True))


class Contest:
    """One kind of work. The engines take turns at each query, so that a machine whose speed drifts treats them alike."""

    def __init__(self, kind: str, options: argparse.Namespace, scratch: str) -> None:
        self.kind = kind
        self.options = options
        self.queries = {
            name: sql.replace("{scratch}", scratch)
            for name, sql in queries_of(kind).items()
            if re.search(options.only, name)
        }
        self.times: Times = {}

    def open(self, name: str) -> Engine:
        folder, profile = folder_of(self.kind), self.options.profile
        text = " ".join(self.queries.values())
        tables = [t for t in folder.iterdir() if t.is_dir() and re.search(rf"\b{t.name}\b", text)]
        makers: dict[str, Callable[[], Engine]] = {
            "warm": lambda: Icelite(folder, f"&cache={self.options.cache}", profile),
            "uncached": lambda: Icelite(folder, "&cache=0", profile),
            "first": lambda: FirstRun(folder, profile),
            "files": lambda: DuckDB(tables, in_memory=False),
            "memory": lambda: DuckDB(tables, in_memory=True),
            "chdb": lambda: ClickHouse(tables),
            "polars": lambda: Polars(tables),
        }
        return makers[name]()

    def takes_part(self, name: str) -> bool:
        # Polars has no limit on time, and its SQL would take minutes over some of these joins.
        if name == "polars":
            return self.kind in ["clicks", "frames"]
        return name != "chdb" or self.kind != "others"

    def run(self) -> None:
        # DuckDB on the files comes first, since the others are checked against it.
        names = dict.fromkeys(["files", *self.options.engines])
        engines = {name: self.open(name) for name in names if self.takes_part(name)}
        if "warm" in engines and self.queries:
            # A handle's first statement leaves the cache empty.
            engines["warm"].run(next(iter(self.queries.values())))
        for query, sql in self.queries.items():
            self.measure(self.check(engines, query, sql), query, sql)
        for engine in engines.values():
            engine.close()

    def check(self, engines: dict[str, Engine], query: str, sql: str) -> dict[str, Engine]:
        """Runs a query once on each engine, and returns those that got it right."""
        right: dict[str, Engine] = {}
        answer: Rows = []
        for name, engine in engines.items():
            try:
                rows = engine.run(sql).rows
                if name == "files":
                    answer = rows
                if not sql.startswith("COPY") and not agree(answer, rows):
                    raise ValueError(f"the answer is not DuckDB's: {rows[:3]} against {answer[:3]}")
                right[name] = engine
            except Exception as error:
                if name not in ["chdb", "polars"]:
                    raise RuntimeError(f"{name} on {self.kind}, {query}") from error
                print(f"{name} on {self.kind}, {query}: {str(error)[:100]!r}", file=sys.stderr)
        return right

    def measure(self, engines: dict[str, Engine], query: str, sql: str) -> None:
        rounds: list[list[Timing]] = []
        while len(rounds) < self.options.runs and sum(t.wall for turns in rounds for t in turns) < self.options.seconds:
            rounds.append([engine.run(sql) for engine in engines.values()])
        for name, timings in zip(engines, zip(*rounds, strict=True), strict=True):
            median = statistics.median(t.cpu if self.options.cpu else t.wall for t in timings)
            self.times.setdefault(name, {})[query] = median

    def ratios(self, ours: str, peer: str) -> dict[str, float]:
        theirs = self.times.get(peer, {})
        return {query: theirs[query] / time for query, time in self.times.get(ours, {}).items() if query in theirs}

    def summary(self) -> list[str]:
        cells = [f"{self.kind} ({len(self.queries)})"]
        for pair in PAIRS:
            ratios = self.ratios(*pair)
            some = f" on {len(ratios)}" if len(ratios) < len(self.queries) else ""
            cells.append(f"{statistics.geometric_mean(ratios.values()):.2f}×{some}" if ratios else "")
        ratios = self.ratios("warm", "files")
        worst = min(ratios, key=ratios.__getitem__, default=None)
        return [*cells, f"{ratios[worst]:.2f}× ({worst})" if worst else ""]

    def print_queries(self) -> None:
        names = [name for name in TITLES if name in self.times]
        rows = []
        for query in self.queries:
            times = [f"{1000 * self.times[name][query]:.1f}" if query in self.times[name] else "" for name in names]
            ratios = [self.ratios(*pair).get(query) for pair in PAIRS[:3]]
            rows.append([query, *times, " ".join(f"{ratio:.2f}×" for ratio in ratios if ratio)])
        print_table([f"{self.kind}, ms", *(TITLES[name] for name in names), "Speed against DuckDB"], rows)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|")
    print(flush=True)


def scan_to_arrow(options: argparse.Namespace) -> None:
    rows = []
    for table in [JAVA_TABLES / "lineitem", DATA / "clicks" / "visits"]:
        metadata = str(max((table / "metadata").glob("*.metadata.json"), key=os.path.getmtime))
        icelite = Icelite(table.parent, profile=options.profile)
        pairs = [(icelite.ask("arrow", metadata), PolarsToArrow().run(str(table))) for _ in range(options.runs + 1)]
        icelite.close()
        assert agree([pairs[0][0].rows[0][:1]], pairs[0][1].rows)
        ours, theirs = (
            statistics.median(t.cpu if options.cpu else t.wall for t in side[1:]) for side in zip(*pairs, strict=True)
        )
        rows.append([table.name, f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.2f}×"])
    print_table(["Full scan to Arrow, ms", "icelite", "Polars", "Speed"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/analytics/run.sh", description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"of {', '.join(KINDS)} and arrow; all by default")
    parser.add_argument("--engines", type=lambda s: s.split(","), default=[*PEERS, *OURS], help=",".join(TITLES))
    parser.add_argument("--only", default="", help="a pattern for the names of the queries")
    parser.add_argument("--runs", type=int, default=3, help="the most timed rounds of a query")
    parser.add_argument("--seconds", type=float, default=4, help="the time after which a query gets no further round")
    parser.add_argument("--cache", default="4GiB", help="the warm handle's cache, which like DuckDB holds all tables")
    parser.add_argument("--cpu", action="store_true", help="compare CPU time, as on a busy machine")
    parser.add_argument("--profile", default="", help="a file for the CPU profile of the last icelite process")
    options = parser.parse_args()
    summaries = []
    for kind in options.kinds or [*KINDS, "arrow"]:
        if kind == "arrow":
            scan_to_arrow(options)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            contest = Contest(kind, options, scratch)
            contest.run()
        contest.print_queries()
        summaries.append(contest.summary())
    pairs = [f"{TITLES[ours]} against {TITLES[peer]}" for ours, peer in PAIRS]
    print_table(["Work (queries)", *pairs, "Worst warm query against DuckDB on files"], summaries)


if __name__ == "__main__":
    main()
