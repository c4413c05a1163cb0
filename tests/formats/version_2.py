"""How `version_2.duckdb.gz` was made, from made-up data. The file is never made again."""

import pandas as pd

import rfair_sql

REVIEWS = pd.DataFrame(
    {
        "review_id": ["a", "b", "c"] * 2,
        "item_id": "007",
        "day": [1, 1, 1, 2, 2, 2],
        "tier": ["gold", "plain", "plain"] * 2,
    }
)
IMPRESSIONS = pd.DataFrame({"review_id": list("aaabac"), "day": [1, 1, 1, 1, 2, 2]})


def store(path):
    with rfair_sql.connect(path) as audit:
        audit.load(REVIEWS, snapshot="day", impressions=IMPRESSIONS, review_id="review_id")
        audit.add_group("tier")
