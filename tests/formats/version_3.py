"""How `version_3.duckdb.gz` was made, from made-up data. The file is never made again."""

import pandas as pd

import rfair_sql

# The last row is a copy, and the two before it tie.
PAGE = pd.DataFrame(
    {
        "review_id": ["a", "b", "c", "c"],
        "item_id": "007",
        "author": ["Ann", "Anonymous", "Anonymous", "Anonymous"],
        "votes": [3, 0, 0, 0],
        "stars": [5, 5, 1, 1],
    }
)
ITEMS = pd.DataFrame({"item_id": ["007"], "counts": [[4, 0, 0, 0, 2]], "written": [6]})


def store(path):
    with rfair_sql.connect(path) as audit:
        totals = {"histogram": "stars=counts", "review_count": "written"}
        audit.load(PAGE, items=ITEMS, order_by="votes desc", **totals)
        audit.add_group("bad", "reviews.stars <= 2")
