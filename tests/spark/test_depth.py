"""The default depth, as on one machine."""

import pytest

from tests.defaults.interfaces import lift
from tests.defaults.test_depth import SHORT, depth, expected_lift


def test_only_the_lifts_have_a_default_depth(spark):
    from rfair_sql import spark as on_spark

    reviews = spark.createDataFrame(SHORT)
    usual = on_spark.summary(reviews, "side").toPandas()
    assert (lift(usual, "b"), depth(usual)) == (0, ("15", None))
    whole = on_spark.summary(reviews, "side", top_k="all", top_items="all").toPandas()
    assert lift(whole, "b") == pytest.approx(expected_lift(SHORT, float("inf")))
    assert on_spark.item_fairness(reviews, "side").toPandas().reviews.sum() == len(SHORT)
