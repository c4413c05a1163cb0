"""How cost grows with a list, the queries, the columns and a dump. Run: python -m benchmarks.scale

The last two tables make a dump of 70 million reviews, which takes 4 GB of disk and a few minutes.
"""

import time
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import rfair_sql
from benchmarks import core
from benchmarks.data import dump
from benchmarks.harness import DATA, compare
from rfair_sql._base.quoting import literal


def one_list(length: int) -> Path:
    """A dump with one item, whose reviews all differ in utility."""
    folder = DATA / f"one-list-{length}"
    folder.mkdir(parents=True, exist_ok=True)
    duckdb.connect().execute(f"""
        COPY (
            SELECT 'item' AS item_id, i % 6 AS reviewer_id, hash(i) AS date,
                row_number() OVER (ORDER BY hash(-i - 1)) AS useful
            FROM range({length}) AS rows (i)
        ) TO {literal(folder / "reviews.parquet")};
        COPY (SELECT i AS reviewer_id, 'g' || i AS group_name FROM range(6) AS rows (i))
        TO {literal(folder / "reviewers.parquet")};
    """)
    return folder


def under_2_gb(folder: Path, level: str) -> None:
    core.program(
        "rfair",
        "audit",
        folder / "reviews.parquet",
        f"--reviewers={folder / 'reviewers.parquet'}",
        f"--order-by={core.RANKING['order_by']}",
        f"--utility={core.RANKING['utility']}",
        "--group-by=group_name",
        f"--level={level}",
        f"--output={DATA / 'result.parquet'}",
        "--memory-limit=2GB",
    )


def pairs_in_pandas(folder: Path, *, items: int = 30) -> float:
    """WRE by a plain loop over pairs. It is timed on a sample of items, and scaled up by pairs."""
    reviews = f"read_parquet({literal(folder / 'reviews.parquet')})"
    sample = duckdb.execute(f"""
        SELECT item_id, group_name, useful + 1 AS utility
        FROM {reviews} JOIN {literal(folder / "reviewers.parquet")} USING (reviewer_id)
        WHERE item_id IN (SELECT item_id FROM {reviews} GROUP BY 1 ORDER BY 1 LIMIT {items})
        ORDER BY date DESC
    """).df()
    sample["exposure"] = 1 / np.log2(2 + sample.groupby("item_id").cumcount())
    start = time.perf_counter()
    for _, rows in sample.groupby("item_id"):
        for _, own in rows.groupby("group_name"):
            _wre_by_pairs(own, rows.drop(own.index))
    seconds = time.perf_counter() - start
    sizes = duckdb.execute(f"SELECT count(*) AS n FROM {reviews} GROUP BY item_id").df()["n"]
    return float(seconds * (sizes**2).sum() / (sample.groupby("item_id").size() ** 2).sum())


def _wre_by_pairs(own: pd.DataFrame, rest: pd.DataFrame) -> float | None:
    numerator = divisor = 0.0
    for x, u in zip(own["exposure"], own["utility"], strict=True):
        for other_x, other_u in zip(rest["exposure"], rest["utility"], strict=True):
            dx, du = x - other_x, u - other_u
            numerator += dx * abs(du) if dx * du < 0 else 0
            divisor += abs(dx * du)
    return numerator / divisor if divisor else None


def add_queries(count: int) -> float:
    with core.loaded(dump(10_000), with_items=True) as audit:
        start = time.perf_counter()
        for number in range(count):
            audit.add_query(f"stars + {number} * price desc")
        return time.perf_counter() - start


def wide_file(columns: int) -> Path:
    """200 rows of whole numbers, fractions, words, and numbers with separators, in turn."""
    kinds = ["i", "i / 7", "'é' || i", "format('{:,}', 999 * i) || '.5'"]
    cells = ", ".join(f"{kinds[number % 4]} AS c{number}" for number in range(columns - 2))
    select = f"SELECT i % 7 AS item_id, i + 1 AS position, {cells} FROM range(200) AS rows (i)"
    duckdb.execute(f"COPY ({select}) TO {literal(path := DATA / f'wide-{columns}.csv')}")
    return path


def load(path: Path) -> None:
    with rfair_sql.connect() as audit:
        audit.load(path)


def queries_and_columns() -> None:
    compare({f"{n} calls of `add_query`": partial(add_queries, n) for n in (75, 300)}, repeats=1)
    files = {f"A CSV of {n:,} columns": partial(load, wide_file(n)) for n in (475, 1900)}
    compare(files, repeats=1)


def long_lists() -> None:
    folders = {length: one_list(length) for length in (100_000, 1_000_000)}
    for interface, run in (("Python", core.from_python), ("shell", core.in_shell)):
        compare(
            {f"One list of {n:,}, {interface}": partial(run, path) for n, path in folders.items()}
        )


def large_dumps() -> None:
    for level in ("item", "summary"):
        cases = {
            f"{size:,} reviews under 2GB, {level}": partial(under_2_gb, dump(size), level)
            for size in (7_000_000, 70_000_000)
        }
        compare(cases, repeats=1)


def main() -> None:
    long_lists()
    queries_and_columns()
    by_pairs = partial(pairs_in_pandas, dump())
    compare({"Baseline query": core.baseline, "pandas, from a sample": by_pairs}, repeats=1)
    large_dumps()


if __name__ == "__main__":
    main()
