"""Findings in counts, at the depth where a gap is sharpest."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.report.cases import blocks, shuffled, tilted_at_the_top
from tests.support import invoke, real


@pytest.mark.parametrize("with_items", [False, True])
def test_no_yelp_page_shows_a_bad_review_first(with_items):
    folder = real("data/yelp_pages")
    reviews = pd.read_csv(folder / "reviews.csv").assign(bad=lambda table: table.stars <= 2)
    assert not reviews.bad[reviews.position == 1].any()
    assert round(reviews.groupby("item_id").bad.mean().sum()) == 58
    items = ["--items", folder / "items.csv"] * with_items
    printed = invoke("audit", folder / "reviews.csv", *items, "--group-by", "stars <= 2")
    first, rest = " ".join(printed.split()).split(". ", 1)
    assert re.match("Reviews with stars <= 2 come first in 0 of 249 items.* in hand.* 58$", first)
    assert "249 items" not in rest.partition("Note:")[0]


def test_a_gap_at_the_top_alone_leads_and_leaves_the_gate_to_the_table(audit):
    audit.load(reviews := tilted_at_the_top(), complete=True)
    findings = audit.findings("side")
    expected = (reviews.side == "y").groupby(reviews.item_id).mean().sum()
    assert re.search(
        rf"“y” come first in 70 of 200 items.* {expected:.0f}\. .*15 reviews.*“no evidence”",
        findings.headline,
    )
    assert findings.disparities == []
    assert "No evidence" not in repr(findings)
    assert findings.next_step == 'audit.findings("side", top_k=1)'
    shallow = eval(findings.next_step)
    assert len(shallow.disparities) == 2
    assert shallow.headline == findings.headline.partition(" The table")[0]


def test_counts_that_a_few_reviewers_account_for_are_no_finding(audit):
    """As four people hold every first place, the counts are far from chance, and prove nothing."""
    reviews = shuffled(items=200, length=16)
    is_first = reviews.position == 1
    reviews["reviewer_id"] = np.where(is_first, -1 - reviews.item_id % 4, reviews.index)
    reviews.loc[is_first, "side"] = np.where(reviews.reviewer_id[is_first] == -1, "y", "x")
    audit.load(reviews, complete=True)
    assert audit.findings("side").headline.startswith("No evidence")


def test_ties_give_counts_in_part_and_snapshots_give_lists(audit):
    """Two reviews tie at the top of each list, and in 15 lists of 120 one of them is an x."""
    reviews = blocks(list("yyyyxxxx"), items=120).assign(reviewer_id=range(960))
    reviews.loc[(reviews.position == 1) & (reviews.item_id < 15), "side"] = "x"
    reviews = reviews.assign(week=reviews.item_id % 2, item_id=reviews.item_id // 2)
    audit.load(reviews, order_by="greatest(position, 2)", snapshot="week", complete=True)
    said = audit.findings("side").headline
    assert re.search(
        r"“x” hold 15 of 360 places among the first 3 reviews per list.* about 186", said
    )
    assert "about 7.5 of 120 lists" in audit.findings("side", top_k=1).headline


def test_observed_exposure_has_no_depth(audit):
    audit.load(tilted_at_the_top().assign(views=np.arange(3200) % 5), exposure="views")
    findings = audit.findings("side")
    assert "come first" not in repr(findings)
    assert len(eval(findings.next_step).fetchall()) == 3200


def test_a_lean_that_bursts_account_for_is_told_and_is_no_disparity(audit):
    runs = np.repeat(np.random.default_rng(0).random(40) < 0.3, 15)
    reviews = pd.DataFrame({"item_id": 1, "bad": np.r_[[True] * 15, runs]})
    audit.load(reviews.assign(date=pd.date_range("2020", periods=615)[::-1]), order_by="date desc")
    findings = audit.findings("bad")
    assert findings.disparities == []
    assert "do lean towards bad reviews" in repr(findings)
