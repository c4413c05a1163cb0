"""Balanced re-ranking that keeps the order buries no one, and the account says what it did."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfair_sql import RFairError, RFairWarning
from rfair_sql._rerank.methods.balanced import search
from rfair_sql._rerank.methods.balanced.stretching import stretch
from tests.rerank.cases import (
    biased_lists,
    biased_reviews,
    draws_for,
    lifts_of,
    make_lists,
    reviews_of,
)
from tests.support import real

# How a ranker favours the members of a group: what it takes from a score where lowest is first.
FAVOURS = {
    "all a little": lambda random, size: 0.3,
    "in proportion": lambda random, size: random.random(size) * 0.6,
    "a few a lot": lambda random, size: random.random(size) < 0.3,
}


def favouring(favour, length, shares):
    random = np.random.default_rng(length)
    lists = random.choice(len(shares), (40, length), p=shares)
    scores = random.random(lists.shape) - (lists == 0) * FAVOURS[favour](random, lists.shape)
    return np.take_along_axis(lists, scores.argsort(), axis=1)


def solved(lists, *, top_k=10, max_shift=None, tolerance=0.01):
    draws = draws_for(lists)
    found = stretch(lists, draws, tolerance=tolerance, top_k=top_k, max_shift=max_shift)
    scores = found.policy.scores(lists, draws(found.policy.draw)[lists.cells.of_row])
    return found, lists.order(scores)


def assert_balanced_and_unburied(rows):
    for depth, low, high in ((10, 0.99, 1.01), (20, 0.8, 1.25)):
        assert all(low <= lift <= high for lift in lifts_of(rows, top_k=depth).values())
    is_last = rows.position > 0.9 * rows.groupby("item_id").position.transform("max")
    assert is_last.groupby(rows.side).mean().max() <= 0.2


@pytest.mark.parametrize("shares", [(0.1, 0.9), (0.4, 0.6), (0.15, 0.25, 0.6)])
@pytest.mark.parametrize("length", [20, 30, 60, 150])
@pytest.mark.parametrize("favour", FAVOURS)
def test_no_group_is_buried(favour, length, shares):
    groups = favouring(favour, length, shares)
    lists = replace(make_lists(groups, top_k=10), weights=np.ones(len(groups)))
    _, order = solved(lists)
    assert_balanced_and_unburied(reviews_of(lists.groups[order].reshape(groups.shape)))


def test_the_favoured_tier_of_the_shared_file(audit):
    audit.load(real("data/small/favoured.csv"))
    result = audit.rerank("tier", top_k=10)
    assert_balanced_and_unburied(result.rows.df().rename(columns={"tier": "side"}))
    assert (result.reached, result.warnings, result.max_shift) == (True, [], 20)


def test_ice_cream_reviews_move_little(audit):
    audit.load(real("data/icecream/reviews.csv"), item_id="key", order_by="date desc")
    result = audit.rerank("stars", top_k=10)
    assert result.reached
    assert result.mean_shift < 10


@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3)), min_size=1, max_size=30),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([None, 3]),
    st.integers(0, 8),
)
def test_each_list_is_a_permutation_that_keeps_inner_orders_and_the_largest_shift(
    made, top_k, most
):
    groups = [[group for group, _ in rows] for rows in made]
    positions = np.concatenate([np.cumsum([gap for _, gap in rows]) for rows in made])
    lists = replace(make_lists(groups, top_k=top_k), positions=positions)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "EFFORT_TO_REACH", 0)
        _, order = solved(lists, top_k=top_k, max_shift=most)
    assert sorted(order) == list(range(len(order)))
    assert (lists.owners[order] == lists.owners).all()
    assert np.abs(positions[order] - positions).max() <= most
    for group in range(3):
        assert (np.diff(order[lists.groups[order] == group]) > 0).all()


def test_the_cap_doubles_only_when_it_is_in_the_way():
    barred = make_lists([[0] * 30 + [0, 1] * 35] * 40, top_k=10)
    found, _ = solved(barred)
    assert (found.reached, found.policy.cap > 20) == (True, True)
    found, _ = solved(make_lists([[0] * 5 + [1] * 95], top_k=10))
    assert (found.reached, found.policy.cap <= 20) == (False, True)


def test_a_large_input_with_many_groups_is_solved_on_a_sample(monkeypatch):
    monkeypatch.setattr(search, "_SAMPLE_ROWS", 5000)
    lists = biased_lists(0, items=12000, keep="order", shares=[0.05] * 20, top_k=5)
    _, order = solved(lists, top_k=5)
    assert lists.exposure(order) / lists.shares == pytest.approx(1, abs=0.01)


def test_a_limit_on_moves_that_is_too_tight_is_named(audit):
    audit.load(reviews_of(["aaaaaabbbbbb"] * 20))
    result = audit.rerank("side", top_k=4, max_review_shift=2)
    assert result.max_shift <= 2
    assert "max_review_shift, 2, do not suffice" in result.reasons[0]
    with pytest.raises(RFairError, match=r'max_review_shift.*keep="utility".*Leave one'):
        audit.rerank("side", keep="utility", max_review_shift=2)


def test_the_account_gives_lifts_at_each_depth_and_each_groups_moves(audit):
    audit.load(reviews := biased_reviews(0, items=60))
    result = audit.rerank("side", top_k=4)
    audit.load(reviews_of(["ab"]))  # The result stands on its own.
    rows, depths = result.rows.df(), result.depths.df()
    assert depths.depth.fillna(0).unique().tolist() == [3, 4, 8, 16, 0]
    for depth, found in depths.groupby(depths.depth.fillna(0)):
        for column, order in (("lift_before", reviews), ("lift_after", rows)):
            assert list(found[column]) == pytest.approx([*lifts_of(order, top_k=depth).values()])
    assert depths.lift_after.between(depths.lift_low, depths.lift_high).all()
    shifts = (rows.position - rows.previous_position).abs()
    assert list(result.shifts.df().mean_shift) == pytest.approx(
        list(shifts.groupby(rows.side).mean())
    )
    assert f"the mean shift is {shifts.mean():.1f} places" in str(result)
    assert 0 <= result.optimality_gap < 0.2


def test_any_method_that_buries_a_group_is_warned_of(audit):
    reviews = reviews_of(["<b>", "<b>", *"xxxxxxxxxxxxxxxxxx"] for _ in range(30))
    audit.load(reviews)
    with pytest.warns(RFairWarning) as caught:
        result = audit.rerank("side", method="detconstsort", target={"<b>": 0, "x": 1})
    assert "buries “<b>”: 100.0% of its reviews" in " ".join(str(each.message) for each in caught)
    assert list(result.shifts.df().last_tenth_after) == pytest.approx([1, 0])
    assert '<td class="text">&lt;b&gt;</td>' in result._repr_html_()
