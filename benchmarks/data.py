"""Synthetic Parquet files shaped like Yelp's dump: `python -m benchmarks.data [REVIEWS]`."""

import sys
from pathlib import Path

import rfair_sql
from benchmarks.harness import DATA

_SHARES = {"g1": 0.35, "g2": 0.25, "g3": 0.17, "g4": 0.11, "g5": 0.08, "g6": 0.04}


def dump(reviews: int = 7_000_000) -> Path:
    """The folder of `reviews.parquet`, `reviewers.parquet` and `items.parquet`, made once."""
    folder = DATA / f"reviews-{reviews}"
    if not (folder / "items.parquet").exists():
        rfair_sql.generate_reviews(
            folder,
            reviews=reviews,
            shares=_SHARES,
            review_phi=0.97,
            item_phi=0.8,
            long_ids=True,
            replace=True,
        )
    return folder


def main() -> None:
    print(dump(*map(int, sys.argv[1:2])))


if __name__ == "__main__":
    main()
