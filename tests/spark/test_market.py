"""The synthetic market's expected tables, on Spark."""

import pytest

from tests import market
from tests.support import assert_same_table


@pytest.mark.parametrize("name", ["pooled", "explain", "impressions"])
def test_spark_agrees(spark, name):
    import rfair_sql.spark

    method, source, options, wanted = market.case(name)
    files = options.keys() & {"queries", "items", "reviewers", "impressions"}
    options |= {option: spark.read.parquet(options[option]) for option in files}
    reviews = spark.read.parquet(source)
    if (log := options.pop("impressions", None)) is not None:
        reviews = reviews.join(log.groupBy("review_id").count(), "review_id", "left")
        options["exposure"] = "count"
    table = getattr(rfair_sql.spark, method)(reviews, **options)
    assert_same_table(table.toArrow().to_pandas(), wanted, tolerance=1e-6)
