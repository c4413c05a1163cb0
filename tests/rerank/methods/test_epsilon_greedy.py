from collections import Counter

import numpy as np
import pytest

from rfair_sql import RFairError
from rfair_sql._rerank.methods.epsilon_greedy import epsilon_greedy


def test_orders_of_three_come_with_their_exact_probabilities():
    offsets = np.arange(0, 150_001, 3)
    orders = epsilon_greedy(offsets, epsilon=0.4).reshape(-1, 3) - offsets[:-1, None]
    seen = Counter(map(tuple, orders.tolist()))
    stay, swap = 0.6, 0.4
    wanted = {
        (0, 1, 2): stay * stay,
        (0, 2, 1): stay * swap,
        (1, 0, 2): swap / 2 * stay,
        (1, 2, 0): swap / 2 * swap,
        (2, 1, 0): swap / 2 * stay,
        (2, 0, 1): swap / 2 * swap,
    }
    assert {order: n / len(orders) for order, n in seen.items()} == pytest.approx(wanted, abs=0.007)


def test_rows_stay_in_their_lists():
    order = epsilon_greedy([0, 1, 1, 50, 52], epsilon=1)
    assert (order[0], sorted(order[1:50]), list(order[50:])) == (0, list(range(1, 50)), [51, 50])


def test_zero_changes_nothing():
    assert epsilon_greedy([0, 9], epsilon=0).tolist() == list(range(9))


def test_the_seed_fixes_the_order():
    first, again, other = (epsilon_greedy([0, 99], epsilon=0.5, seed=s).tolist() for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("epsilon", [-0.1, 1.1, float("nan"), "0.5"])
def test_refuses_a_bad_epsilon(epsilon):
    with pytest.raises(RFairError, match="epsilon must be"):
        epsilon_greedy([0, 2], epsilon=epsilon)
