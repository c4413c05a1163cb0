"""Made-up first pages, and the rows that their totals stand for."""

import numpy as np
import pandas as pd


def scraped(reviews, length, by="side"):
    """The first pages, and the exact totals of each week."""
    totals = reviews.groupby(["item_id", "week", by]).size().rename("total").reset_index()
    return reviews[reviews.position <= length], totals


def with_strangers(reviews, length):
    """The whole platform, in which each review past the pages has an author of its own."""
    strangers = pd.Series(10**6 + np.arange(len(reviews)), reviews.index)
    authors = reviews.reviewer_id.mask(reviews.position > length, strangers)
    return reviews.assign(reviewer_id=authors)


def shop(seed=0, *, items=40, length=60, page=12, push=0.0):
    """Pages and totals by stars. `push` lowers the score of bad reviews."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": np.repeat(range(items), length), "week": 0})
    reviews["stars"] = random.choice(range(1, 6), len(reviews), p=[0.15, 0.1, 0.1, 0.2, 0.45])
    reviews["reviewer_id"] = reviews.index
    score = random.normal(size=len(reviews)) - push * (reviews.stars <= 2)
    reviews["position"] = score.groupby(reviews.item_id).rank(ascending=False).astype(int)
    return tuple(each.drop(columns="week") for each in scraped(reviews, page, "stars"))
