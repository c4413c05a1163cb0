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
