"""The measures at both doors, beside one hand-written query. Run: python -m benchmarks.core"""

import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import duckdb

import rfair_sql
from benchmarks.data import dump
from benchmarks.harness import Case, compare
from rfair_sql._base.quoting import call, literal

RANKING = {"order_by": "date desc", "utility": "useful + 1"}


def baseline(folder: Path | None = None) -> None:
    """Joins, ranks, and averages exposure and utility per item and group. It checks nothing."""
    folder = folder or dump()
    duckdb.connect().execute(f"""
        SET enable_progress_bar = false;
        CREATE TABLE result AS
        SELECT item_id, group_name, avg(1 / log2(1 + position)) AS exposure, avg(utility) AS utility
        FROM (
            SELECT item_id, group_name, useful + 1 AS utility, row_number() OVER (
                PARTITION BY item_id ORDER BY date DESC, reviews.file_row_number
            ) AS position
            FROM read_parquet({literal(folder / "reviews.parquet")}) AS reviews
            LEFT JOIN read_parquet({literal(folder / "reviewers.parquet")}) USING (reviewer_id)
        )
        GROUP BY ALL
    """)


def loaded(
    folder: Path, *, with_items: bool = False, memory_limit: str | None = None
) -> rfair_sql.Audit:
    audit = rfair_sql.connect(memory_limit=memory_limit)
    audit.load(
        folder / "reviews.parquet",
        reviewers=folder / "reviewers.parquet",
        items=folder / "items.parquet" if with_items else None,
        order_by=RANKING["order_by"],
        utility=RANKING["utility"],
    )
    return audit


def from_python(folder: Path, *, with_wre: bool = True) -> None:
    with loaded(folder) as audit:
        audit.item_fairness("group_name", with_wre=with_wre)


def without_numba(folder: Path) -> None:
    sys.modules["numba"] = None  # type: ignore[assignment]
    from_python(folder)


def program(name: str, *arguments: object, script: str | None = None) -> str:
    found = shutil.which(name, path=Path(sys.executable).parent) or name
    command = [found, *map(str, arguments)]
    return subprocess.run(command, input=script, text=True, capture_output=True, check=True).stdout


def in_shell(folder: Path, *, with_wre: bool = True) -> float:
    macros = program("rfair", "sql")
    measure = call(
        "rfair_item_fairness",
        folder / "reviews.parquet",
        "group_name",
        reviewers=folder / "reviewers.parquet",
        with_wre=with_wre,
        **RANKING,
    )
    start = time.perf_counter()
    program("duckdb", "-bail", script=f"{macros}\nCREATE TABLE result AS FROM {measure};")
    return time.perf_counter() - start


def with_polars(folder: Path) -> None:
    """The three linear measures, in one lazy query."""
    import polars as pl

    exposure = 1 / (pl.int_range(pl.len()).over("item_id") + 2).log(2)
    best = pl.LazyFrame().select(reviews=pl.int_range(1, 100_000, dtype=pl.UInt32))
    best = best.with_columns(best=(1 / (pl.col("reviews") + 1).log(2)).cum_sum())
    (
        pl.scan_parquet(folder / "reviews.parquet", row_index_name="row")
        .join(pl.scan_parquet(folder / "reviewers.parquet"), on="reviewer_id", how="left")
        .select("item_id", "group_name", "date", "row", utility=pl.col("useful") + 1)
        .sort(["date", "row"], descending=[True, False])
        .with_columns(exposure=exposure)
        .group_by("item_id", "group_name")
        .agg(pl.col("exposure").sum(), pl.col("utility").mean(), reviews=pl.len())
        .join(best, on="reviews")
        .with_columns(
            exp_avg=pl.col("exposure") / pl.col("reviews"),
            exp_ratio=pl.col("exposure") / pl.col("best"),
        )
        .with_columns(treat_ratio=pl.col("exp_ratio") / pl.col("utility"))
        .sort("item_id", "group_name")
        .collect()
    )


def in_one_command(folder: Path, fourth: str) -> None:
    groupings = [
        "group_name",
        "device",
        "rfair_bin(reviewers.review_count, [5, 20, 50]) AS activity",
        fourth,
    ]
    queries = ["stars desc", "review_count desc", "price asc", "price desc", "distance asc"]
    program(
        "rfair",
        "audit",
        folder / "reviews.parquet",
        f"--reviewers={folder / 'reviewers.parquet'}",
        f"--items={folder / 'items.parquet'}",
        f"--order-by={RANKING['order_by']}",
        f"--utility={RANKING['utility']}",
        "--near=39.95,-75.17",
        "--format=csv",
        *(f"--group-by={grouping}" for grouping in groupings),
        *(f"--query={query}" for query in queries),
    )


def for_100_items(folder: Path) -> None:
    with loaded(folder, with_items=True) as audit:
        audit.add_query("stars desc", filter_by="source_row <= 100")
        audit.query_fairness("group_name")


def for_a_log(folder: Path) -> float:
    """100,000 searches of 20 items each."""
    searches = duckdb.execute(f"""
        SELECT search::VARCHAR AS query, item_id, position
        FROM range(100_000) AS searches (search), range(1, 21) AS places (position),
            read_parquet({literal(folder / "items.parquet")})
        WHERE file_row_number = (hash(search) % 140_000)::BIGINT + position * 7
    """)
    log = searches.df()
    start = time.perf_counter()
    with loaded(folder) as audit:
        audit.query_fairness("group_name", log)
    return time.perf_counter() - start


def cases(folder: Path) -> dict[str, Case]:
    return {
        "Baseline query": partial(baseline, folder),
        "Three linear measures, Python": partial(from_python, folder, with_wre=False),
        "Three linear measures, shell": partial(in_shell, folder, with_wre=False),
        "Three linear measures, Polars": partial(with_polars, folder),
        "All four, Python with Numba": partial(from_python, folder),
        "All four, Python without Numba": partial(without_numba, folder),
        "All four, shell": partial(in_shell, folder),
        "Four groupings of reviewers, five queries": partial(
            in_one_command, folder, "hash(reviewers.reviewer_id) % 3 AS cohort"
        ),
        "The same, with one of them the review's stars": partial(
            in_one_command, folder, "reviews.stars AS rating"
        ),
        "A query that filters to 100 items": partial(for_100_items, folder),
        "A log of 100,000 queries": partial(for_a_log, folder),
    }


def main() -> None:
    compare(cases(dump()))


if __name__ == "__main__":
    main()
