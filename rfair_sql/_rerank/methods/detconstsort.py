"""DetConstSort (Geyik, Ambler and Kenthapadi, 2019), over many lists at once.

A group's j-th best member has a deadline: the first t at which floor(t * share) reaches j. Members
arrive in order of deadline, and each moves up past lower scores for as long as the one that it
passes stays within its own deadline.
"""

from bisect import bisect, insort
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfair_sql._base.checks import checked_shares, require_count
from rfair_sql._base.errors import RFairError
from rfair_sql._rerank.lists import Floats

Integers = NDArray[np.int64]

_LONGEST_IN_LOCKSTEP = 200
_ROUNDING = 1e-14  # 100 * 0.29 is just under 29 in floating point.


class Shortfalls(NamedTuple):
    """Parallel arrays, with an entry for each list and group that has too few members."""

    lists: Integers
    groups: Integers
    needed: Integers
    available: Integers


class Reordering(NamedTuple):
    order: Integers
    shortfalls: Shortfalls


def detconstsort(
    offsets: ArrayLike,
    groups: ArrayLike,
    *,
    scores: ArrayLike | None = None,
    shares: ArrayLike | None = None,
    top_k: int | None = None,
) -> Reordering:
    """Reorders lists so that every prefix t holds floor(t * share) of each group, while it lasts.

    Rows come sorted by list and present position.

    Args:
        offsets: List i is rows `offsets[i]` up to `offsets[i + 1]`.
        groups: Each row's group, as a code from 0.
        scores: Higher is better, and NaN is worst. By default, the present order.
        shares: The target share of each group code. By default, each list's own shares.
        top_k: Stops once this many positions are filled. The other rows follow by score, as do
            those of a group whose share is 0.

    Returns:
        `order`, where `order[i]` is the row that moves to row i, always within its own list; and
        the `shortfalls` that put a target out of reach.
    """
    offsets, groups = np.asarray(offsets, dtype=np.int64), np.asarray(groups, dtype=np.int64)
    lengths = np.diff(offsets)
    lists = np.repeat(np.arange(len(lengths)), lengths)
    targets = None if shares is None else _checked_targets(shares, groups)
    if top_k is not None:
        require_count("top_k", top_k)

    costs = None if scores is None else -np.asarray(scores, dtype=np.float64)
    by_score = np.arange(len(groups)) if costs is None else _sort_within(lists, costs)
    deadlines = _deadlines(lists, lengths, groups[by_score], targets)
    if top_k is not None:
        deadlines[deadlines > _last_round(offsets, lists, deadlines, top_k)[lists]] = np.inf
    arrivals = _sort_within(lists, deadlines)
    rows, deadlines = by_score[arrivals], deadlines[arrivals]

    # Equal scores do not pass each other, so the earlier arrival ranks higher.
    ranks = arrivals if costs is None else _inverse(_sort_within(lists, costs[rows]))
    arriving = np.bincount(lists[np.isfinite(deadlines)], minlength=len(lengths))
    settled = _settle(ranks, deadlines, offsets[:-1], arriving)
    depths = lengths if top_k is None else np.minimum(lengths, top_k)
    return Reordering(rows[_inverse(ranks)[settled]], _shortfalls(lists, groups, depths, targets))


def _checked_targets(shares: ArrayLike, groups: Integers) -> Floats:
    targets = np.array(
        list(checked_shares("The target shares", np.ravel(shares).tolist()).values())
    )
    if groups.max(initial=0) >= len(targets):
        raise RFairError("The target shares leave out a group. Give each one a share, if only 0.")
    return np.asarray(targets / targets.sum())


def _sort_within(lists: Integers, keys: ArrayLike) -> Integers:
    return np.lexsort((np.asarray(keys), lists))


def _inverse(permutation: Integers) -> Integers:
    inverse = np.empty_like(permutation)
    inverse[permutation] = np.arange(len(permutation))
    return inverse


