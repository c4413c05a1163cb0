"""Balanced re-ranking that keeps the order: each group's positions are stretched by a factor.

A bonus on attention would bury a group. Attention is nearly flat past the first few places, so a
bonus that costs the top review five places sends the tenth to the end.
"""

from dataclasses import replace
from itertools import count

import numpy as np

from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.methods.balanced import descent, search
from rfair_sql._rerank.methods.balanced.search import Balance, Exposure, Search
from rfair_sql._rerank.policy import Draws, Stretch

# A group is buried when more than this share of its reviews stand in the last tenth of their lists.
BURIED = 0.2
FEWEST_TO_BURY = 20
# In twice the depth that readers see, a lift should stay within this factor of 1.
_DEEPER = 1.25
_DEEPEST_START = 20
_LARGEST_BONUS = 5.0
# How far inside the band to aim, as a part of the tolerance or, at first, of a fine one.
_MARGINS = (0.4, 0.7, 1.0)
_FINE = 0.01
_MOST_DRAWS = 40
# What to try, in turn, when an order is harmful further down: multiples of its cap, and tapers
# at multiples of the length of the list that the average review is in.
_OTHER_CAPS = (0.75, 0.5, 0.88, 0.62, 0.35, 0.25, 1.5, 2)
_TAPERS = (1, 1.15, 1.3, 1.6)
_EFFORT_TO_IMPROVE = 10_000_000


def stretch(
    lists: Lists, draws: Draws, *, tolerance: float, top_k: int | None, max_shift: int | None
) -> Balance:
    """The best policy found, with the smallest cap that will do. `lists.base` is the attention."""
    return _StretchSearch(lists, tolerance, draws, top_k).run(max_shift)


class _StretchSearch(Search[Stretch]):
    def __init__(self, lists: Lists, tolerance: float, draws: Draws, top_k: int | None) -> None:
        self._level = np.zeros(len(lists.shares))
        super().__init__(lists, tolerance, Stretch(self._level, 0, 0))
        self._draws, self._top_k = draws, top_k

    def run(self, max_shift: int | None) -> Balance:
        if self._best.reached:
            return self._best
        longest = int(self._lists.positions.max())
        widest = longest if max_shift is None else min(max_shift, longest)
        cap = min(2 * min(self._top_k or _DEEPEST_START, _DEEPEST_START), widest)
        while (is_capped := self._fit(cap)) and cap < widest:
            cap = min(2 * cap, widest)
        best = self._best._replace(limits=self._band.limits, is_capped=is_capped and cap < longest)
        return self._least_harmful(best, cap, widest) if best.reached else best

    def _fit(self, cap: int, taper: int | None = None) -> bool:
        """Tries draws until one hits. Returns whether it is the cap that keeps them from it."""
        bonuses, effort = self._level, self._effort
        for draw in count():
            draws = self._draws(draw)[self._lists.cells.of_row]
            margin = _MARGINS[draw % len(_MARGINS)] * min(1, _FINE * (1 + draw) / self._tolerance)
            found = self._attempt(Stretch(bonuses, cap, draw, taper), draws, margin)
            if self._in_band:
                break
            # A lift that steps over the tolerance turns the search back before it gets this far.
            is_spent = np.abs(found) >= _LARGEST_BONUS
            if (is_spent & (self._best_excess > self._widening) & (self._widening == 0)).any():
                return True
            bonuses = found
            if draw >= _MOST_DRAWS or (draw and self._effort - effort > search.EFFORT_TO_REACH):
                break
        return False

    def _least_harmful(self, best: Balance, cap: int, widest: int) -> Balance:
        harm, effort = self._harm(best), self._effort
        lengths = self._lists.lengths
        typical = lengths @ lengths / lengths.sum()
        shapes: list[tuple[int, int | None]] = [(cap, round(typical * each)) for each in _TAPERS]
        shapes += [(min(round(cap * each), widest), None) for each in _OTHER_CAPS]
        for shape in dict.fromkeys(shapes):
            if harm <= 1 or self._effort - effort > _EFFORT_TO_IMPROVE:
                break
            self._forget()
            self._fit(*shape)
            if self._best.reached and (found := self._harm(self._best)) < harm:
                best, harm = self._best, found
        return best

    def _harm(self, found: Balance) -> float:
        """The worst excess over what is acceptable further down. Up to 1, there is none."""
        lists, policy = self._lists, found.policy
        order = lists.order(policy.scores(lists, self._draws(policy.draw)[lists.cells.of_row]))
        excesses = [lists.in_last_tenth(order) / BURIED]
        if self._top_k:
            deeper = replace(lists, attention=lists.base * (lists.positions <= 2 * self._top_k))
            totals = np.bincount(lists.owners, deeper.slot_shares, len(lists.lengths))
            due = lists.by_group(lists.groups, (totals / lists.lengths.clip(1))[lists.owners])
            lifts = deeper.exposure(order)[due > 0] / due[due > 0]
            excess = np.zeros(len(lists.shares))
            excess[np.flatnonzero(due)] = np.abs(np.log(lifts.clip(1e-9))) / np.log(_DEEPER)
            excesses.append(excess)
        return float(np.max(excesses, where=lists.sizes >= FEWEST_TO_BURY, initial=0))

    def _descend(self, exposure_at: Exposure, start: Stretch, margin: float) -> Floats:
        return descent.by_signs(
            lambda point: self._surplus(exposure_at(point), point, margin),
            start.bonuses,
            step=0.1 if start.bonuses.any() else 0.3,
            largest=_LARGEST_BONUS,
            near=self._lists.shares * margin * self._tolerance * 0.9,
        )
