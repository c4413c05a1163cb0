from functools import partial

import numpy as np
import pytest

from rfair_sql._rerank.methods.balanced.bonuses import balance
from rfair_sql._rerank.methods.balanced.item_moves import balance_moving_items
from tests.rerank.cases import biased_lists, draws_for, make_lists, outcome


def move(lists, max_shift, positions=None):
    places = np.arange(len(lists.lengths))
    positions = places + 1 if positions is None else positions
    solve = partial(balance, draws=draws_for(lists), tolerance=0.02)
    found, order = balance_moving_items(
        lists, solve, positions, tolerance=0.02, max_shift=max_shift
    )
    assert sorted(order) == places.tolist()
    lifts, _ = outcome(lists, found.policy, lists.weights[order.argsort()])
    return found, abs(positions[order] - positions), lifts


def segregated():
    """Group 1 writes in every third item only, and has those nearly to itself."""
    return make_lists([[1, 1, 0, 1, 1, 1] if item % 3 == 2 else [0] * 6 for item in range(12)])


def test_items_stay_when_reviews_suffice():
    found, shifts, _ = move(biased_lists(0, items=30), 5)
    assert found.reached
    assert not shifts.any()


def test_items_move_when_reviews_do_not():
    assert not move(segregated(), 0)[0].reached
    found, shifts, lifts = move(segregated(), 3)
    assert found.reached
    assert 0 < shifts.max() <= 3
    assert lifts == pytest.approx(1, abs=0.02)


def test_a_shift_that_is_too_small_still_gets_nearer():
    lists = make_lists([[0] * 4] * 6 + [[1] * 4] * 6)
    lifts = [move(lists, shift)[2][1] for shift in (0, 1, 3)]
    assert lifts[0] < lifts[1] < lifts[2] < 0.98


def test_a_shift_counts_positions_and_not_neighbours():
    _, shifts, _ = move(segregated(), 3, positions=np.arange(1, 120, 10))
    assert not shifts.any()
