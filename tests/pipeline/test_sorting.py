"""However groups reach the ranked reviews, they are those that the macros give."""

import numpy as np
import pandas as pd
import pytest

from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from rfair_sql._resolve.settings import settings_of
from tests.support import assert_same_table

PROLIFIC = "count(*) OVER (PARTITION BY reviews.reviewer_id) >= 4"


@pytest.fixture
def shop(audit):
    """Some reviewers repeat, some are unknown or anonymous, and some have no review."""
    rng = np.random.default_rng(2)
    numbers = {"item_id": 8, "reviewer_id": 40, "votes": 9, "a": 2, "b": 3}
    reviews = pd.DataFrame({name: rng.integers(0, most, 160) for name, most in numbers.items()})
    tables = {
        "r": reviews.assign(review_id=range(160)),
        "u": pd.DataFrame({"reviewer_id": range(5, 45), "position": rng.integers(1, 4, 40)}),
        "i": pd.DataFrame({"item_id": range(8), "price": range(8)}),
    }
    for name, table in tables.items():
        with audit._engine.registered(table) as frame:
            audit.sql(f"CREATE TABLE {name} AS FROM {frame}")
    audit.sql("UPDATE r SET reviewer_id = NULL WHERE reviewer_id < 2")
    audit.sql("UPDATE u SET position = 0 WHERE reviewer_id >= 40")
    audit.sql("CREATE TABLE cheap AS FROM rfair_rank_items('i', 'price', filter_by := 'price < 3')")
    return audit


def summaries(shop, group_by, queries=None, **options):
    """From Python, and from the macro."""
    shop.load("r", reviewers="u", items="i", order_by="votes desc")
    tables = {"reviewers": "u", "items": "i", "order_by": "votes desc", "queries": queries}
    macro = call("rfair_summary", "r", group_by, **tables, **options)
    in_python = shop.summary(group_by, queries, **options).df()
    return in_python, shop._engine.connection.execute(f"FROM {macro}").df()


SLICED, POOLED = {"slice_by": "price"}, {"queries": "cheap", "pooled": True}


@pytest.mark.parametrize(
    ("group_by", "is_by_reviewer", "options"),
    [
        (["coalesce(position, 1)", "reviewers.reviewer_id IS NULL"], True, SLICED),
        ("ln(position) > 0", True, POOLED),  # It would fail on the reviewers who wrote nothing.
        ("position + a", False, SLICED),
        (["price > 3", "position"], True, POOLED),
        ("count(*) OVER (PARTITION BY position) > 40", False, POOLED),
    ],
)
def test_python_gives_what_the_macro_gives(shop, made, group_by, is_by_reviewer, options):
    assert_same_table(*summaries(shop, group_by, **options))
    assert made("reviewer_totals") == is_by_reviewer


@pytest.mark.parametrize("snapshot", [None, "a"])
def test_queries_of_the_same_items_and_of_others_give_what_the_macro_gives(shop, made, snapshot):
    if snapshot:  # Every item has two. Only keys that are text then let groupings share a pass.
        shop.sql("DELETE FROM r WHERE reviewer_id IS NULL")
        for table in "ru":
            shop.sql(f"ALTER TABLE {table} ALTER reviewer_id TYPE VARCHAR")
    shop.load("r", reviewers="u", items="i", order_by="votes desc", snapshot=snapshot)
    for name, order_by, most in [
        ("up", "price", 8),
        ("down", "price desc", 8),
        ("few", "price", 4),
    ]:
        shop.add_query(order_by, name=name, filter_by=f"price < {most}")
    group_by, options = ["reviewers.position AS rank", "a"], {"top_k": 5, "top_items": 3}
    in_python = shop.summary(group_by, **options).df()
    assert made("reviewer_totals") == 1
    tables = {"reviewers": "u", "order_by": "votes desc", "queries": "rfair_queries"}
    macro = call("rfair_summary", "r", group_by, snapshot=snapshot, **tables, **options)
    assert_same_table(in_python, shop._engine.connection.execute(f"FROM {macro}").df())


