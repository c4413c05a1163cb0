"""Ties, copies, placeholders and gaps are facts of all lists, and a task holds only some."""

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from tests.support import assert_same_table

pytestmark = pytest.mark.filterwarnings("ignore")


def test_ties_copies_and_placeholders_are_as_on_one_machine(spark):
    from rfair_sql import spark as on_spark

    random, size = np.random.default_rng(3), 900
    reviews = pd.DataFrame(
        {
            "item_id": np.r_[[0] * 6, random.integers(0, 40, size - 6)],
            # Only in the first list is "Un client" too busy to be one person.
            "author": ["Un client"] * 40 + [f"u{n}" for n in random.integers(0, 30, size - 40)],
            "side": random.choice(["A", "B"], size),
            "votes": random.poisson(0.5, size),
            "text": random.integers(0, 10**6, size).astype(str),
        }
    )
    reviews = pd.concat([reviews, reviews[100:160], reviews[200:230].assign(text="edited")])
    items = pd.DataFrame({"item_id": range(40), "stars": np.arange(40) % 3})
    with rfair_sql.connect() as audit:
        audit.load(reviews, items=items, order_by="votes desc")
        audit.add_query("stars desc")
        expected = audit.summary("side").df()
    queries = on_spark.rank_items(spark.createDataFrame(items), "stars desc")
    found = on_spark.summary(spark.createDataFrame(reviews), "side", queries, order_by="votes desc")
    assert expected.reviews.sum() == size + 30
    assert_same_table(found.toPandas(), expected)


def test_one_list_that_starts_at_0_shifts_all_and_keeps_their_gaps(spark):
    from rfair_sql import spark as on_spark

    reviews = pd.DataFrame({"item_id": range(8), "side": "A", "position": [0, *[2] * 7]})
    found = on_spark.item_fairness(spark.createDataFrame(reviews), "side", order_by="position")
    assert list(found.toPandas().exp_avg) == pytest.approx([1, *[0.5] * 7])
