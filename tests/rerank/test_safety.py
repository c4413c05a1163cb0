"""With no option, a re-ranking closes only real gaps, and owns up to the harm that it does."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import traps
from rfair_sql import RFairWarning
from tests.rerank.test_serving import GROUPINGS, shop
from tests.support import assert_same_table, invoke, real


def test_chance_is_left_alone_unless_forced(audit):
    audit.load(shop().query("city == 'fair'"))
    for keep in ("order", "utility"):
        result = audit.rerank("tier", keep=keep)
        assert (result.moved, result.reached, result.policy) == (0, True, None)
    assert "Nothing was moved" in str(result)
    forced = audit.rerank("tier", force=True)
    assert forced.moved
    assert (forced.lifts.df().lift_after - 1).abs().max() <= 0.01


def test_a_gap_that_differs_by_a_column_of_the_items_is_a_missed_target(audit):
    reviews = shop(size=6000)
    audit.load(reviews.drop(columns="city"), items=reviews[["item_id", "city"]].drop_duplicates())
    with pytest.warns(RFairWarning, match="did not reach"):
        result = audit.rerank("is busy")
    assert "slice_by='city'" in result.reasons[0]
    result = audit.rerank("is busy", slice_by="city", keep="utility")
    assert result.reached
    rows = result.rows.df()
    assert set((rows.item_id % 3)[rows.position != rows.previous_position]) == {0, 1}


def test_a_group_too_small_to_judge_has_no_target(audit):
    reviews = shop()
    audit.load(reviews.assign(tier=reviews.tier.mask(reviews.index < 5, "rare")))
    result = audit.rerank("tier")
    gaps = (result.lifts.df().set_index("group_name").lift_after - 1).abs()
    assert result.reached
    assert gaps.drop("rare").max() <= 0.01 < gaps["rare"]


def test_fa_ir_protects_the_group_with_the_lowest_lift(audit):
    reviews = shop()
    is_first = (reviews.position == 1) & (reviews.item_id < 40)
    tier = np.select(
        [is_first, reviews.position > 28, reviews.position > 20], ["few", None, "low"], "mid"
    )
    audit.load(reviews.assign(tier=tier))
    assert "“low”" in audit.rerank("tier", method="fa-ir", top_k=10, min_share=0.01)._aim


@pytest.mark.parametrize("keep", ["order", "utility"])
def test_several_groupings_share_one_policy(audit, keep):
    audit.load(shop())
    result = audit.rerank(GROUPINGS, keep=keep)
    assert (result.reached, len(result.policy)) == (True, 3 + 2)
    assert_same_table(
        audit.rerank(GROUPINGS[::-1], keep=keep).policy.df(),
        result.policy.df()[["group_name", "seed", "draw"]],
    )
    audit.load(result.rows.df().drop(columns="source_row"))
    assert (audit.summary(GROUPINGS).df().exposure_lift - 1).abs().max() <= 0.01


def test_groupings_that_pull_apart_are_named(audit):
    """Readers see only items in which the two are one, and elsewhere they are far from it."""
    reviews = traps.lists([20] * 400, 1)
    is_seen, random = reviews.item_id < 200, np.random.default_rng(0)
    both = random.random(len(reviews)) < 0.5
    reviews["a"] = np.where(is_seen, both, random.random(len(reviews)) < 0.3)
    reviews["b"] = np.where(is_seen, both, random.random(len(reviews)) < 0.7)
    audit.load(reviews, complete=True)
    log = pd.DataFrame({"query": "q", "item_id": range(400), "position": range(1, 401)})
    with pytest.warns(RFairWarning, match="did not reach"):
        result = audit.rerank(["a", "b"], log, top_k=5)
    assert result.reasons[0].startswith("a and b pull apart")


def test_orders_are_compared_as_two_arms_of_the_same_reviews(audit):
    audit.load(
        reviews := shop().assign(reviewer_id=lambda rows: rows.index % 900), keep_repeats=True
    )
    orders = ["review_id", "utility desc nulls last"]
    found = audit.compare_orders("tier", orders, slice_by="city").df()
    other = audit.compare_orders("tier", [*orders, "position"], baseline="position").df()
    assert other[other.order_by == "position"].difference.isna().all()
    arms = [reviews.assign(arm="loaded"), reviews.assign(arm="new")]
    arms[1]["position"] = reviews.groupby("item_id").cumcount() + 1
    arms = pd.concat(arms)
    for rows, own in (other, arms), (found[found.slice == "fair"], arms[arms.city == "fair"]):
        audit.load(own, snapshot="arm")
        wanted = (
            audit.compare("tier", "arm", "loaded").df().rename(columns={"p_value": "difference_p"})
        )
        columns = ["group_name", "difference", "difference_low", "difference_high", "difference_p"]
        assert_same_table(rows[rows.order_by == "review_id"], wanted[columns])


def test_the_market(audit):
    market = real("data/market")
    sides = {side: market / f"{side}.parquet" for side in ("reviewers", "items")}
    flags = [f"--{side}={path}" for side, path in sides.items()]
    assert "No review moved" in invoke(
        "rerank", market / "reviews.parquet", *flags, "--group-by=coin"
    )
    audit.load(market / "reviews.parquet", **sides)
    with pytest.warns(RFairWarning, match="did not reach"):
        assert "slice_by='city'" in audit.rerank("tier").reasons[0]
    result = audit.rerank("tier", slice_by="city")
    shifts = result.shifts.df()
    assert (result.reached, set(shifts.slice[shifts.mean_shift > 0])) == (True, {"north"})

    audit.load(market / "reviews.parquet", reviewers=sides["reviewers"])
    result = audit.rerank(["tier", "activity"])
    assert (result.lifts.df().lift_after - 1).abs().max() <= 0.01
    assert result.warnings == []
    weeks = pd.read_parquet(market / "weeks.parquet")
    audit.load(weeks[weeks.week == 5], reviewers=sides["reviewers"])
    policy = audit.rerank(["tier", "activity"]).policy
    audit.load(weeks[weeks.week == 6], reviewers=sides["reviewers"])
    lifts = audit.rerank(policy=policy).lifts.df()
    assert lifts.verdict_before.str.endswith("exposed").any()
    assert not lifts.verdict_after.str.endswith("exposed").any()
