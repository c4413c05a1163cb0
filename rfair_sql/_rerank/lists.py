"""The lists to re-rank, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Cells(NamedTuple):
    """The pairs of a list and a group that have rows, in order of list and then group."""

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
        groups: Each row's group, as a code from 0.
        positions: Each row's position.
        base: Each row's base score.
        shares: The share of all exposure at which each group's lift is 1.
    """

    lengths: Integers
    weights: Floats
    attention: Floats
    groups: Integers
    positions: Integers
    base: Floats
    shares: Floats

    @cached_property
    def offsets(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def owners(self) -> Integers:
        """The list of each row."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def sizes(self) -> Integers:
        """The number of rows in each group."""
        return np.bincount(self.groups, minlength=len(self.shares))

    @cached_property
    def slot_shares(self) -> Floats:
        """Each slot's share of all exposure."""
        exposure = self.weights[self.owners] * self.attention
        return np.asarray(exposure / (exposure.sum() or 1))

    @cached_property
    def cells(self) -> Cells:
        count = len(self.shares)
        keys = self.owners * count + self.groups
        by_cell = keys.argsort(kind="stable")
        is_first = np.diff(keys[by_cell], prepend=-1) > 0
        of_row = np.empty_like(keys)
        of_row[by_cell] = np.cumsum(is_first) - 1
        return Cells(*np.divmod(keys[by_cell[is_first]], count), np.bincount(of_row), of_row)

    def order(self, scores: Floats) -> Integers:
        """The row that takes each slot when lists are sorted by score, ties as at present."""
        # Complex numbers sort by real part first: the result of lexsort, several times sooner.
        keys = np.empty(len(scores), dtype=np.complex128)
        keys.real, keys.imag = self.owners, -scores
        return keys.argsort(kind="stable")

    def exposure(self, order: Integers) -> Floats:
        """Each group's share of all exposure under an order."""
        return np.asarray(np.bincount(self.groups[order], self.slot_shares, len(self.shares)))

    def gaps(self, exposure: Floats) -> Floats:
        """How far each group's lift is from 1. A group that no order can show has no gap."""
        lifts = np.divide(exposure, self.shares, out=np.ones(len(exposure)), where=self.shares > 0)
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
        ends = np.arange(1, len(order) + 1) - self.offsets[self.owners]
        return self.means(order, (ends - 0.9 * self.lengths[self.owners]).clip(0, 1))

    def means(self, order: Integers, of_slots: Floats | Integers) -> Floats:
        """Each group's mean of a value of the slots that its rows take."""
        sums = np.bincount(self.groups[order], of_slots, len(self.shares))
        return np.asarray(sums / np.maximum(self.sizes, 1))

    def in_order(self, item_order: Integers) -> "Lists":
        """The same lists, where list `item_order[i]` gets the attention that list i has now."""
        return replace(self, weights=self.weights[item_order.argsort()])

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
