"""What a method is given, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.words import label_of, quoted
from rfair_sql._rerank.lists import Floats, Integers, Lists, Mask


@dataclass(frozen=True, kw_only=True)
class Options:
    """`MethodOptions`, each with its value."""

    method: str
    tolerance: float
    keep: str
    max_item_shift: int
    max_review_shift: int | None
    seed: int
    force: bool
    dialect: str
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
    policy: list[dict[str, Any]] = field(default_factory=list)
    """The rows of the policy's table."""
    optimality_gap: Callable[[], float | None] = lambda: None


class Slice(NamedTuple):
    """The lists that one policy is fitted to, and which of all rows and cells they hold."""

    name: str | None
    lists: Lists
    rows: Mask | slice
    cells: Mask | slice


class Cost(NamedTuple):
    moved: int
    mean_shift: float
    max_shift: int
    utility_kept: float | None


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The arrays of reviews are in the order of `lists`, whose base score is set if it is used."""

    lists: Lists
    list_slices: Integers
    """The slice of each list, as an index of `shares`."""
    shares: dict[str | None, Floats]
    """For each slice, the share of its exposure at which each group's lift is 1."""
    unfair: dict[str | None, Mask]
    """For each slice, the groups that are large enough, in a grouping that has a disparity."""
    lifts: Floats
    """Each group's, over all slices."""
    utility: Floats
    """NaN where it is NULL."""
    group_by: list[str]
    """The grouping of each of `group_names`."""
    group_names: list[str]
    item_names: Sequence[str]
    item_positions: Integers
    can_move_items: bool
    top_k: int | None
    """The depth of the lifts."""
    given_top_k: int | None
    """Only this one cuts FA*IR and DetConstSort, as in their papers."""
    draws: Callable[[str], Floats]
    """Takes a salt, and gives the hash of each of `lists.cells`."""

    @cached_property
    def codes(self) -> dict[tuple[str, str], int]:
        groups = zip(self.group_by, self.group_names, strict=True)
        return {group: code for code, group in enumerate(groups)}

    @property
    def same_items(self) -> Integers:
        return np.arange(len(self.lists.lengths))

    def slices(self, item_order: Integers | None = None) -> Iterator[Slice]:
        """Without `slice_by`, there is one, whose name is None. Only then do items move."""
        lists = self.lists if item_order is None else self.lists.in_order(item_order)
        if None in self.shares:
            yield Slice(None, lists, slice(None), slice(None))
            return
        for index, (name, shares) in enumerate(self.shares.items()):
            chosen = self.list_slices == index
            part = replace(lists.subset(chosen), shares=shares)
            yield Slice(name, part, chosen[self.lists.owners], chosen[self.lists.cells.lists])

    def orders(self, outcome: Outcome) -> Iterator[tuple[Slice, Integers]]:
        """Each slice with the new order of its own rows."""
        moves = outcome.order - self.lists.as_now
        for part in self.slices(outcome.item_order):
            yield part, moves[part.rows] + part.lists.as_now

    def named(self, code: int) -> str:
        """A group in words, after its grouping if there are several."""
        grouping = f"{self.group_by[code]} " * (len(set(self.group_by)) > 1)
        return grouping + quoted(self.group_names[code])

    def to_balance(self, part: Slice, options: Options) -> Lists:
        """The slice's lists, in which only a gap beyond chance has a target, unless forced."""
        return part.lists if options.force else replace(part.lists, held=self.unfair[part.name])

    def code(self, group: object, *, option: str) -> int:
        name = label_of(group)
        if name not in self.group_names:
            raise RFairError(
                f"{option} names the group '{name}', but no review to re-rank is in it. "
                + suggest(name, self.group_names)
            )
        return self.group_names.index(name)

    def cost(self, outcome: Outcome) -> Cost:
        shifts = self.lists.shifts(outcome.order)
        moved = self.lists.in_order(outcome.item_order)
        before = _utility_seen(self.lists, self.utility)
        after = _utility_seen(moved, self.utility[outcome.order])
        kept = after / before if before > 0 and after >= 0 else None
        return Cost(int(np.count_nonzero(shifts)), float(shifts.mean()), int(shifts.max()), kept)


def _utility_seen(lists: Lists, utility: Floats) -> float:
    """As `utility_seen` in SQL, in which a NULL utility counts as 0."""
    return float(lists.slot_shares @ np.nan_to_num(utility))
