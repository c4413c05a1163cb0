"""Exact WRE in O(n log n), for many lists at once. Tests hold it equal to `_rfair_wre` in SQL."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfair_sql._db.udfs import vectorised
from rfair_sql._db.udfs.vectorised import Codes, Floats

# Numba takes a second to load, which only longer lists than this repay.
_LONGEST_FOR_NUMPY = 50
# Below this share of the terms that cancelled, a divisor has too few digits left.
_ACCURATE = 1e-5


def wre_of_lists(exposures: Any, utilities: Any, group_names: Any) -> Any:
    """Each row is one list, and gets a {group_name, wre} per group whose WRE is defined."""
    offsets, x, u, names = _flattened(exposures, utilities, group_names)
    groups, sizes = names.indices.to_numpy().astype(np.int64), np.diff(offsets)
    loops = _loops_for(sizes.max(initial=0))
    parts = loops.short_lists(offsets, x, u, groups, loops.LONGEST_PAIRED)
    for number in np.flatnonzero(sizes > loops.LONGEST_PAIRED):
        rows = slice(offsets[number], offsets[number + 1])
        for member, *sums in _long_list(loops, x[rows], u[rows], groups[rows]):
            parts[:, rows.start + member] = sums

    # A cell is one group in one list.
    group_count = len(names.dictionary)
    coded = pa.array(np.repeat(np.arange(len(sizes)), sizes) * group_count + groups)
    coded = coded.dictionary_encode()
    keys = coded.dictionary.to_numpy()
    numerators, divisors = (np.bincount(coded.indices, each) for each in parts)
    defined = np.flatnonzero(divisors > 0)
    lists, cell_groups = np.divmod(keys[defined], group_count)
    wre = np.clip(numerators[defined] / divisors[defined], -1, 1)
    cells = pa.StructArray.from_arrays(
        [names.dictionary.take(cell_groups), pa.array(wre)], ["group_name", "wre"]
    )
    first_cells = np.searchsorted(lists, np.arange(len(offsets)))
    return pa.ListArray.from_arrays(first_cells.astype(np.int32), cells)


def _loops_for(longest: int) -> ModuleType:
    is_compiled = longest > _LONGEST_FOR_NUMPY and find_spec("numba")
    return import_module(f"{__package__}.compiled") if is_compiled else vectorised


def _flattened(*columns: Any) -> tuple[Codes, Floats, Floats, Any]:
    """The lists' offsets, and the attention, utility and group of each review with a utility."""
    sizes, *other_sizes = (np.asarray(pc.list_value_length(column)) for column in columns)
    if not all(np.array_equal(sizes, other) for other in other_sizes):
        raise ValueError("rfair_wre_udf takes three lists of one length.")
    offsets = np.append(0, np.cumsum(sizes, dtype=np.int64))
    x, u, names = map(pc.list_flatten, columns)
    if u.null_count:
        scored = u.is_valid()
        offsets = np.append(0, np.cumsum(np.asarray(scored)))[offsets]
        x, u, names = (values.filter(scored) for values in (x, u, names))
    x, u, sizes = np.asarray(x).copy(), np.asarray(u).copy(), np.diff(offsets)
    if not (np.isfinite(x).all() and np.isfinite(u).all()):
        raise ValueError("rfair_wre_udf takes finite exposures and utilities.")
    if len(u):
        # A power of two changes no digit, and keeps products of huge utilities finite.
        largest = np.maximum.reduceat(np.abs(u), offsets[:-1][sizes > 0])
        u *= np.repeat(np.ldexp(1.0, -np.frexp(largest.clip(1e-300))[1]), sizes[sizes > 0])
    names = names.combine_chunks() if isinstance(names, pa.ChunkedArray) else names
    return offsets, x, u, names.fill_null("unknown").dictionary_encode()


def _long_list(
    loops: ModuleType, x: Floats, u: Floats, groups: Codes
) -> Iterator[tuple[int, float, float]]:
    """For each group, the row of one member, and its numerator and divisor.

    With `ahead` and `behind` the Σ |dx·du| of the inverted pairs in which the cell's review is the
    more and the less exposed, they are ahead − behind and Σ dx·du + 2·(ahead + behind).
    """
    order = np.argsort(-x)
    points, groups = x[order] + 1j * u[order], groups[order]
    x, u = points.real - np.median(x), points.imag - np.median(u)
    behind, ahead = _outranked(loops, x, u), _outranked(loops, -x[::-1], -u[::-1])[::-1]
    signed, absolute = _sums(x, u), _sums(np.abs(x), np.abs(u))
    by_group = np.argsort(groups, kind="stable")
    for own in np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1):
        own_x, own_u, group = x[own], u[own], groups[own[0]]
        numerator = (ahead[own] - behind[own]).sum()
        inverted = numerator + 2 * (behind[own] - _outranked(loops, own_x, own_u)).sum()
        own_sums = _sums(own_x, own_u)
        divisor = np.dot(own_sums * [1, -1, -1, 1], (signed - own_sums)[::-1]) + 2 * inverted
        magnitude = np.dot(_sums(np.abs(own_x), np.abs(own_u)), absolute[::-1])
        if divisor > _ACCURATE * magnitude:
            yield order[own[0]], numerator, divisor
        elif magnitude > 0 and len(own) < len(x):
            yield order[own[0]], *_by_distinct_points(loops, points[own], points[groups != group])


def _outranked(loops: ModuleType, x: Floats, u: Floats) -> Floats:
    distinct, levels = np.unique(u, return_inverse=True)
    return np.asarray(loops.outranked(x, u, levels, len(distinct)))


def _sums(x: Floats, u: Floats) -> Floats:
    """n, Σx, Σu and Σxu. Each meets its mirror image in Σ dx·du between two sets."""
    return np.array([len(x), x.sum(), u.sum(), (x * u).sum()])


def _by_distinct_points(loops: ModuleType, own: Any, rest: Any) -> tuple[float, float]:
    """The numerator and divisor without cancellation. A point is x + u·i."""
    others, copies = np.unique(rest, return_counts=True)
    against = others.real.copy(), others.imag.copy(), np.ones_like(copies), copies.astype(float)
    numerator, divisor = sum(
        (
            times * np.array(loops.against_each(point.real, point.imag, 0, *against))
            for point, times in zip(*np.unique(own, return_counts=True), strict=True)
        ),
        np.zeros(2),
    )
    return numerator, divisor
