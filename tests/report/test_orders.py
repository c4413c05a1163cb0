import numpy as np
import pandas as pd
import pytest

import rfair_sql
from tests.report.cases import blocks, demo_reviews


def test_each_order_has_the_lifts_and_utility_that_pandas_finds(demo):
    compared = demo.compare_orders(
        "membership", ["date desc", "useful desc"], [], top_k=10, ties="source_row"
    ).df()
    seen = {}
    for order in ("date", "useful"):
        reviews = demo_reviews(order)
        reviews["attention"] *= reviews.position <= 10
        reviews["blind"] = reviews.groupby("item_id").attention.transform("mean")
        sums = reviews.groupby("membership")[["attention", "blind"]].sum()
        rows = compared[compared.order_by == f"{order} desc"]
        seen[order] = np.average(reviews.useful + 1, weights=reviews.attention)
        assert list(rows.exposure_lift) == pytest.approx(list(sums.attention / sums.blind))
        assert list(rows.utility_seen) == pytest.approx([seen[order]] * 3)
    assert list(compared.utility_share) == pytest.approx(
        [seen["date"] / seen["useful"]] * 3 + [1] * 3
    )


def test_a_query_weights_utility_by_its_items_and_the_audit_keeps_its_order(audit):
    reviews = pd.DataFrame(
        {
            "item_id": [1, 1, 2, 2],
            "position": [1, 2, 1, 2],
            "side": list("xyxy"),
            "utility": [1, 3, None, 8],
        }
    )
    audit.load(reviews)
    log = pd.DataFrame({"query": "q", "item_id": [2, 1], "position": [1, 2]})
    options = {"attention": "1 / position", "item_attention": "1 / position"}
    compared = audit.compare_orders("side", ["position", "side desc"], log, **options).df()
    # Item 2 counts twice as much as item 1, and the attention adds up to 2.25.
    assert list(compared.utility_seen[::2]) == pytest.approx([5.25 / 2.25, 9.75 / 2.25])
    assert list(compared.utility_share[::2]) == pytest.approx([5.25 / 9.75, 1])
    assert audit.summary("side").df().exposure_lift[0] > 1


def test_numbers_held_as_text_are_compared_as_numbers(audit, tmp_path):
    reviews = blocks(["x", "y"]).drop(columns="utility")
    reviews.assign(votes=["9", "10"] * 30).to_parquet(tmp_path / "reviews.parquet")
    audit.load(tmp_path / "reviews.parquet")
    compared = audit.compare_orders("side", "votes desc").df()
    assert list(compared.verdict) == ["under-exposed", "over-exposed"]
    assert compared.utility_seen.isna().all()
    assert len(audit.sql("FROM rfair_ranked").fetchall()) == 60


@pytest.mark.parametrize(
    ("orders", "message"),
    [([], "Name the orders"), ([""], "Name the orders"), (["date", "usefull desc"], "'useful'")],
)
def test_a_bad_order_is_explained(demo, orders, message):
    with pytest.raises(rfair_sql.RFairError, match=message):
        demo.compare_orders("membership", orders)


def test_an_order_by_digits_held_as_text_changes_nothing_stored(tmp_path):
    orders = ["votes desc", "reviews.votes + 0 desc, side"]
    reviews = pd.DataFrame(
        {"item_id": 1, "position": [1, 2], "side": ["x", "y"], "votes": ["9", "10"]}
    )
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(reviews)
    for read_only in (False, True):
        with rfair_sql.connect(tmp_path / "a.duckdb", read_only=read_only) as audit:
            lifts = audit.compare_orders("side", orders, top_k=1).df().exposure_lift
            assert list(lifts) == [0, 2, 0, 2]
            assert audit.sql("SELECT votes FROM rfair_reviews").fetchall() == [("9",), ("10",)]
