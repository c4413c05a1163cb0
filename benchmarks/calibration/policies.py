"""How often a blind ranker's reviews are re-ranked all the same."""

import numpy as np

import rfair_sql
from benchmarks.calibration.traps import lists


def print_table(runs: int) -> None:
    """Each run is a new grouping of the same 1,500 reviews, so that they are ranked once."""
    reviews, fitted = lists([25] * 60, 1), 0
    reviews["reviewer_id"] = np.random.default_rng(0).integers(0, 900, len(reviews))
    with rfair_sql.connect() as audit:
        audit.load(reviews, complete=True)
        for run in range(runs):
            sides = f"md5_number(concat(reviewer_id, ':{run}')) % 3 AS side"
            fitted += audit.rerank(sides).policy is not None
    print(f"{fitted} of {runs} blind rankers got a policy.")
