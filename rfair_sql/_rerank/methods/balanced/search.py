"""What the searches for a balanced policy share: they try policies, and keep the best."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.methods.balanced.reach import ROUNDING, Band, Limit, band
from rfair_sql._rerank.policy import Bonuses, Policy, Stretch

_Policy = TypeVar("_Policy", Bonuses, Stretch)
Exposure = Callable[[Floats], Floats]
"""Takes the bonuses, and gives each group's share of all exposure."""

# Effort is counted in rows sorted, never in seconds, so that results repeat on any machine.
ROWS_PER_DRAW = 100_000
EFFORT_TO_REACH = 60_000_000
_ROWS_PER_CALL = 1_000
_SAMPLE_ROWS = 60_000
# On fewer, a group's lift is too coarse to steer by.
_SAMPLE_ROWS_PER_GROUP = 2_000
_SAMPLE_LISTS_PER_GROUP = 50
_CORRECTIONS = 8
_CLOSE_TO_LIMIT = 1e-3


class Balance(NamedTuple):
    """`miss` is how far the lifts are outside the tolerance: at worst, and in total."""

    policy: Policy
    miss: tuple[float, float]
    worth: float
    limits: list[Limit]
    bound: float = math.inf
    """No order within the tolerance is worth more."""
    is_capped: bool = False
    """Whether it is the limit on moves that keeps the target out of reach."""

    @property
    def reached(self) -> bool:
        return self.miss[0] == 0


class Search(ABC, Generic[_Policy]):
    def __init__(self, lists: Lists, tolerance: float, plain: _Policy) -> None:
        self._lists, self._tolerance = lists, tolerance
        self._effort = 0
        self._forget()
        self._try(plain, 0.0)

    @abstractmethod
    def _descend(self, exposure_at: Exposure, start: _Policy, margin: float) -> Floats:
        """The bonuses at which the lifts come `margin` of the tolerance inside the band."""

    def _forget(self) -> None:
        self._best_excess = np.full(len(self._lists.shares), math.inf)
        self._best = Balance(Stretch(np.zeros(1), 0, 0), (math.inf, math.inf), -math.inf, [])

    @cached_property
    def _band(self) -> Band:
        return band(self._lists, self._tolerance)

    @cached_property
    def _widening(self) -> Floats:
        """By how much each group must miss the target, whatever the order."""
        widening = np.maximum(1 - self._band.low, self._band.high - 1) - self._tolerance
        return np.where(widening > ROUNDING, widening + _CLOSE_TO_LIMIT, 0)

    @property
    def _in_band(self) -> bool:
        """Whether the best policy meets the target, or is as near as the limits allow."""
        return bool((self._best_excess <= self._widening).all())

    def _attempt(self, start: _Policy, draws: Floats, margin: float) -> Floats:
        """The bonuses that a descent ends at, under the draw of each row."""
        self._effort += ROWS_PER_DRAW
        is_sampled = False
        for bonuses in self._from_sample(start, draws, margin):
            start, is_sampled = start._replace(bonuses=bonuses), True
            if self._in_band:
                break
        if is_sampled and (self._in_band or start.draw == 0):
            return start.bonuses
        return self._descend(
            lambda bonuses: self._try(start._replace(bonuses=bonuses), draws), start, margin
        )

    def _from_sample(self, start: _Policy, draws: Floats, margin: float) -> Iterator[Floats]:
        """Solves on a sample of a large input, corrected each time by its error on the whole."""
        chances = _sampling_chances(self._lists)
        chosen = np.random.default_rng(start.draw).random(len(chances)) < chances
        if start.draw > 1 or not 0 < self._lists.lengths[chosen].sum() < len(draws) / 3:
            return
        sample = self._lists.subset(chosen)
        if not sample.attention.any():
            return
        sample = replace(sample, weights=sample.weights / chances[chosen])
        sample_draws = draws[chosen[self._lists.owners]]
        error = np.zeros(len(sample.shares))

        def estimate(bonuses: Floats) -> Floats:
            scores = start._replace(bonuses=bonuses).scores(sample, sample_draws)
            return sample.exposure(sample.order(scores)) + error

        for correction in range(_CORRECTIONS):
            error += self._try(start, draws) - estimate(start.bonuses)
            yield start.bonuses
            inside = min(margin * (1 + correction), 0.9)
            start = start._replace(bonuses=self._descend(estimate, start, inside))

    def _surplus(self, exposure: Floats, bonuses: Floats, margin: float) -> Floats:
        """Exposure beyond the aim: the near edge of the band for a group with a bonus, else any."""
        least = self._lists.shares * (self._band.low + margin * self._tolerance)
        most = self._lists.shares * (self._band.high - margin * self._tolerance)
        aim = np.select([bonuses > 0, bonuses < 0], [least, most], exposure.clip(least, most))
        return np.asarray(exposure - aim)

    def _try(self, policy: _Policy, draws: Floats | float) -> Floats:
        """The groups' exposure under a policy, which is kept if it is the best so far."""
        lists = self._lists
        order = lists.order(policy.scores(lists, draws))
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


def _coarse(excess: float) -> float:
    """Drops the digits that the order of a sum can change, so that equal misses compare equal."""
    return float(f"{excess:.6g}")


def _sampling_chances(lists: Lists) -> Floats:
    """Higher for the lists that get more attention, and for those that hold a rare group."""
    cells = lists.cells
    rows = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_GROUP * len(lists.shares))
    chances = rows * lists.weights / (lists.weights @ lists.lengths)
    seen = lists.weights[cells.lists] > 0
    holders = np.bincount(cells.groups[seen])
    np.maximum.at(chances, cells.lists[seen], _SAMPLE_LISTS_PER_GROUP / holders[cells.groups[seen]])
    return np.asarray(np.minimum(chances, 1))
