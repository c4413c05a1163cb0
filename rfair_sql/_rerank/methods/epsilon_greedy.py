"""Epsilon-greedy re-ranking (Feng and Shah, 2022), over many lists at once."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rfair_sql._base.checks import require_fraction
from rfair_sql._base.randomness import random_state


def epsilon_greedy(
    offsets: ArrayLike, *, epsilon: float, seed: int | None = 0
) -> NDArray[np.int64]:
    """At each position in turn, with probability `epsilon`, swaps with a random later one.

    Rows come sorted by list and present position: list i is rows `offsets[i]` up to
    `offsets[i + 1]`. In the result, entry i is the row that moves to row i, within its own list.
    """
    require_fraction("epsilon", epsilon)
    random = random_state(seed)
    offsets = np.asarray(offsets, dtype=np.int64)
    ends = np.repeat(offsets[1:], np.diff(offsets))
    has_later = np.arange(len(ends)) < ends - 1
    rows = np.flatnonzero((random.random(len(ends)) < epsilon) & has_later)
    partners = random.integers(rows + 1, ends[rows])
    return after_swaps(len(ends), zip(rows.data, partners.data, strict=True))


def after_swaps(length: int, swaps: Iterable[tuple[int, int]]) -> NDArray[np.int64]:
    order = np.arange(length)
    cells = order.data  # A memoryview is indexed several times faster than an array.
    for row, partner in swaps:
        cells[row], cells[partner] = cells[partner], cells[row]
    return order
