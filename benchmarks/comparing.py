"""`compare` with few and many groups and slices: `python -m benchmarks.comparing [REVIEWS]`."""

import sys
import time
from functools import partial
from pathlib import Path

import rfair_sql
from benchmarks.data import dump
from benchmarks.harness import compare


def _run(folder: Path, *, groups: int, slices: int) -> float:
    """The time after loading. Half of the items are the baseline."""
    slice_by = f"hash(item_id) % 2 * (1 + hash(item_id) // 2 % {slices - 1})"
    with rfair_sql.connect() as audit:
        audit.load(folder / "reviews.parquet", order_by="date desc")
        start = time.perf_counter()
        rows = len(audit.compare(f"hash(reviewer_id) % {groups}", slice_by, 0, top_k="all"))
        seconds = time.perf_counter() - start
    if rows != groups * (slices - 1):
        raise RuntimeError(f"This run compared {rows} lifts, and did not time what it should.")
    return seconds


def main(reviews: int = 1_000_000, repeats: int = 3) -> None:
    run = partial(_run, dump(reviews))
    for sizes in [(30, 2), (300, 2)], [(3, 10), (3, 100)]:
        cases = {
            f"{groups} groups, {slices} slices": partial(run, groups=groups, slices=slices)
            for groups, slices in sizes
        }
        compare(cases, repeats=repeats)
        print()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