def _deadlines(
    lists: Integers, lengths: Integers, groups: Integers, targets: Floats | None
) -> Floats:
    cells = lists * (groups.max(initial=0) + 1) + groups
    by_cell = np.argsort(cells, kind="stable")
    starts = np.flatnonzero(np.diff(cells[by_cell], prepend=-1))
    sizes = np.diff(starts, append=len(cells))
    places = _inverse(by_cell)
    nth = places - np.repeat(starts, sizes)[places] + 1
    shares = (
        np.repeat(sizes, sizes)[places] / lengths[lists] if targets is None else targets[groups]
    )
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(np.ceil(nth / shares * (1 - _ROUNDING)))


def _last_round(offsets: Integers, lists: Integers, deadlines: Floats, top_k: int) -> Floats:
    """For each list, the t at which more than `top_k` members have arrived."""
    rounds = np.full(len(offsets) - 1, np.inf)
    longer = np.diff(offsets) > top_k
    rounds[longer] = deadlines[_sort_within(lists, deadlines)[offsets[:-1][longer] + top_k]]
    return rounds


def _settle(ranks: Integers, deadlines: Floats, starts: Integers, lengths: Integers) -> Integers:
    """The ranks, given in order of arrival, once every newcomer has moved up."""
    deadline_of = deadlines[_inverse(ranks)]
    settled = ranks.copy()
    short = lengths <= _LONGEST_IN_LOCKSTEP
    _settle_in_lockstep(settled, deadline_of, starts[short], lengths[short])
    for start, length in zip(starts[~short], lengths[~short], strict=True):
        span = slice(start, start + length)
        settled[span] = _settle_long_list(ranks[span].tolist(), deadlines[span].tolist())
    return settled


def _settle_in_lockstep(
    ranks: Integers, deadline_of: Floats, starts: Integers, lengths: Integers
) -> None:
    for arrival in range(1, lengths.max(initial=0)):
        starts, lengths = starts[lengths > arrival], lengths[lengths > arrival]
        moving = starts + arrival
        for position in range(arrival + 1, 1, -1):
            above = ranks[moving - 1]
            moving = moving[(above > ranks[moving]) & (deadline_of[above] >= position)]
            if not len(moving):
                break
            ranks[moving - 1], ranks[moving] = ranks[moving], ranks[moving - 1]
            moving -= 1


def _settle_long_list(ranks: list[int], deadlines: list[float]) -> list[int]:
    """The same result without stepping, which is quadratic once a group has run out.

    A member at its deadline cannot be passed, so it fixes everything above it. The members below
    are in order of rank. Of those, only one with less slack than all under it can be fixed next.
    """
    deadline_of = dict(zip(ranks, deadlines, strict=True))
    fixed: list[int] = []
    loose: list[int] = []
    tightest: list[int] = []

    def slack(rank: int) -> float:
        return deadline_of[rank] - len(fixed) - bisect(loose, rank)

    for rank in ranks:
        insort(loose, rank)
        below = bisect(tightest, rank)
        if below == len(tightest):
            tightest.append(rank)
        while below and slack(tightest[below - 1]) >= slack(tightest[below]):
            below -= 1
            del tightest[below]
        if slack(tightest[0]) <= 0:
            count = bisect(loose, tightest.pop(0))
            fixed += loose[:count]
            del loose[:count]
    return fixed + loose


def _shortfalls(
    lists: Integers, groups: Integers, depths: Integers, targets: Floats | None
) -> Shortfalls:
    found = [np.empty((4, 0), dtype=np.int64)]
    for group, share in enumerate([] if targets is None else targets):
        needed = (depths * share * (1 + _ROUNDING)).astype(np.int64)
        available = np.bincount(lists[groups == group], minlength=len(depths))
        short = np.flatnonzero(available < needed)
        found.append(np.stack([short, np.full_like(short, group), needed[short], available[short]]))
    return Shortfalls(*np.hstack(found))
