"""First and later summaries, slices and impressions. Run: python -m benchmarks.living"""

import time
from functools import partial
from pathlib import Path
from typing import Any

import duckdb

import rfair_sql
from benchmarks.core import baseline, loaded
from benchmarks.data import dump
from benchmarks.harness import Case, compare
from rfair_sql._base.quoting import literal

_IMPRESSIONS = 100_000_000


def summary(folder: Path, *, slice_by: str | None = None) -> None:
    with loaded(folder) as audit:
        rows = audit.summary("group_name", slice_by=slice_by, with_wre=False)
        if len(rows) != 6 * (52 if slice_by else 1):
            raise RuntimeError(f"This run did not time what it should:\n{rows}")


def after_a_summary(
    folder: Path, method: str, group_by: str = "group_name", **options: Any
) -> float:
    with loaded(folder) as audit:
        audit.summary("group_name", with_wre=False)
        start = time.perf_counter()
        getattr(audit, method)(group_by, with_wre=False, **options)
        return time.perf_counter() - start


def explain(folder: Path, memory_limit: str | None = None) -> None:
    with loaded(folder, memory_limit=memory_limit) as audit:
        audit.explain("group_name", "useful")


def log_of_impressions(folder: Path) -> Path:
    """Showings of the dump's reviews, in no order, a few of them far more often than the rest."""
    if not (path := folder / "impressions.parquet").exists():
        duckdb.execute(f"""
            COPY (
                SELECT review_id FROM range({_IMPRESSIONS}) AS showings (number)
                JOIN read_parquet({literal(folder / "reviews.parquet")})
                    ON file_row_number = floor(7e6 * (hash(number) / 2 ** 64) ** 3)::BIGINT
            ) TO {literal(path)}
        """)
    return path


def impressions(folder: Path, log: Path) -> None:
    with rfair_sql.connect(memory_limit="2GB") as audit:
        reviews, reviewers = folder / "reviews.parquet", folder / "reviewers.parquet"
        audit.load(reviews, reviewers=reviewers, impressions=log, review_id="review_id")
        audit.summary("group_name")


def cases(folder: Path) -> dict[str, Case]:
    second = partial(after_a_summary, folder, "summary")
    return {
        "Baseline query": partial(baseline, folder),
        "A first summary with intervals, without WRE": partial(summary, folder),
        "The same in 52 slices": partial(summary, folder, slice_by="hash(item_id) % 52"),
        "A second summary, with another `alpha`": partial(second, alpha=0.01),
        "A second summary, with another `top_k`": partial(second, top_k=10),
        "A second summary, by another grouping": partial(second, "device"),
        "The item level after a summary": partial(after_a_summary, folder, "item_fairness"),
    }


def main() -> None:
    folder = dump()
    compare(cases(folder))
    heavy: dict[str, Case] = {
        "Baseline query": partial(baseline, folder),
        "`explain`, one covariate": partial(explain, folder),
        "The same under 2GB": partial(explain, folder, "2GB"),
        "100 million impressions, under 2GB": partial(
            impressions, folder, log_of_impressions(folder)
        ),
    }
    compare(heavy, repeats=1)


if __name__ == "__main__":
    main()
