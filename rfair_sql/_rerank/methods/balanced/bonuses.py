"""Balanced re-ranking that keeps the utility: one bonus per group, such that every lift is near 1.

With a multiplier on each group's exposure, a list's attention factors out of the Lagrangian, so the
best order of every list is by base score plus the group's multiplier: its bonus. Every order met
while minimising the dual is a candidate, and the best one is kept.
"""

import math
from itertools import count

import numpy as np

from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.methods.balanced import descent, search
from rfair_sql._rerank.methods.balanced.search import Balance, Exposure, Search
from rfair_sql._rerank.policy import Bonuses, Draws

# Each attempt's offsets, as a part of the base score's spread, and how far inside the band it
# aims, as a part of the tolerance. Both cost some worth, and both make a hit likelier.
_ATTEMPTS = [
    (0.001, 0.02), (0.001, 0.1), (0.01, 0.05), (0.01, 0.25), (0.05, 0.1), (0.05, 0.7),
    (0.2, 0.3), (0.2, 0.9), (0.5, 0.6), (1.0, 0.9), (3.0, 0.9),
]  # fmt: skip
# With many groups, some would always miss so fine an aim.
_ATTEMPTS_FOR_MANY = [(0.05, 0.5), (0.2, 0.7), (0.5, 0.8), (1.0, 0.9), (3.0, 0.9)]
_MANY_GROUPS = 12
_CLOSE_TO_BOUND = 1e-3
_EFFORT_TO_IMPROVE = 5_000_000


def balance(lists: Lists, draws: Draws, *, tolerance: float) -> Balance:
    """The best policy found. No order within the tolerance is worth more than its `bound`."""
    return _BonusSearch(lists, tolerance).run(draws)


class _BonusSearch(Search[Bonuses]):
    def __init__(self, lists: Lists, tolerance: float) -> None:
        super().__init__(lists, tolerance, Bonuses(np.zeros(len(lists.shares)), 0.0, 0))
        self._spread = float(lists.base.std()) if np.ptp(lists.base) else 1.0
        self._has_many_groups = len(lists.shares) > _MANY_GROUPS

    def run(self, draws: Draws) -> Balance:
        bound, bonuses = self._best.worth, self._best.policy.bonuses
        if self._best.reached:
            return self._best._replace(bound=bound)
        attempts = _ATTEMPTS_FOR_MANY if self._has_many_groups else _ATTEMPTS
        for draw in count():
            size, margin = attempts[draw % len(attempts)]
            start = Bonuses(bonuses, float(f"{size * self._spread:.0e}"), draw)
            found = self._attempt(start, draws(draw)[self._lists.cells.of_row], margin)
            if draw == 0:
                bonuses = found
            bound = min(bound, self._dual(found))
            is_close = bound - self._best.worth <= _CLOSE_TO_BOUND * self._spread
            if self._in_band and (is_close or self._effort > _EFFORT_TO_IMPROVE):
                break
            if self._effort > search.EFFORT_TO_REACH and draw >= 1 + 2 * self._has_many_groups:
                break
        return self._best._replace(bound=bound, limits=self._band.limits)

    def _descend(self, exposure_at: Exposure, start: Bonuses, margin: float) -> Floats:
        shares = self._lists.shares
        # With bonuses this far apart every order of the groups is possible, so more is of no use.
        largest = len(shares) * (float(np.ptp(self._lists.base)) + start.offset)
        digits = 4 - math.floor(math.log10(start.offset))

        def slope_at(point: Floats) -> Floats:
            surplus = self._surplus(exposure_at(point.round(digits)), point, margin)
            return np.asarray(surplus + np.sign(point) * (np.abs(point) > largest))

        step, precision = max(start.offset, 0.05 * self._spread), start.offset * 1e-3
        if self._has_many_groups:
            near = shares * margin * self._tolerance / 2
            found = descent.by_signs(slope_at, start.bonuses, step=step, largest=largest, near=near)
        else:
            steps = step * np.sqrt(shares.max() / np.maximum(shares, shares.max() / 100))
            calls = 200 + 60 * len(shares)
            found = descent.minimise(
                slope_at, start.bonuses, steps=steps, precision=precision, most_calls=calls
            )
        return found.round(digits)

    def _dual(self, bonuses: Floats) -> float:
        lists = self._lists
        order = lists.order(Bonuses(bonuses, 0, 0).scores(lists, 0))
        surplus = bonuses @ (lists.exposure(order) - lists.shares)
        return float(lists.worth(order) + surplus + self._tolerance * abs(bonuses) @ lists.shares)
