"""A small, seeded run of `benchmarks/calibration`, and random groups of real reviewers."""

from dataclasses import replace

import pytest

from benchmarks.calibration.platforms import DESIGNS, coverage, outcomes, verdicts
from tests.support import real

RUNS = 120


def test_busy_reviewers_raise_no_false_alarms_where_independent_reviews_would():
    blind = replace(DESIGNS["Busy reviewers"], effect=0)
    rows = outcomes(blind, RUNS)
    assert len(rows) == RUNS
    assert verdicts(rows) <= 0.05
    assert 0.9 <= coverage(rows, 0) < 1
    assert verdicts(outcomes(blind, RUNS, named=False)) > 0.15


def test_a_planted_effect_is_found():
    assert verdicts(outcomes(DESIGNS["Busy reviewers"], 40)) > 0.6


@pytest.mark.parametrize("category", ["Magazine_Subscriptions", "Gift_Cards"])
def test_a_coin_for_each_real_reviewer_seldom_fails_the_gate(audit, category):
    (path,) = real("data/amazon2018").glob(f"{category}*")
    audit.load(path, preset="amazon2018")
    coins = [f"md5(reviews.reviewerID || ':{run}') < '8' AS coin_{run}" for run in range(40)]
    table = audit.summary(coins, top_k=10, with_wre=False).df().groupby("group_by").first()
    assert verdicts(table.assign(effect=table.exposure_lift - 1)) <= 0.07
