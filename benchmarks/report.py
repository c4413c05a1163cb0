"""The report against `item_fairness`, for one grouping: `python -m benchmarks.report [REVIEWS]`."""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import rfair_sql
from benchmarks.data import dump
from benchmarks.harness import compare


def _run(folder: Path, report: Path | None) -> float:
    """The time after loading. The report's includes importing and starting its chart libraries."""
    with rfair_sql.connect() as audit:
        audit.load(
            folder / "reviews.parquet",
            items=folder / "items.parquet",
            reviewers=folder / "reviewers.parquet",
            order_by="date desc",
            utility="useful + 1",
        )
        start = time.perf_counter()
        if report:
            audit.report(report, "group_name")
        else:
            audit.item_fairness("group_name")
        return time.perf_counter() - start


def main(reviews: int = 7_000_000, repeats: int = 3) -> None:
    folder = dump(reviews)
    with TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        cases = {
            "item_fairness": partial(_run, folder, None),
            "report": partial(_run, folder, report),
        }
        compare(cases, repeats=repeats)
        print(f"\nThe report takes {report.stat().st_size / 1e6:.2f} MB.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
