"""How far the order of reviews can move the groups' lifts.

A set of groups has the most exposure when it leads every list, and the least when it trails.
Exposure is submodular, so a band of lifts can be met, if lists may be mixed in fractions, exactly
when no set of groups is held outside it by those two orders.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from rfair_sql._rerank.lists import Floats, Lists, Mask

ROUNDING = 1e-12
_MOST_GROUPS_FOR_ALL_SETS = 6


class Limit(NamedTuple):
    """Groups that together cannot get past `lift`: a ceiling if below 1, a floor if above."""

    groups: Mask
    lift: float


class Band(NamedTuple):
    """The lifts to aim for, and the limits that made it wider than was asked."""

    low: Floats
    high: Floats
    limits: list[Limit]


class Reach:
    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        self._running_attention = np.concatenate([[0], np.cumsum(lists.attention)])
        self.totals = np.diff(self._running_attention[lists.offsets])

    def sets(self) -> Mask:
        """A row for each set of groups to examine: all of them, or the likeliest to be stuck."""
        count = len(self.lists.shares)
        if count <= _MOST_GROUPS_FOR_ALL_SETS:
            sets = np.array(list(product([False, True], repeat=count)))
        else:
            sets = np.eye(count, dtype=bool)
            for lifts in self._lifts(sets) * [[1], [-1]]:
                ranks = lifts.argsort().argsort()
                sets = np.vstack([sets, ranks < np.arange(2, count)[:, None]])
        sets = sets[sets @ self.lists.shares > 0]
        return np.asarray(sets[sets.sum(axis=1).argsort(kind="stable")])

    def extremes(self, groups: Mask) -> Floats:
        """In each list, the most and the least attention that these groups can have."""
        lists = self.lists
        starts, ends = lists.offsets[:-1], lists.offsets[1:]
        cells = lists.cells
        counts = np.bincount(cells.lists, cells.sizes * groups[cells.groups], len(starts))
        counts = counts.astype(np.int64)
        running = self._running_attention
        return np.stack(
            [running[starts + counts] - running[starts], running[ends] - running[ends - counts]]
        )

    def band(self, tolerance: float) -> Band:
        """1 ± tolerance, widened for the groups that cannot get there, and for no others."""
        sets = self.sets()
        ceilings, floors = self._lifts(sets)
        below, under = self._widths(sets, ceilings, tolerance, side=-1)
        above, over = self._widths(sets, floors, tolerance, side=1)
        return Band(1 - below, 1 + above, under + over)

    def _lifts(self, sets: Mask) -> Floats:
        weights = self.lists.weights
        total = self.totals @ weights
        exposure = np.array([self.extremes(groups) @ weights for groups in sets]).T / total
        due = sets @ self.lists.shares
        return np.asarray(np.divide(exposure, due, out=np.ones_like(exposure), where=due > 0))

    def _widths(
        self, sets: Mask, extremes: Floats, tolerance: float, *, side: int
    ) -> tuple[Floats, list[Limit]]:
        """Gives way to the set that is most stuck, then to the next, until none is."""
        shares = self.lists.shares
        widths, free, limits = np.full(len(shares), tolerance), shares > 0, []
        missing = side * (extremes - 1) * (sets @ shares)
        while free.any():
            left = missing - (sets & ~free) @ (widths * shares)
            room = (sets & free) @ shares
            needs = np.divide(left, room, out=np.zeros_like(left), where=room > 0)
            worst = int(np.argmax(needs >= needs.max() - ROUNDING))
            if needs[worst] <= tolerance + ROUNDING:
                break
            widths[sets[worst] & free] = needs[worst]
            free = free & ~sets[worst]
            limits.append(Limit(sets[worst], float(extremes[worst])))
        return widths, limits
