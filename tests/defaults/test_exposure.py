import pandas as pd
import pytest

# Item a has a hundred times the traffic of b, and c has none.
REVIEWS = pd.DataFrame(
    {"item_id": [*"aabbcc"], "side": [*"xyxyxy"], "views": [300, 100, 1, 3, 0, None]}
)
QUERIES = pd.DataFrame({"query": "q", "item_id": [*"abc"], "position": [1, 2, 3]})


def test_under_a_query_an_items_traffic_counts_once(summary):
    options = {"exposure": "views", "queries": QUERIES, "item_attention": "1 / position"}
    table = summary(REVIEWS, "side", **options).set_index("group_name")
    assert table.exposure_share["x"] == pytest.approx((3 / 4 + 1 / 2 * 1 / 4) / (1 + 1 / 2))


def test_with_no_query_the_traffic_weighs_the_items(summary):
    table = summary(REVIEWS, "side", exposure="views").set_index("group_name")
    assert table.exposure_share["x"] == pytest.approx(301 / 404)
