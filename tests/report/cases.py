"""Small rankings with known faults, and the demo data as pandas ranks it."""

import numpy as np
import pandas as pd

from tests.support import ROOT

AWKWARD_LABELS = [
    "<script>alert(1)</script>",
    "[bold]",
    "=1+1",
    "{{ 7*7 }}",
    "a&amp;'\"b",
    "constructor",
]


def blocks(labels, *, items=30):
    """Every item shows one review of each label, in the order given."""
    size = len(labels)
    return pd.DataFrame(
        {
            "item_id": np.repeat(np.arange(items), size),
            "position": np.tile(np.arange(size) + 1, items),
            "side": labels * items,
            "utility": np.arange(size * items) % 7 + 1,
        }
    )


def demo_reviews(order="date"):
    folder = ROOT / "datasets/demo"
    reviews = pd.read_parquet(folder / "reviews.parquet")
    reviews = reviews.merge(pd.read_parquet(folder / "reviewers.parquet"), how="left")
    reviews["position"] = reviews.groupby("item_id")[order].rank(method="first", ascending=False)
    return reviews.assign(attention=1 / np.log2(1 + reviews.position))


def shuffled(*, items, length, boost=0.0, seed=0):
    """Each list in a random order, to whose score `boost` is added for the group x."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": np.repeat(np.arange(items), length)})
    reviews["side"] = random.choice(["x", "y"], len(reviews))
    score = random.normal(size=len(reviews)) + boost * (reviews.side == "x")
    return reviews.assign(position=score.groupby(reviews.item_id).rank(ascending=False))


def tilted_at_the_top():
    """The group x comes first in 130 of 200 lists, and the next two places make up for that."""
    reviews = shuffled(items=200, length=16)
    for position, led in (1, 130), (2, 70), (3, 80):
        rows = reviews.position == position
        reviews.loc[rows, "side"] = np.where(reviews.item_id[rows] < led, "x", "y")
    return reviews


def row(**values):
    """One of a summary, as the sentences get it."""
    values = {"review_lift": 1.2, "item_lift": 1.0, "query": "q", "group_by": "side"} | values
    lift = values["item_lift"] and values["review_lift"] * values["item_lift"]
    query = values["query"]
    return {
        "has_query": query is not None,
        "place": f" under the query “{query}”" if query else "",
        "depth": "",
        "lift_low": lift - 0.1,
        "lift_high": lift + 0.1,
        "reach": abs(lift - 1) + 0.1,
        "grouping": values["group_by"],
        "group_name": "x",
        "is_unknown": values.get("group_name") == "unknown",
        "is_mirrored": False,
        "views_alike": 1,
        "tests": 1,
        "p_adjusted": 0.5,
        "verdict": "over-exposed" if lift > 1 else "under-exposed",
        "exposure_lift": lift,
        "expected_share": 0.25,
        "exposure_share": 0.25 * lift,
    } | values
