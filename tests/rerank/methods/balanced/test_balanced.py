from itertools import permutations, product

import numpy as np
import pytest

from rfair_sql._rerank.methods.balanced import search
from rfair_sql._rerank.methods.balanced.bonuses import balance
from rfair_sql._rerank.methods.balanced.reach import Reach
from rfair_sql._rerank.policy import Bonuses
from tests.rerank.cases import biased_lists, draws_for, exact_optimum, make_lists, outcome


def solve(lists, tolerance):
    found = balance(lists, draws_for(lists), tolerance=tolerance)
    return found, *outcome(lists, found.policy)


@pytest.mark.parametrize("keep", ["utility", "order"])
@pytest.mark.parametrize(
    ("seed", "items", "options"),
    [
        (0, 50, {}),
        (1, 75, {"top_k": 10}),
        (2, 100, {"top_k": 5, "top_items": 40}),
        (3, 60, {"shares": (0.3, 0.2, 0.2, 0.15, 0.1, 0.05)}),
        (4, 90, {"shares": (0.9, 0.1), "top_k": 15}),
    ],
)
def test_keeps_99_percent_of_the_linear_programme(seed, items, options, keep):
    lists = biased_lists(seed, items=items, keep=keep, longest=16, **options)
    found, lifts, worth = solve(lists, 0.01)
    optimum = exact_optimum(lists, 0.01)
    assert found.reached
    assert found.policy.bonuses.any()
    assert lifts == pytest.approx(1, abs=0.01)
    assert 0.99 * optimum <= worth <= optimum + 1e-7
    assert optimum - 1e-7 <= found.bound <= 1.01 * optimum


def test_an_order_that_meets_the_target_gets_no_bonus():
    found, _, _ = solve(biased_lists(0, items=30, keep="order"), 0.5)
    assert found.reached
    assert not found.policy.bonuses.any()
    assert found.policy.offset == 0


def test_many_groups():
    _, lifts, _ = solve(biased_lists(0, items=300, shares=[0.05] * 20), 0.02)
    assert lifts == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("keep", ["utility", "order"])
def test_a_large_input_is_solved_on_a_sample(monkeypatch, keep):
    monkeypatch.setattr(search, "_SAMPLE_ROWS", 3000)
    monkeypatch.setattr(search, "_SAMPLE_ROWS_PER_GROUP", 1000)
    found, lifts, worth = solve(biased_lists(0, items=2000, keep=keep), 0.005)
    assert lifts == pytest.approx(1, abs=0.005)
    assert worth >= 0.999 * found.bound


def test_a_stuck_group_gets_the_best_lift_of_any_order():
    groups = [[0, 0, 0], [0, 0, 0], [0, 0, 1], [0, 1, 1]]
    lists = make_lists(groups)
    best = max(
        outcome(each := make_lists(list(order)), Bonuses(np.zeros(2), 0, 0))[0][1]
        for order in product(*(set(permutations(members)) for members in groups))
    )
    found, lifts, _ = solve(lists, 0.01)
    assert each.shares == pytest.approx(lists.shares)
    assert not found.reached
    assert lifts[1] == pytest.approx(best)
    assert found.limits[0].groups.tolist() == [False, True]
    assert found.limits[0].lift == pytest.approx(best)


def test_a_stuck_group_does_not_loosen_the_target_of_the_others():
    random = np.random.default_rng(0)
    groups = [np.sort(random.integers(0, 2, 10)) for _ in range(60)] + [[0, 1, 2, 2, 2]]
    found, lifts, _ = solve(make_lists(groups), 0.01)
    assert lifts[:2] == pytest.approx(1, abs=0.01)
    assert lifts[2] == pytest.approx(found.limits[0].lift)


@pytest.mark.parametrize("seed", range(12))
def test_limits_are_named_exactly_when_the_linear_programme_is_infeasible(monkeypatch, seed):
    monkeypatch.setattr(search, "EFFORT_TO_REACH", 0)
    random = np.random.default_rng(seed)
    lists = make_lists([random.choice(4, 5, p=random.dirichlet([0.7] * 4)) for _ in range(8)])
    found, _, _ = solve(lists, 0.03)
    assert bool(found.limits) == (exact_optimum(lists, 0.03) is None)


def test_the_reach_of_many_groups_equals_that_of_each_set_alone():
    lists = biased_lists(0, items=40, shares=[0.1] * 10, top_k=5)
    reach = Reach(lists)
    sets, lifts = reach.sets()
    exposures = np.array([reach.extremes(groups) @ lists.weights for groups in sets]).T
    assert len(sets) == 26
    assert lifts == pytest.approx(
        exposures / (reach.totals @ lists.weights) / (sets @ lists.shares)
    )
