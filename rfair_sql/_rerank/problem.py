"""What a method is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.words import label_of
from rfair_sql._rerank.lists import Floats, Integers, Lists


@dataclass(frozen=True, kw_only=True)
class Options:
    """`MethodOptions`, each with its value."""

    method: str
    tolerance: float
    keep: str
    max_item_shift: int
    seed: int
    protected: object
    min_share: float | None
    alpha: float
    target: Mapping[Any, float] | None
    epsilon: float


@dataclass(frozen=True)
class Outcome:
    """`order` is the row that takes each slot, and `item_order` the list that takes each place."""

    order: Integers
    item_order: Integers
    aim: str
    obstacles: list[str] = field(default_factory=list)
    bonuses: dict[str, float] = field(default_factory=dict)
    order_by: str | None = None
    optimality_gap: float | None = None


class Cost(NamedTuple):
    moved: int
    mean_shift: float
    max_shift: int
    utility_kept: float | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The arrays of reviews are in the order of `lists`, whose base score is set if it is used."""

    lists: Lists
    base_sql: str
    positions: Integers
    utility: Floats
    """NaN where it is NULL."""
    group_by: str
    is_fractional: bool
    """Whether the column `group_by` holds numbers such as 5.0, whose label is 5."""
    group_names: list[str]
    item_names: Sequence[str]
    item_positions: Integers
    top_k: int | None
    draws: Callable[[str], Floats]
    """Takes a salt, and gives the hash of each of `lists.cells`."""

    @property
    def same_items(self) -> Integers:
        return np.arange(len(self.lists.lengths))

    def code(self, group: object, *, option: str) -> int:
        name = label_of(group)
        if name not in self.group_names:
            raise RFairError(
                f"{option} names the group '{name}', but no review to re-rank is in it. "
                + suggest(name, self.group_names)
            )
        return self.group_names.index(name)

    def cost(self, outcome: Outcome) -> Cost:
        shifts = np.abs(self.positions[outcome.order] - self.positions)
        moved = self.lists.in_order(outcome.item_order)
        before = _utility_seen(self.lists, self.utility)
        after = _utility_seen(moved, self.utility[outcome.order])
        kept = after / before if before > 0 and after >= 0 else None
        return Cost(int(np.count_nonzero(shifts)), float(shifts.mean()), int(shifts.max()), kept)


def _utility_seen(lists: Lists, utility: Floats) -> float:
    """As `utility_seen` in SQL, in which a NULL utility counts as 0."""
    return float(lists.slot_shares @ np.nan_to_num(utility))
