"""How far the order of reviews can move the groups' lifts.

A set of groups has the most exposure when it leads every list, and the least when it trails.
Exposure is submodular, so a band of lifts can be met, if lists may be mixed in fractions, exactly
when no set of groups is held outside it by those two orders.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from rfair_sql._rerank.lists import Floats, Integers, Lists, Mask

ROUNDING = 1e-12
_MOST_GROUPS_FOR_ALL_SETS = 6
# That of a group whose lift has no target.
_ANY_WIDTH = 1e9


class Limit(NamedTuple):
    """Groups that together cannot get past `lift`: a ceiling if below 1, a floor if above."""

    groups: Mask
    lift: float


class Band(NamedTuple):
    """The lifts to aim for, and the limits that made it wider than was asked."""

    low: Floats
    high: Floats
    limits: list[Limit]


def band(lists: Lists, tolerance: float) -> Band:
    """That of `Reach.band`, for each grouping on its own."""
    bands = [Reach(lists.alone(each)).band(tolerance) for each in range(len(lists.group_of))]
    own = lists.grouping_of, np.arange(len(lists.shares))
    low, high = np.array([each.low for each in bands]), np.array([each.high for each in bands])
    return Band(low[own], high[own], [limit for each in bands for limit in each.limits])


class Reach:
    """Of lists with one grouping."""

    def __init__(self, lists: Lists) -> None:
        self.lists = lists
        self._running_attention = np.concatenate([[0], np.cumsum(lists.attention)])
        self.totals = np.diff(self._running_attention[lists.offsets])

    def sets(self) -> tuple[Mask, Floats]:
        """A row for each set of groups to examine, and their highest and lowest lifts.

        These are all sets or, with many groups, the likeliest to be stuck: each group alone, and
        together with those that are worse off.
        """
        lists, count = self.lists, len(self.lists.shares)
        if count <= _MOST_GROUPS_FOR_ALL_SETS:
            sets = np.array(list(product([False, True], repeat=count)))
            exposures = np.array([self.extremes(groups) @ lists.weights for groups in sets]).T
        else:
            sets, exposures = (
                np.eye(count, dtype=bool),
                self._behind(np.zeros_like(lists.cells.sizes)),
            )
            for lifts in self._lifts(sets, exposures) * [[1], [-1]]:
                by_rank = lifts.argsort()
                ranks = by_rank.argsort()
                sets = np.vstack([sets, ranks < np.arange(2, count)[:, None]])
                together = self._behind(self._ahead(ranks))[:, by_rank].cumsum(axis=1)
                exposures = np.hstack([exposures, together[:, 1:-1]])
        kept = np.flatnonzero(sets @ lists.shares > 0)
        kept = kept[sets[kept].sum(axis=1).argsort(kind="stable")]
        return sets[kept], self._lifts(sets, exposures)[:, kept]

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
        sets, (ceilings, floors) = self.sets()
        below, under = self._widths(sets, ceilings, tolerance, side=-1)
        above, over = self._widths(sets, floors, tolerance, side=1)
        return Band(1 - below, 1 + above, under + over)

    def _ahead(self, ranks: Integers) -> Integers:
        """For each cell, the rows of its list whose groups have a lower rank."""
        cells = self.lists.cells
        order = np.lexsort((ranks[cells.groups], cells.lists))
        before = np.empty_like(cells.sizes)
        before[order] = cells.sizes[order].cumsum() - cells.sizes[order]
        return np.asarray(before - self.lists.offsets[cells.lists])

    def _behind(self, ahead: Integers) -> Floats:
        """Each group's exposure next to so many rows at the top of each list, and at its end."""
        lists, running = self.lists, self._running_attention
        cells = lists.cells
        starts = (
            lists.offsets[cells.lists] + ahead,
            lists.offsets[cells.lists + 1] - ahead - cells.sizes,
        )
        attention = (running[start + cells.sizes] - running[start] for start in starts)
        weights = lists.weights[cells.lists]
        return np.stack(
            [np.bincount(cells.groups, weights * each, len(lists.shares)) for each in attention]
        )

    def _lifts(self, sets: Mask, exposures: Floats) -> Floats:
        due = sets @ self.lists.shares * (self.totals @ self.lists.weights)
        return np.asarray(np.divide(exposures, due, out=np.ones_like(exposures), where=due > 0))

    def _widths(
        self, sets: Mask, extremes: Floats, tolerance: float, *, side: int
    ) -> tuple[Floats, list[Limit]]:
        """Gives way to the set that is most stuck, then to the next, until none is."""
        shares = self.lists.shares
        free, limits = self.lists.is_held, []
        widths = np.where(free | (shares == 0), tolerance, _ANY_WIDTH)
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
