"""Balanced re-ranking: one bonus per group, such that every group's lift is near 1.

With a multiplier on each group's exposure, a list's attention factors out of the Lagrangian, so the
best order of every list is by base score plus the group's multiplier: its bonus. Many lists would
flip at the same bonus, so each (list, group) also gets a small offset. Every order met while
minimising the dual is a candidate, and the best one is kept.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from rfair_sql._rerank.descent import minimise
from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.reach import ROUNDING, Band, Limit, Reach

# Takes the number of a draw, and gives each of `Lists.cells` a number in [0, 1).
Draws = Callable[[int], Floats]

# Each attempt's offsets, as a part of the base score's spread, and how far inside the band it
# aims, as a part of the tolerance. Both cost some worth, and both make a hit likelier.
_ATTEMPTS = [
    (0.001, 0.02), (0.001, 0.1), (0.01, 0.05), (0.01, 0.25), (0.05, 0.1), (0.05, 0.7),
    (0.2, 0.3), (0.2, 0.9), (0.5, 0.6), (1.0, 0.9), (3.0, 0.9),
]  # fmt: skip
_CLOSE_TO_BOUND = 1e-3
_CLOSE_TO_LIMIT = 1e-3

# Effort is counted in rows sorted, never in seconds, so that results repeat on any machine.
_ROWS_PER_CALL = 1_000
_ROWS_PER_DRAW = 100_000
_EFFORT_TO_IMPROVE = 5_000_000
_EFFORT_TO_REACH = 60_000_000
_SAMPLE_ROWS = 60_000
_SAMPLE_LISTS_PER_GROUP = 50
_CORRECTIONS = 8


class Policy(NamedTuple):
    """A row's score is its base, plus its group's bonus, plus `offset` times its cell's draw."""

    bonuses: Floats
    offset: float
    draw: int


class Balance(NamedTuple):
    """`miss` is how far the lifts are outside the tolerance: at worst, and in total."""

    policy: Policy
    miss: tuple[float, float]
    worth: float
    bound: float
    limits: list[Limit]

    @property
    def reached(self) -> bool:
        return self.miss[0] == 0


def balance(lists: Lists, draws: Draws, *, tolerance: float) -> Balance:
    """The best policy found. No order within the tolerance is worth more than its `bound`."""
    return _Search(lists, tolerance).run(draws)


