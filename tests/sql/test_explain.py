"""`explain`, against brute force."""

import numpy as np
import pandas as pd
import pytest

from tests import verdict_oracle as brute
from tests.sql.platforms import TOP_K, made_up, run, weighed


@pytest.mark.parametrize(
    "given", [["length"], ["length", "stars"], ["stars", "twice"], ["item_id", "stars"]], ids=str
)
def test_numbers_as_covariates(audit, given):
    reviews, log = made_up(14)
    log = log[log["query"] == "q0"]
    length = np.random.default_rng(0).normal(size=len(reviews)) - reviews.position / 4
    reviews = reviews.assign(length=length.mask(reviews.index % 9 == 0), twice=2 * reviews.stars)
    audit.load(reviews, keep_repeats=True)
    rows = weighed(reviews, log)
    for row in audit.explain("side", given, log, top_k=TOP_K).df().itertuples():
        found = row.unexplained, row.unexplained_low, row.unexplained_high, row.p_value
        wanted = brute.unexplained(rows.assign(g=1.0 * (rows.side == row.group_name)), given)
        assert found == pytest.approx(wanted)


def test_a_label_is_near_least_squares_with_an_effect_for_each_list_and_label(db):
    reviews, _ = made_up(11)
    reviews["tone"] = reviews.stars.astype(str).mask(reviews.stars == 5)
    table = run(db, "rfair_explain", reviews, "side", "tone", top_k=TOP_K)
    rows = weighed(reviews)
    effects = pd.get_dummies(rows[["list", "tone"]].astype(str).fillna("none"), dtype=float)
    for row in table.itertuples():
        g = (rows.side == row.group_name) * 1.0
        slope = np.linalg.lstsq(np.c_[g, effects], rows.x, rcond=None)[0][0]
        within = g - g.groupby(rows.list).transform("mean")
        wanted = slope * (within @ within) / (rows.groupby("list").x.transform("mean") @ g)
        assert row.unexplained == pytest.approx(wanted, abs=1e-3)
        assert row.unexplained_low < wanted < row.unexplained_high


@pytest.mark.parametrize("given", ["side", "position::VARCHAR", ["stars", "side = 'x'"]])
def test_nothing_is_said_where_the_covariates_determine_the_group_or_the_order(db, given):
    reviews = pd.DataFrame({"item_id": np.arange(400) // 4, "position": np.arange(400) % 4 + 1})
    reviews["side"] = np.where(reviews.item_id % 4 == reviews.position - 1, "x", "y")
    table = run(db, "rfair_explain", reviews.assign(stars=1), "side", given, complete=True)
    assert table[["unexplained", "unexplained_low", "p_value"]].isna().all(axis=None)
    assert set(table.verdict) == {"no evidence"}
