"""The loops of `vectorised.py` for Numba, which compiles them once and keeps them on disk."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from rfair_sql._db.udfs.vectorised import Codes, Floats

LONGEST_PAIRED = 1500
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
    numerator = divisor = 0.0
    for other in range(len(x)):
        dx = own_x - x[other]
        product = dx * (own_u - u[other]) * (copies[other] if groups[other] != own_group else 0.0)
        numerator += math.copysign(product if product < 0 else 0.0, dx)
        divisor += abs(product)
    return numerator, divisor


@_compiled
def short_lists(offsets: Codes, x: Floats, u: Floats, groups: Codes, longest: int) -> Floats:
    parts, once = np.zeros((2, len(x))), np.ones(longest)
    for number in range(len(offsets) - 1):
        start, end = offsets[number], offsets[number + 1]
        if end - start <= longest:
            list_x, list_u, list_groups = x[start:end], u[start:end], groups[start:end]
            for own in range(start, end):
                parts[0, own], parts[1, own] = against_each(
                    x[own], u[own], groups[own], list_x, list_u, list_groups, once
                )
    return parts


@_compiled
def outranked(x: Floats, u: Floats, levels: Codes, level_count: int) -> Floats:
    """A Fenwick tree over the levels holds the count, Σx, Σu and Σxu of those seen so far."""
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
