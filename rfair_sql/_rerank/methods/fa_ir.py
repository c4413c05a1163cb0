"""FA*IR (Zehlike et al., 2017), over many lists at once.

A prefix of t rows fails when it holds so few protected ones that t tosses of a coin would give as
few with a probability of at most some level. A list is tested at every prefix, so the level is
lowered until a list made by tossing the coin fails anywhere with a probability of at most alpha.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rfair_sql._rerank.lists import Floats, Integers, Mask

# Longer lists get a level within 0.5% below the exact one, so that they can share the work.
_LONGEST_EXACT = 500
_COARSE, _FINE = 1.005, 1 + 1e-10
_NEGLIGIBLE = 1e-25


class Protection(NamedTuple):
    """`order[i]` is the row that moves to row i. The others have an entry for each list."""

    order: Integers
    needed: Integers
    available: Integers


def fa_ir(
    offsets: Integers, protected: Mask, *, share: float, alpha: float, top_k: int | None = None
) -> Protection:
    """Moves protected rows up just far enough to pass. Rows come sorted by list and position."""
    lengths = np.diff(offsets)
    depths = lengths if top_k is None else np.minimum(lengths, top_k)
    tested, test_of_list = np.unique(depths, return_inverse=True)
    tables = minimum_counts(tested.tolist(), share=share, alpha=alpha)
    deadlines = [np.flatnonzero(np.diff(tables[depth], prepend=0)) for depth in tested.tolist()]
    counts = np.array([len(each) for each in deadlines])
    needed, first_deadline = counts[test_of_list], (counts.cumsum() - counts)[test_of_list]

    rows = np.flatnonzero(protected)
    earlier = np.searchsorted(rows, offsets)
    lists = np.repeat(np.arange(len(lengths)), np.diff(earlier))
    nth = np.arange(len(rows)) - earlier[lists]
    due = nth < needed[lists]
    latest = offsets[lists[due]] + np.concatenate(deadlines)[first_deadline[lists[due]] + nth[due]]
    places = rows.copy()
    places[due] = np.minimum(rows[due], latest)

    order = np.full(len(protected), -1)
    order[places] = rows
    order[order < 0] = np.flatnonzero(~protected)
    return Protection(order, needed, np.diff(earlier))


def minimum_counts(depths: Iterable[int], *, share: float, alpha: float) -> dict[int, Integers]:
    """For each depth, the fewest protected rows that each prefix may hold.

    It bisects on the level for all depths together, as one trial answers for every depth.
    """
    wanted = sorted(depths)
    tables = {}
    # The union bound clears the low level, and no level above alpha gives a stricter valid table.
    low, high = alpha / 2**32, alpha * _FINE
    pending: list[tuple[float, Integers, float, Integers | None, list[int]]]
    pending = [(low, _table(wanted[-1], share, low), high, None, wanted)]
    while pending:
        low, passing, high, failing, unsettled = pending.pop()
        remaining = []
        for depth in unsettled:
            is_next = failing is not None and (failing[:depth] - passing[:depth]).sum() <= 1
            if is_next or high / low < (_FINE if depth <= _LONGEST_EXACT else _COARSE):
                tables[depth] = passing[:depth]
            else:
                remaining.append(depth)
        if not remaining:
            continue
        level = high if failing is None else math.sqrt(low * high)
        table = _table(remaining[-1], share, level)
        too_strict = _failure_rates(table, share) > alpha * (1 + 1e-12)
        fails = [depth for depth in remaining if depth and too_strict[depth - 1]]
        pending.append((low, passing, level, table, fails))
        pending.append((level, table, high, failing, remaining[: len(remaining) - len(fails)]))
    return tables


def _table(depth: int, share: float, level: float) -> Integers:
    """For t = 1 to depth, the least m whose binomial distribution function exceeds the level."""
    minimums = []
    minimum, exactly, at_most = 0, 1.0, 1.0
    for trials in range(1, depth + 1):
        at_most -= share * exactly
        if at_most <= level:
            minimum += 1
            exactly *= share * trials / minimum
            at_most += exactly
        else:
            exactly *= (1 - share) * trials / (trials - minimum)
        minimums.append(minimum)
    return np.array(minimums, dtype=np.int64)


def _failure_rates(table: Integers, share: float) -> Floats:
    """For each t, the probability that tossing the coin fails the table at or before t."""
    failures = np.zeros(len(table))
    one_trial = np.array([1 - share, share])
    # The chance of having passed so far with the minimum count, one more, two more, and so on.
    passed = np.ones(1)
    for index, rises in enumerate(np.diff(table, prepend=0).tolist()):
        passed = np.convolve(passed, one_trial)
        if rises:
            failures[index], passed = passed[0], passed[1:]
        if passed[-1] < _NEGLIGIBLE and len(passed) > 1:
            passed = passed[:-1]
    return failures.cumsum()
