"""Reading a clean CSV of a million synthetic reviews, beside DuckDB's own `read_csv`."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.data import dump
from benchmarks.harness import compare
from rfair_sql._base.quoting import literal
from rfair_sql._db.engine import Engine
from rfair_sql._io import read


def _csv_file(rows: int) -> Path:
    parquet = dump(1_000_000) / "reviews.parquet"
    path = parquet.with_name(f"reviews-{rows}.csv")
    if not path.exists():
        duckdb.execute(f"COPY (FROM {literal(parquet)} LIMIT {rows}) TO {literal(path)}")
    return path


def _duckdb_alone(engine: Engine, path: Path) -> None:
    engine.run(f"CREATE TABLE reviews AS FROM read_csv({literal(path)})")


def _reader(engine: Engine, path: Path) -> None:
    keys = ["item_id", "reviewer_id"]
    with engine.transaction():
        read(engine, path, name="rfair_reviews", options={}, keys=keys)


def _seconds(load: Callable[[Engine, Path], None], tiny: Path, large: Path) -> float:
    load(Engine(duckdb.connect()), tiny)  # Loads libraries, which is start-up and not reading.
    engine = Engine(duckdb.connect())
    start = time.perf_counter()
    load(engine, large)
    return time.perf_counter() - start


def main() -> None:
    files = _csv_file(10), _csv_file(1_000_000)
    cases = {
        "DuckDB's `read_csv` into a table": partial(_seconds, _duckdb_alone, *files),
        "Reading, checking and numbering the same CSV": partial(_seconds, _reader, *files),
    }
    compare(cases, repeats=5)


if __name__ == "__main__":
    main()
