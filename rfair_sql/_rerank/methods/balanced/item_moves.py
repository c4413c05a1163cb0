"""Moves items a few places, when the order of reviews alone cannot reach the target."""

from collections.abc import Callable, Iterator

import numpy as np

from rfair_sql._rerank.lists import Floats, Integers, Lists
from rfair_sql._rerank.methods.balanced.reach import ROUNDING, Reach
from rfair_sql._rerank.methods.balanced.search import Balance

# A target that is only just in reach is hard to hit, so later attempts leave more room.
_ROOM = (0.002, 0.02, 0.1)
_EVERY_DISTANCE_UP_TO = 32
_LEAST_PROGRESS = 0.001


def balance_moving_items(
    lists: Lists,
    balance: Callable[[Lists], Balance],
    positions: Integers,
    *,
    tolerance: float,
    max_shift: int,
) -> tuple[Balance, Integers]:
    """A policy, and the list that takes each of the query's `positions`, which ascend."""
    best, best_order = balance(lists), np.arange(len(positions))
    order = best_order
    for room in _ROOM:
        if best.reached or not max_shift:
            break
        previous = order
        order = _within_reach(lists, positions, tolerance - room, max_shift)
        if np.array_equal(order, previous):
            continue
        moved = lists.in_order(order)
        if not moved.weights[moved.owners] @ moved.attention > 0:
            continue
        found = balance(moved)
        if found.miss < best.miss:
            best, best_order = found, order
        if found.limits:
            break
    return best, best_order


def _within_reach(lists: Lists, positions: Integers, tolerance: float, max_shift: int) -> Integers:
    """Swaps items, the nearest and most useful first, until no set of groups is stuck."""
    surplus = _surplus(lists, tolerance)
    order = np.arange(len(positions))
    slack = lists.weights @ surplus
    for shift in _growing(min(max_shift, int(np.ptp(positions))), steady=4):
        before = np.inf
        while 0 < _deficit(slack) < before * (1 - _LEAST_PROGRESS):
            before = float(_deficit(slack))
            for upper, lower in _disjoint_pairs(lists.weights, 2 * shift):
                allowed = (abs(positions[order[upper]] - positions[lower]) <= shift) & (
                    abs(positions[order[lower]] - positions[upper]) <= shift
                )
                upper, lower = upper[allowed], lower[allowed]
                changes = (lists.weights[upper] - lists.weights[lower])[:, None] * (
                    surplus[order[lower]] - surplus[order[upper]]
                )
                chosen = _useful(changes, slack)
                upper, lower = upper[chosen], lower[chosen]
                order[upper], order[lower] = order[lower], order[upper]
                slack = slack + changes[chosen].sum(axis=0)
    return order


def _surplus(lists: Lists, tolerance: float) -> Floats:
    """For each list, what it has to spare on each limit, in units of lift.

    A limit holds when the sum over lists, weighted by their attention, is not negative. Limits
    that every list meets are left out.
    """
    reaches = [Reach(lists.alone(grouping)) for grouping in range(len(lists.group_of))]
    total = reaches[0].totals @ lists.weights
    columns = [np.zeros(len(lists.lengths))]
    for reach, groups in ((each, groups) for each in reaches for groups in each.sets()[0]):
        shares = reach.lists.shares
        if (groups | (shares == 0)).all() or (groups & (shares > 0) & ~lists.is_held).any():
            continue
        most, least = reach.extremes(groups) / (groups @ shares)
        spare = most - (1 - tolerance) * reach.totals, (1 + tolerance) * reach.totals - least
        columns += [column / total for column in spare if column.min() < 0]
    return np.column_stack(columns)


def _deficit(slack: Floats) -> Floats:
    """Squared, so that the set that is furthest from the target counts most."""
    return np.asarray(np.sqrt(np.square(np.minimum(slack, 0)).sum(axis=-1)))


def _useful(changes: Floats, slack: Floats) -> Integers:
    """The fewest swaps, best first, that bring the deficit lowest."""
    gains = _deficit(slack) - _deficit(slack + changes)
    best_first = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > ROUNDING)]
    if not len(best_first):
        return best_first
    deficits = _deficit(slack + changes[best_first].cumsum(axis=0))
    return best_first[: deficits.argmin() + 1]


def _disjoint_pairs(weights: Floats, farthest: int) -> Iterator[tuple[Integers, Integers]]:
    """Batches of pairs of places that differ in attention. No place is in a batch twice."""
    count = len(weights)
    for distance in _growing(min(farthest, count - 1), steady=_EVERY_DISTANCE_UP_TO):
        places = np.flatnonzero(weights[:-distance] > weights[distance:])
        for parity in (0, 1):
            upper = places[places // distance % 2 == parity]
            yield upper, upper + distance


def _growing(last: int, *, steady: int) -> Iterator[int]:
    """1, 2, … `steady`, then doubling, up to `last`."""
    number = 0
    while number < last:
        number = min(last, number + 1 if number < steady else 2 * number)
        yield number
