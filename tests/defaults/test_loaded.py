"""What a file records, and what `load` was told, holds at every interface."""

import math

import duckdb
import pandas as pd
import pytest

from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from tests.defaults.interfaces import lift, summaries
from tests.support import real

SECOND = 1 / math.log2(3)
# The lift of the first of two reviews.
FIRST_OF_TWO = 2 / (1 + SECOND)


def saved(folder, **columns):
    pd.DataFrame(columns).to_csv(path := folder / "reviews.csv", index=False)
    return path


@pytest.mark.parametrize(
    ("positions", "options", "first"),
    [([1, 2], {}, "old"), ([1, 2], {"order_by": "date desc"}, "new"), (None, {}, "new")],
)
def test_recorded_positions_come_before_a_presets_assumed_order(
    tmp_path, audit, recwarn, positions, options, first
):
    reviews = saved(
        tmp_path,
        business_id="b",
        user_id=["u", "v"],
        useful=0,
        date=["2020-01-01", "2021-01-01"],
        age=["old", "new"],
        Position=positions,
    )
    audit.load(reviews, preset="yelp", **options)
    assert any("assumes" in str(each.message) for each in recwarn) == (first == "new")
    for summary in summaries(reviews, "age", preset="yelp", **options):
        assert lift(summary, first) == pytest.approx(FIRST_OF_TWO)


def shops(folder, **columns):
    """The shop b has fewer rows than a, and only gold reviews."""
    rows = {"item_id": list("aab"), "position": [1, 2, 1], "tier": ["plain", "plain", "gold"]}
    return saved(folder, **rows | columns)


def first_item(audit, query, **options):
    audit.add_query(query, name="chosen", replace=True, **options)
    return audit.sql("SELECT item_id FROM rfair_query_chosen WHERE position = 1").fetchall()[0][0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("review_count", [40, 40, 900]),
        ("Review_Count", ["40", "40", "1.2K"]),
        ("Total Sales", [40, None, 900]),
    ],
)
def test_a_column_that_is_constant_within_each_item_is_the_items(tmp_path, name, values):
    total = 1 + SECOND
    gold = (1 / (1 + SECOND * total)) / (1 / (1 + total))
    for summary in summaries(shops(tmp_path, **{name: values}), "tier", query=f"{name} desc"):
        assert lift(summary, "gold") == pytest.approx(gold)


@pytest.mark.parametrize("name", ["Review Count", "reviewCount"])
def test_the_items_count_may_be_spelt_otherwise(tmp_path, audit, name):
    reviews = shops(tmp_path, price=1, **{name: ["40", "40", "1.2K"]})
    for summary in summaries(reviews, "tier", query="review_count desc"):
        assert lift(summary, "gold") == pytest.approx((2 + SECOND) / (1 + SECOND * (1 + SECOND)))
    audit.load(reviews)
    for query in ["review_count desc", f'"{name}" desc', "price, items.review_count desc"]:
        assert first_item(audit, query) == "b"
    audit.load(shops(tmp_path, **{name: [40, 41, 900]}))
    with pytest.raises(RFairError, match=rf"{name}.* a .*40 and 41.*--items"):
        audit.add_query("review_count desc")


def test_a_scrapes_own_count_ranks_its_items(audit):
    audit.load(real("data/scrapes/own_count.csv"), item_id="item", order_by="date desc")
    assert first_item(audit, "review_count desc") == "b"


@pytest.mark.parametrize("preset", [None, "yelp", "amazon2018"])
def test_the_items_gain_only_the_columns_that_queries_name(tmp_path, audit, preset):
    columns = {"review_count": [40, 40, 900], "price": [1, 1, 2], "city": list("xxy"), "note": "n"}
    reviews = shops(tmp_path, latitude=[9, 9, 1], longitude=0, overall=5, **columns)
    audit.load(reviews, preset=preset, item_id="item_id", reviewer_id="tier", utility="1")
    assert first_item(audit, "review_count desc") == "b"
    assert first_item(audit, "items.price asc") == "a"
    assert first_item(audit, "price asc", filter_by="city = 'y'") == "b"
    assert first_item(audit, "distance", near=(0, 0)) == "b"
    items = audit.sql("FROM rfair_items ORDER BY source_row").df()
    assert list(items.review_count) == [40, 900]
    assert "note" not in items


@pytest.mark.parametrize("name", ["stars", "review_count"])
def test_a_column_that_varies_within_an_item_ranks_no_items(tmp_path, audit, name):
    audit.load(shops(tmp_path, **{name: [40, 41, 900]}))
    with pytest.raises(RFairError, match=rf"{name}.* a .*40 and 41.*--items"):
        audit.add_query(f"{name} desc")


def test_the_reviewers_count_is_not_the_items(tmp_path, audit):
    audit.load(shops(tmp_path, reviewer_id=list("uvv"), review_count=[3, 900, 900]))
    assert first_item(audit, "review_count desc") == "a"


