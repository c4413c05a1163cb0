"""The lists to re-rank, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_BLOCK_ROWS = 2**16


def narrow(values: Integers) -> Integers:
    """The same numbers from 0 up, in half the memory if they fit."""
    return values.astype(_type_for(values.max(initial=0)), copy=False)


def _type_for(largest: int) -> type[np.signedinteger]:
    return np.int32 if largest < 2**30 else np.int64


class Cells(NamedTuple):
    """The pairs of a list and a group, or combination, that have rows, in that order."""

    lists: Integers
    groups: Integers
    sizes: Integers
    of_row: Integers


@dataclass(frozen=True)
class Lists:
    """Rows sorted by list and present position. A row's place is a slot that any row may take.

    Attributes:
        lengths: The number of rows in each list, which may be 0.
        weights: The attention that each list gets.
        attention: The attention of each row's slot within its list.
        groups: Each row's group, as a code from 0. With several groupings, its combination.
        positions: Each row's position.
        base: Each row's base score.
        shares: The share of all exposure at which each group's lift is 1.
        members: With several groupings, a row for each: the group of each combination. The
            groups of all groupings are numbered together.
        held: The groups whose lift has a target, if not all.
    """

    lengths: Integers
    weights: Floats
    attention: Floats
    groups: Integers
    positions: Integers
    base: Floats
    shares: Floats
    members: Integers | None = None
    held: Mask | None = None

    @cached_property
    def group_of(self) -> Integers:
        """`members`, also for one grouping."""
        return np.arange(len(self.shares))[None] if self.members is None else self.members

    @cached_property
    def grouping_of(self) -> Integers:
        """The grouping of each group."""
        found = np.zeros(len(self.shares), dtype=np.int64)
        found[self.group_of] = np.arange(len(self.group_of))[:, None]
        return found

    @cached_property
    def is_held(self) -> Mask:
        """A group that no order can show has no target either."""
        return (self.shares > 0) & (True if self.held is None else self.held)

    def by_group(self, groups: Integers, values: Floats | Integers | None = None) -> Floats:
        """Each group's sum of a value, or its count, over rows with these codes."""
        sums = np.bincount(groups, values, self.group_of.shape[1])
        every = np.tile(sums, len(self.group_of))
        return np.asarray(np.bincount(self.group_of.ravel(), every, len(self.shares)))

    def alone(self, grouping: int) -> "Lists":
        """The same rows under one of the groupings. The others' groups are empty."""
        if self.members is None:
            return self
        shares = np.where(self.grouping_of == grouping, self.shares, 0)
        groups = narrow(self.members[grouping])[self.groups]
        return replace(self, groups=groups, shares=shares, members=None)

    @cached_property
    def offsets(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @property
    def as_now(self) -> Integers:
        """The order that moves nothing."""
        return np.arange(len(self.groups), dtype=_type_for(len(self.groups)))

    @cached_property
    def owners(self) -> Integers:
        """The list of each row."""
        return np.repeat(narrow(np.arange(len(self.lengths))), self.lengths)

    @cached_property
    def sizes(self) -> Integers:
        """The number of rows in each group."""
        return self.by_group(self.groups).astype(np.int64)

    @cached_property
    def slot_shares(self) -> Floats:
        """Each slot's share of all exposure."""
        exposure: Floats = self.weights[self.owners] * self.attention
        exposure /= exposure.sum() or 1
        return exposure

    @cached_property
    def cells(self) -> Cells:
        count, found = self.group_of.shape[1], [np.empty(0, dtype=np.int64)]
        of_row = self.as_now
        for rows in self._blocks:
            keys = self.owners[rows] * np.int64(count) + self.groups[rows]
            distinct, within = np.unique(keys, return_inverse=True)
            of_row[rows] = sum(map(len, found)) + within
            found.append(distinct)
        return Cells(*np.divmod(np.concatenate(found), count), np.bincount(of_row), of_row)

    @cached_property
    def _blocks(self) -> list[slice]:
        """Runs of whole lists, which sort in little memory."""
        size = self.offsets[-1]
        starts = self.offsets[self.offsets.searchsorted(np.arange(0, size, _BLOCK_ROWS))]
        return [slice(*ends) for ends in pairwise(np.unique([*starts, size]))]

    def forget(self) -> None:
        """Frees the large arrays that can be made again."""
        for name in ("owners", "slot_shares", "cells"):
            vars(self).pop(name, None)

    def order(self, scores: Floats) -> Integers:
        """The row that takes each slot when lists are sorted by score, ties as at present."""
        order = self.as_now
        for rows in self._blocks:
            # Complex numbers sort by real part first: the result of lexsort, several times sooner.
            keys = np.empty(rows.stop - rows.start, dtype=np.complex128)
            keys.real, keys.imag = self.owners[rows], -scores[rows]
            order[rows] = rows.start + keys.argsort(kind="stable")
        return order

    def exposure(self, order: Integers) -> Floats:
        """Each group's share of all exposure under an order."""
        return self.by_group(self.groups[order], self.slot_shares)

    def gaps(self, exposure: Floats) -> Floats:
        """How far each group's lift is from 1. One without a target has no gap."""
        lifts = np.divide(exposure, self.shares, out=np.ones(len(exposure)), where=self.is_held)
        return np.asarray(np.abs(lifts - 1))

    def worth(self, order: Integers) -> float:
        """The mean base score, weighted by exposure."""
        return float(np.einsum("i,i", self.slot_shares, self.base[order]))

    def shifts(self, order: Integers) -> Integers:
        """How many places the row in each slot has moved, up or down."""
        return np.asarray(np.abs(self.positions[order] - self.positions))

    def in_last_tenth(self, order: Integers) -> Floats:
        """Each group's share of its own rows that stand in the last tenth of their list.

        A slot counts by the part of it that lies there, so a blind order gives 0.1 at any length.
        """
        parts = np.arange(1.0, len(order) + 1)
        parts -= self.offsets[self.owners]
        parts -= (0.9 * self.lengths)[self.owners]
        return self.means(order, parts.clip(0, 1, out=parts))

    def means(self, order: Integers, of_slots: Floats | Integers) -> Floats:
        """Each group's mean of a value of the slots that its rows take."""
        sums = self.by_group(self.groups[order], of_slots)
        return np.asarray(sums / np.maximum(self.sizes, 1))

    def in_order(self, item_order: Integers) -> "Lists":
        """The same lists, where list `item_order[i]` gets the attention that list i has now."""
        weights = self.weights[item_order.argsort()]
        return self if np.array_equal(weights, self.weights) else replace(self, weights=weights)

    def subset(self, chosen: Mask) -> "Lists":
        rows = chosen[self.owners]
        return replace(
            self,
            lengths=self.lengths[chosen],
            weights=self.weights[chosen],
            attention=self.attention[rows],
            groups=self.groups[rows],
            positions=self.positions[rows],
            base=self.base[rows] if len(self.base) else self.base,
        )
