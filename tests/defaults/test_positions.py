"""Recorded positions keep their gaps, or the call says that they would be lost."""

import numpy as np
import pandas as pd
import pytest

from tests.defaults.interfaces import REFUSAL, in_macro, in_turn, lift, summaries
from tests.defaults.test_ties import attention


def lift_of_first_two(*positions):
    seen = attention(np.array(positions))
    return 2 * seen[:2].sum() / seen.sum()


KEPT, CLOSED = lift_of_first_two(1, 2, 9, 10), lift_of_first_two(1, 2, 3, 4)


def shown(name, values=(1, 2, 9, 10)):
    return pd.DataFrame({"item_id": "shop", "side": list("AABB"), name: values})[::-1]


@in_turn("values", [(1, 2, 9, 10), (0, 1, 8, 9), (1.0, 2.0, 9.0, 10.0)])
def test_an_order_by_position_keeps_the_gaps(summary, values):
    table = summary(shown("position", values), "side", order_by="position")
    assert lift(table, "A") == pytest.approx(KEPT)


@in_turn("name", ["Rank", "review_position", "Review Rank", "reviewRank"])
def test_gaps_under_another_name_are_refused(summary, name):
    with pytest.raises(REFUSAL, match=f"{name} skips numbers in item shop.*position_column"):
        summary(shown(name), "side", order_by=f"{name} asc")


@pytest.mark.parametrize("values", [(1, 2, 9, 10), (0, 1, 8, 9)])
def test_position_column_keeps_them(summary, values):
    table = summary(shown("Rank", values), "side", position_column="Rank")
    assert lift(table, "A") == pytest.approx(KEPT)


def test_position_column_holds_in_the_saved_view(tmp_path):
    shown("Rank").to_parquet(path := tmp_path / "reviews.parquet")
    for table in summaries(path, "side", position_column="Rank"):
        assert lift(table, "A") == pytest.approx(KEPT)


@in_turn(
    "name,values,order_by",
    [
        ("Rank", (1, 2, 9, 10), "Rank, source_row"),
        ("position", (1, 2, 9, 10), "position, source_row"),
        ("Rank", (0, 1, 2, 3), "Rank"),
        ("Rank", (10, 9, 2, 1), "Rank desc"),
        ("Rank", (1, 1, 9, 10), "Rank"),
        ("position", (0.5, 2, 9, 10), "position"),
        ("ranking", (1, 2, 9, 10), "ranking"),
    ],
)
def test_any_other_key_only_orders(summary, name, values, order_by):
    table = summary(shown(name, values), "side", order_by=order_by)
    assert lift(table, "A") == pytest.approx(CLOSED)


@in_macro
def test_the_place_of_a_copy_is_no_gap(summary):
    reviews = pd.DataFrame({"side": list("AAABB"), "review_id": [1, 2, 2, 3, 4]})
    table = summary(reviews.assign(item_id=1, rank=range(1, 6)), "side", order_by="rank")
    assert lift(table, "A") == pytest.approx(CLOSED)


@in_macro
def test_an_order_beside_position_column_is_refused(summary):
    with pytest.raises(REFUSAL, match="Give one of them"):
        summary(shown("Rank"), "side", order_by="side", position_column="Rank")
