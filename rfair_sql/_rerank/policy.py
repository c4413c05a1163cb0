"""The two kinds of policy, each with one number per group. `policy.jinja` has them as SQL.

With several groupings, a review's bonuses add and its factors multiply.
Their sums are in the same order here and there, so that both round alike.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rfair_sql._rerank.lists import Floats, Lists

# Takes the number of a draw, and gives each of `Lists.cells` a number in [0, 1). Without those,
# many lists would flip at the same number.
Draws = Callable[[int], Floats]


class Bonuses(NamedTuple):
    """A row's score is its base, plus its group's bonus, plus `offset` times its cell's draw."""

    bonuses: Floats
    offset: float
    draw: int

    def scores(self, lists: Lists, draws: Floats | float) -> Floats:
        bonuses: Floats = self.bonuses[lists.group_of].sum(axis=0)
        return lists.base + bonuses[lists.groups] + self.offset * draws


class Stretch(NamedTuple):
    """Each group's positions are stretched by a factor, but by no more than `cap` places."""

    bonuses: Floats
    """A grouping's greatest stands for a factor of 1, and each other for e to its shortfall."""
    cap: int
    draw: int
    taper: int | None = None
    """No review moves more than half its way to this position, so that none piles up there."""

    def factors(self, lists: Lists) -> Floats:
        """Rounded, so that any file holds them exactly."""
        greatest = self.bonuses[lists.group_of].max(axis=1)[lists.grouping_of]
        return np.asarray(np.exp(greatest - self.bonuses).round(5))

    def scores(self, lists: Lists, draws: Floats | float) -> Floats:
        """In place, since each array is as long as all the reviews."""
        places = lists.positions - draws
        delays = (self.factors(lists)[lists.group_of].prod(axis=0) - 1)[lists.groups] * places
        np.minimum(delays, self.cap, out=delays)
        if self.taper is not None:
            room = self.taper - places
            room /= 2
            np.minimum(delays, room.clip(0, out=room), out=delays)
        delays += places
        return np.asarray(np.negative(delays, out=delays))


Policy = Bonuses | Stretch
