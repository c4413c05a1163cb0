"""Small made-up platforms for the tests against brute force."""

import numpy as np
import pandas as pd

from rfair_sql._base.quoting import call
from tests.oracle import log_attention

TOP_K = 4


def made_up(seed, *, weeks=1):
    """Few reviewers, so that many repeat, within an item too. In one week, some are unknown."""
    random = np.random.default_rng(seed)
    size = 150
    reviews = pd.DataFrame(
        {
            "item_id": random.integers(0, 12, size),
            "reviewer_id": random.zipf(1.4, size) % 60,
            "stars": random.integers(1, 6, size),
            "since": random.integers(0, weeks, size),
        }
    )
    is_odd = random.random(size) < 0.1
    reviews["side"] = np.where(is_odd, "z", np.where(reviews.reviewer_id % 3, "x", "y"))
    reviews = reviews.merge(pd.DataFrame({"week": range(weeks)}), how="cross")
    reviews = reviews[reviews.week >= reviews.since].reset_index(drop=True)
    score = random.normal(size=len(reviews)) + reviews.reviewer_id % 5
    places = score.groupby([reviews.item_id, reviews.week]).rank(ascending=False).astype(int)
    if weeks == 1:
        reviews["reviewer_id"] = reviews.reviewer_id.astype("Int64").mask(reviews.index % 17 == 0)
    log = [
        (f"q{query}", item, place, query * query + 1)
        for query in range(3)
        for place, item in enumerate(random.permutation(14)[:9], 1)
    ]
    columns = ["query", "item_id", "position", "frequency"]
    return reviews.assign(position=places), pd.DataFrame(log, columns=columns)


def weighed(reviews, log=None):
    """The reviews as the oracle takes them."""
    rows = reviews.assign(
        item=reviews.item_id,
        list=reviews.item_id * 100 + reviews.week,
        reviewer=reviews.reviewer_id.fillna(pd.Series(-1 - reviews.index, reviews.index)).astype(
            int
        ),
        x=reviews.position.map(log_attention) * (reviews.position <= TOP_K),
        w=float(log is None),
        b=float(log is None),
    )
    for _, results in [] if log is None else log.groupby("query"):
        v = rows.item_id.map(results.set_index("item_id").position.map(log_attention))
        runs = results.frequency.iloc[0]
        rows["w"] += runs * v.fillna(0)
        rows["b"] += runs * v.notna() * np.average(v.dropna(), weights=rows.x[v.notna()])
    return rows[rows.b > 0]


def run(db, macro, reviews, *arguments, log=None, **options):
    db.register("r", reviews)
    if log is not None:
        db.register("q", log)
    select = call(macro, "r", *arguments, queries=None if log is None else "q", **options)
    return db.execute(f"FROM {select}").df()


def in_bursts(seed, lengths):
    """Newest first, and each reviewer's neighbours are likely of the same side."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": np.repeat(range(len(lengths)), lengths), "week": 0})
    size = len(reviews)
    reviews["position"] = reviews.groupby("item_id").cumcount() + 1
    reviews["date"] = pd.Timestamp("2025-01-01") - pd.to_timedelta(reviews.position, "D")
    reviews["reviewer_id"] = random.integers(0, 3 * size, size)
    return reviews.assign(side=np.repeat(random.choice(["x", "y"], size), 6)[:size])
