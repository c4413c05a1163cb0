"""How `version_1.duckdb.gz` was made, from made-up data. The file is never made again."""

import pandas as pd

import rfair_sql

REVIEWS = pd.DataFrame(
    {
        "item_id": ["007"] * 4 + ["b"] * 2,
        "reviewer_id": ["r1", "r2", "r9", "r3", "r1", "r2"],
        "date": pd.to_datetime(
            ["2020-04-01", "2020-03-01", "2020-03-01", "2020-01-01", "2020-01-01", "2020-02-01"]
        ),
        "votes": [1, 5, 2, 3, 1, 4],
        "text": ["fine", "very good indeed", "no", "fine", "would buy again", "meh"],
    }
)
REVIEWERS = pd.DataFrame(
    {"reviewer_id": ["r1", "r2", "r3"], "tier": ["gold", "plain", "gold"], "written": [2, 30, 7]}
)
ITEMS = pd.DataFrame({"item_id": ["007", "b"], "price": [9, 3], "latitude": [0, 1], "longitude": 0})


def by_length(texts):
    return ["long" if len(text) > 5 else "short" for text in texts]


def store(path):
    with rfair_sql.connect(path) as audit:
        audit.load(REVIEWS, reviewers=REVIEWERS, items=ITEMS, order_by="date desc", utility="votes")
        audit.add_group("tier")
        audit.add_group("activity", "rfair_bin(written, [5, 20])")
        audit.infer_group("length", by_length, column="text")
        audit.add_query("price asc")
        audit.add_query("distance", near=(0, 0), name="nearest")