def test_an_order_with_ties_serves_the_item_level(shop, made, monkeypatch):
    monkeypatch.setattr("rfair_sql._resolve.request._ALWAYS_WITH_TIES", 0)
    shop.load("r", order_by="votes desc")
    alone = shop.item_fairness("a").df()
    shop.load("r", order_by="votes desc")
    shop.summary("a")
    assert_same_table(shop.item_fairness("a").df(), alone)
    assert made() == 2


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE u ALTER reviewer_id TYPE VARCHAR",
        "INSERT INTO u FROM u",
        "ALTER TABLE r ADD source_row BIGINT; UPDATE r SET source_row = votes; "
        "UPDATE r SET votes = rowid",
        "ALTER TABLE r ALTER reviewer_id TYPE VARCHAR USING 'R' || reviewer_id; CREATE OR REPLACE "
        "TABLE u AS SELECT ('R' || reviewer_id) COLLATE nocase AS reviewer_id, position FROM u",
    ],
    ids=["other type", "repeated rows", "repeated source_row", "collation"],
)
def test_keys_that_no_number_can_stand_for(shop, change):
    shop.sql(change)
    assert_same_table(*summaries(shop, ["position", "a"]))


def test_the_reviews_stay_together_by_item_however_many_groups_join(audit):
    audit.load(pd.DataFrame({"item_id": np.arange(5000) % 50, "v": 1}), order_by="source_row")
    with audit._measure([f"v + {n}" for n in range(8)], settings_of()) as measurement:
        items = audit.sql(f"FROM {measurement.table('labelled_reviews')}").df().item_id
    assert (items != items.shift()).sum() == 50


@pytest.mark.parametrize("items", [3, 7])
def test_a_window_sees_every_review_under_a_filtered_query(shop, items):
    shop.sql(f"CREATE TABLE some_of AS FROM rfair_rank_items('i', 'price') WHERE item_id < {items}")
    wanted = shop.sql(
        f"SELECT prolific::VARCHAR, count(*) FROM (SELECT *, {PROLIFIC} AS prolific "
        f"FROM r AS reviews) WHERE item_id < {items} GROUP BY ALL"
    ).fetchall()
    for table in summaries(shop, PROLIFIC, "some_of"):
        assert dict(zip(table.group_name, table.reviews, strict=True)) == dict(wanted)


def test_a_window_in_a_value_sees_every_review_too(shop):
    shop.load("r", items="i", order_by="votes desc")
    macro = call("rfair_perceived", "r", "count(*) OVER ()", queries="cheap", order_by="votes desc")
    for table in shop.perceived("count(*) OVER ()", "cheap"), shop.sql(f"FROM {macro}"):
        assert table.df()["mean"].tolist() == pytest.approx([160])


@pytest.mark.parametrize(
    "options",
    [
        {"group_by": "unnest([a, b]) AS tag"},
        {"group_by": "a", "slice_by": "unlist([1, 1])"},
    ],
)
def test_an_unnest_is_refused_and_harms_no_later_call(shop, options):
    before, _ = summaries(shop, "a")
    with pytest.raises(RFairError, match=r"unnests.*list_contains"):
        shop.summary(**options)
    with pytest.raises(RFairError, match=r"unnests.*list_contains"):
        shop.sql(f"FROM {call('rfair_summary', 'r', order_by='votes', **options)}")
    assert_same_table(shop.summary("a").df(), before)


def test_an_unnest_in_a_macro_is_refused_but_not_one_in_a_subquery(shop):
    shop.sql("CREATE MACRO each_of(x, y) AS unnest([x, y])")
    assert_same_table(*summaries(shop, "b IN (SELECT unnest([0, 1]))"))
    with pytest.raises(RFairError, match="more or fewer rows"):
        shop.summary("each_of(a, b)")