class _Search:
    def __init__(self, lists: Lists, tolerance: float) -> None:
        self._lists, self._tolerance = lists, tolerance
        self._spread = float(lists.base.std()) if np.ptp(lists.base) else 1.0
        self._effort = 0
        self._best_excess = np.full(len(lists.shares), math.inf)
        self._plain = Policy(np.zeros(len(lists.shares)), 0.0, 0)
        self._best = Balance(self._plain, (math.inf, math.inf), -math.inf, math.inf, [])

    def run(self, draws: Draws) -> Balance:
        self._try(self._plain, np.zeros(len(self._lists.base)))
        bound = self._best.worth
        if self._best.reached:
            return self._best._replace(bound=bound)
        bonuses = self._plain.bonuses
        for draw in count():
            size, margin = _ATTEMPTS[draw % len(_ATTEMPTS)]
            start = Policy(bonuses, float(f"{size * self._spread:.0e}"), draw)
            offsets = start.offset * draws(draw)[self._lists.cells.of_row]
            self._effort += _ROWS_PER_DRAW
            found = self._attempt(start, offsets, margin)
            if draw == 0:
                bonuses = found
            bound = min(bound, self._dual(found))
            is_close = bound - self._best.worth <= _CLOSE_TO_BOUND * self._spread
            if self._in_band and (is_close or self._effort > _EFFORT_TO_IMPROVE):
                break
            if self._effort > _EFFORT_TO_REACH and draw > 0:
                break
        return self._best._replace(bound=bound, limits=self._band.limits)

    @cached_property
    def _band(self) -> Band:
        return Reach(self._lists).band(self._tolerance)

    @property
    def _in_band(self) -> bool:
        """Whether the best policy meets the target, or is as near as the limits allow."""
        widening = np.maximum(1 - self._band.low, self._band.high - 1) - self._tolerance
        allowed = np.where(widening > ROUNDING, widening + _CLOSE_TO_LIMIT, 0)
        return bool((self._best_excess <= allowed).all())

    def _attempt(self, start: Policy, offsets: Floats, margin: float) -> Floats:
        """The bonuses that minimise the dual under these offsets."""
        if start.draw < 2:
            for bonuses in self._from_sample(start, offsets, margin):
                start = start._replace(bonuses=bonuses)
                if self._in_band:
                    return bonuses
            if start.draw == 0 and start.bonuses.any():
                return start.bonuses
        return self._descend(
            lambda bonuses: self._try(start._replace(bonuses=bonuses), offsets), start, margin
        )

    def _from_sample(self, start: Policy, offsets: Floats, margin: float) -> Iterator[Floats]:
        """Solves on a sample of a large input, corrected each time by its error on the whole."""
        chances = _sampling_chances(self._lists)
        chosen = np.random.default_rng(start.draw).random(len(chances)) < chances
        if not 0 < self._lists.lengths[chosen].sum() < len(offsets) / 3:
            return
        sample = self._lists.subset(chosen)
        if not sample.attention.any():
            return
        sample = replace(sample, weights=sample.weights / chances[chosen])
        sample_offsets = offsets[chosen[self._lists.owners]]
        error = np.zeros(len(sample.shares))

        def estimate(bonuses: Floats) -> Floats:
            return sample.exposure(sample.order(sample.scores(bonuses, sample_offsets))) + error

        for correction in range(_CORRECTIONS):
            error += self._try(start, offsets) - estimate(start.bonuses)
            yield start.bonuses
            inside = min(margin * (1 + correction), 0.9)
            start = start._replace(bonuses=self._descend(estimate, start, inside))

    def _descend(
        self, exposure_at: Callable[[Floats], Floats], start: Policy, margin: float
    ) -> Floats:
        shares = self._lists.shares
        least = shares * (self._band.low + margin * self._tolerance)
        most = shares * (self._band.high - margin * self._tolerance)
        # With bonuses this far apart every order of the groups is possible, so more is of no use.
        largest = len(shares) * (float(np.ptp(self._lists.base)) + start.offset)
        digits = 4 - math.floor(math.log10(start.offset))

        def slope_at(point: Floats) -> Floats:
            exposure = exposure_at(point.round(digits))
            aim = np.select([point > 0, point < 0], [least, most], exposure.clip(least, most))
            return np.asarray(exposure - aim + np.sign(point) * (np.abs(point) > largest))

        relative = np.sqrt(shares.max() / np.maximum(shares, shares.max() / 100))
        return minimise(
            slope_at,
            start.bonuses,
            steps=max(start.offset, 0.05 * self._spread) * relative,
            precision=start.offset * 1e-3,
            most_calls=200 + 60 * len(shares),
        ).round(digits)

    def _try(self, policy: Policy, offsets: Floats) -> Floats:
        """The groups' exposure under a policy, which is kept if it is the best so far."""
        lists = self._lists
        order = lists.order(lists.scores(policy.bonuses, offsets))
        self._effort += len(order) + _ROWS_PER_CALL
        exposure = lists.exposure(order)
        excess = np.maximum(lists.gaps(exposure) - self._tolerance - ROUNDING, 0)
        miss = _coarse(excess.max()), _coarse(excess.sum())
        if miss <= self._best.miss:
            worth = lists.worth(order)
            if miss < self._best.miss or worth > self._best.worth:
                self._best = self._best._replace(policy=policy, miss=miss, worth=worth)
                self._best_excess = excess
        return exposure

    def _dual(self, bonuses: Floats) -> float:
        lists = self._lists
        order = lists.order(lists.scores(bonuses, 0))
        surplus = bonuses @ (lists.exposure(order) - lists.shares)
        return float(lists.worth(order) + surplus + self._tolerance * abs(bonuses) @ lists.shares)


def _coarse(excess: float) -> float:
    """Drops the digits that the order of a sum can change, so that equal misses compare equal."""
    return float(f"{excess:.6g}")


def _sampling_chances(lists: Lists) -> Floats:
    """Higher for the lists that get more attention, and for those that hold a rare group."""
    cells = lists.cells
    chances = _SAMPLE_ROWS * lists.weights / (lists.weights @ lists.lengths)
    seen = lists.weights[cells.lists] > 0
    holders = np.bincount(cells.groups[seen])
    np.maximum.at(chances, cells.lists[seen], _SAMPLE_LISTS_PER_GROUP / holders[cells.groups[seen]])
    return np.asarray(np.minimum(chances, 1))