def seen(folder, **columns):
    """Each side is first in one list, and x gets a sixth of the views."""
    rows = {"item_id": list("aabb"), "position": [1, 2, 2, 1], "side": list("xyxy")}
    return saved(folder, **rows | {"review_id": list("pqrs"), "views": [1, 5, 1, 5]} | columns)


@pytest.mark.parametrize("position", [[1, 2, 2, 1], None])
def test_saved_exposure_holds(tmp_path, position):
    for summary in summaries(seen(tmp_path, position=position), "side", exposure="views"):
        assert lift(summary, "x") == pytest.approx(1 / 3)


def test_saved_impressions_hold(tmp_path):
    pd.DataFrame({"review_id": list("pqqqqq")}).to_csv(log := tmp_path / "log.csv", index=False)
    for summary in summaries(seen(tmp_path), "side", impressions=log, review_id="review_id"):
        assert lift(summary, "x") == pytest.approx(1 / 3)


def weekly(folder, weeks):
    rows = {"item_id": "a", "position": [1, 2, 1, 2], "side": list("xyxy"), "utility": [1, 0, 0, 1]}
    return saved(folder, week=sorted(weeks * 2), reviewer_id=list("uvuv"), **rows)


@pytest.mark.parametrize("weeks", [[1, 2], [False, True]])
def test_saved_snapshots_hold(tmp_path, weeks):
    for summary in summaries(weekly(tmp_path, weeks), "side", snapshot="week"):
        assert lift(summary, "x") == pytest.approx(FIRST_OF_TWO)
        assert list(summary["items"]) == [1, 1]


@pytest.mark.parametrize(
    ("method", "argument", "options"),
    [
        ("item_fairness", "side", {}),
        ("wre_pairs", "side", {}),
        ("exposures", "side", {}),
        ("perceived", "utility", {"per_item": True}),
        ("group_metrics", "side", {"per_ranking": True}),
    ],
)
def test_each_table_tells_saved_snapshots_apart(tmp_path, audit, method, argument, options):
    audit.load(weekly(tmp_path, [1, 2]), snapshot="week")
    wanted = getattr(audit, method)(argument, **options).df()
    options = options | ({"ranking_id": "item_id"} if "metrics" in method else {})
    found = audit.sql(f"FROM {call(f'rfair_{method}', 'rfair_ranked', argument, **options)}").df()
    assert list(found) == list(wanted)
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False)


def test_another_order_ranks_within_each_saved_snapshot(tmp_path, audit):
    audit.load(weekly(tmp_path, [1, 2]), snapshot="week")
    found = audit.sql("FROM rfair_summary('rfair_ranked', 'side', order_by := 'side DESC')").df()
    assert lift(found, "y") == pytest.approx(FIRST_OF_TWO)
    assert "error" not in list(audit.sql("FROM rfair_check('rfair_ranked')").df().severity)


def test_an_export_of_the_saved_view_keeps_its_meaning(tmp_path, audit):
    audit.load(seen(tmp_path, week=1), exposure="views", snapshot="week", review_id="review_id")
    audit.write(audit.sql("FROM rfair_ranked"), export := tmp_path / "export.csv")
    direct = audit.sql(f"FROM rfair_summary('{export}', 'side')").df()
    for summary in direct, *summaries(export, "side"):
        assert lift(summary, "x") == pytest.approx(1 / 3)


def test_what_needs_a_model_is_refused_on_saved_exposure(tmp_path, audit):
    audit.load(seen(tmp_path), exposure="views")
    audit.sql(
        "CREATE TABLE policy AS SELECT 'side' AS group_by, unnest(['x', 'y']) AS group_name, "
        "'order' AS keep, 1 AS factor, 1 AS cap, 0 AS seed, 0 AS draw"
    )
    for select, fix in [
        ("rfair_summary('rfair_ranked', 'side', top_k := 1)", "Leave top_k out"),
        ("rfair_rerank('rfair_ranked', 'side', 'policy')", r"EXCLUDE \(rfair_exposure\)"),
    ]:
        with pytest.raises(duckdb.Error, match=fix):
            audit.sql(f"FROM {select}").fetchall()


def test_a_plain_column_named_exposure_or_snapshot_means_nothing(tmp_path, audit):
    reviews = seen(tmp_path, exposure=[1, 5, 1, 5], snapshot=[1, 2, 3, 4])
    direct = audit.sql(f"FROM rfair_summary('{reviews}', 'side')").df()
    for summary in direct, *summaries(reviews, "side"):
        assert lift(summary, "x") == pytest.approx(1)


def test_a_ranking_keeps_what_it_was_told(tmp_path, audit):
    reviews = seen(tmp_path, item_id="a", week=[1, 1, 2, 2])
    told = {"snapshot": "week", "exposure": "views", "reviewer_id": "review_id"}
    audit.sql(f"CREATE TABLE ranked AS FROM {call('rfair_ranking', reviews, 'side', **told)}")
    assert lift(audit.sql("FROM rfair_summary('ranked', 'side')").df(), "x") == pytest.approx(1 / 3)
