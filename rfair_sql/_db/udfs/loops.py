"""WRE's inner loops. Numba compiles them on first use, and keeps the result on disk.

A cell is one group in one list. x is attention and u utility, and dx and du are those of a cell's
review less those of a review outside the cell.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function, **options: Any) -> _Function:
    try:
        return cast(_Function, njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:  # No folder can hold the cache, as in a read-only install.
        return cast(_Function, njit(nogil=True, **options)(function))


@partial(_compiled, fastmath={"reassoc"})
def against_each(
    own_x: float, own_u: float, own_group: int, x: Floats, u: Floats, groups: Codes, copies: Floats
) -> tuple[float, float]:
    """One review's part of the numerator and the divisor, pair by pair. Nothing cancels."""
    numerator = divisor = 0.0
    for other in range(len(x)):
        dx = own_x - x[other]
        product = dx * (own_u - u[other]) * (copies[other] if groups[other] != own_group else 0.0)
        numerator += math.copysign(product if product < 0 else 0.0, dx)
        divisor += abs(product)
    return numerator, divisor


@_compiled
def short_lists(
    offsets: Codes, x: Floats, u: Floats, groups: Codes, group_count: int, longest: int
) -> tuple[Codes, Codes, Floats, Floats]:
    """The list, group, numerator and divisor of every cell in the lists of up to `longest`."""
    most = min(len(x), (len(offsets) - 1) * group_count)
    cell_lists, cell_groups = np.empty(most, np.int64), np.empty(most, np.int64)
    numerators, divisors = np.zeros(most), np.zeros(most)
    cell_of, once = np.full(group_count, -1), np.ones(longest)
    cells = 0
    for number in range(len(offsets) - 1):
        start, end, first_cell = offsets[number], offsets[number + 1], cells
        if end - start > longest:
            continue
        list_x, list_u, list_groups = x[start:end], u[start:end], groups[start:end]
        for own in range(start, end):
            group = groups[own]
            if cell_of[group] < first_cell:
                cell_of[group], cell_lists[cells], cell_groups[cells] = cells, number, group
                cells += 1
            parts = against_each(x[own], u[own], group, list_x, list_u, list_groups, once)
            numerators[cell_of[group]] += parts[0]
            divisors[cell_of[group]] += parts[1]
    return cell_lists[:cells], cell_groups[:cells], numerators[:cells], divisors[:cells]


@_compiled
def outranked(x: Floats, u: Floats, levels: Codes, level_count: int) -> Floats:
    """For reviews in order of falling x: each one's Σ |dx·du| over earlier, less useful ones.

    A Fenwick tree over the levels of utility holds the count, Σx, Σu and Σxu of those seen so far.
    """
    tree, sums = np.zeros((level_count + 1, 4)), np.empty(len(x))
    for own in range(len(x)):
        count = sum_x = sum_u = sum_xu = 0.0
        node = levels[own]
        while node > 0:
            count += tree[node, 0]
            sum_x += tree[node, 1]
            sum_u += tree[node, 2]
            sum_xu += tree[node, 3]
            node -= node & -node
        sums[own] = u[own] * (sum_x - count * x[own]) + x[own] * sum_u - sum_xu
        node = levels[own] + 1
        while node <= level_count:
            tree[node, 0] += 1
            tree[node, 1] += x[own]
            tree[node, 2] += u[own]
            tree[node, 3] += x[own] * u[own]
            node += node & -node
    return sums
