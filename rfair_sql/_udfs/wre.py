"""Exact WRE in O(n log n), for many lists at once. Tests hold it equal to `_rfair_wre` in SQL.

A cell is one group in one list. With dx and du a cell's review less one outside the cell:

    ahead   = Σ |dx·du| where the cell's review is the more exposed and the less useful
    behind  = Σ |dx·du| where it is the less exposed and the more useful
    wre     = (ahead − behind) / (Σ dx·du + 2·(ahead + behind))
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

# Reviews per step: enough to outweigh Python's overhead, few enough to stay in the CPU's cache.
_BATCH = 1 << 16
# Below this share of the terms that cancelled, a divisor has too few digits left.
_ACCURATE = 1e-5


def wre_of_lists(exposures: Any, utilities: Any, group_names: Any) -> Any:
    """The UDF. Each row is one list, and gets a {group_name, wre} per group with a defined WRE."""
    columns = [
        column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        for column in (exposures, utilities, group_names)
    ]
    sizes, *other_sizes = (pc.list_value_length(column).to_numpy() for column in columns)
    if not all(np.array_equal(sizes, other) for other in other_sizes):
        raise ValueError("rfair_wre_udf takes three lists of one length.")
    x, u = (column.flatten().to_numpy(zero_copy_only=False) for column in columns[:2])
    names = columns[2].flatten().fill_null("unknown").dictionary_encode()
    groups = names.indices.to_numpy()
    lists = np.repeat(np.arange(len(sizes)), sizes)
    if not (scored := ~np.isnan(u)).all():
        lists, groups, x, u = lists[scored], groups[scored], x[scored], u[scored]

    edges = np.unique(np.append(np.searchsorted(lists, lists[::_BATCH]), len(lists)))
    parts = [_cells(lists[part], groups[part], x[part], u[part]) for part in _slices(edges)]
    empty = (np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    cell_lists, cell_groups, wre = map(np.concatenate, zip(empty, *parts, strict=True))
    order = np.argsort(cell_lists, kind="stable")
    cells = pa.StructArray.from_arrays(
        [names.dictionary.take(cell_groups[order]), pa.array(wre[order])], ["group_name", "wre"]
    )
    offsets = np.searchsorted(cell_lists[order], np.arange(len(sizes) + 1))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), cells)


def _slices(edges: Indices) -> list[slice]:
    return list(map(slice, edges[:-1], edges[1:]))


def _cells(
    lists: Indices, groups: Indices, x: Floats, u: Floats
) -> tuple[Indices, Indices, Floats]:
    """The list, group and WRE of each cell where it is defined."""
    if ((x[1:] > x[:-1]) & (lists[1:] == lists[:-1])).any():
        # Complex numbers sort by real, then imaginary part, and fast when they are nearly in order.
        order = np.argsort(lists - 1j * x, kind="stable")
        groups, x, u = groups[order], x[order], u[order]
    starts = _run_starts(lists)
    sizes = np.diff(starts, append=len(x))
    levels = np.searchsorted(np.unique(u), u).astype(np.int32)
    # A power of two changes no digit, and keeps products of huge utilities finite.
    u = np.ldexp(u, -np.repeat(np.frexp(np.maximum.reduceat(np.abs(u), starts))[1], sizes))
    centred_x, centred_u = (v - np.repeat(_typical(v, starts, sizes), sizes) for v in (x, u))
    ahead, behind = _inversions(sizes, levels, centred_x, centred_u, both_sides=True)

    by_cell = np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable")
    list_numbers = np.repeat(np.arange(len(starts)), sizes)[by_cell]
    cell_starts = _run_starts(groups[by_cell].astype(np.intp) * len(starts) + list_numbers)
    cell_sizes = np.diff(cell_starts, append=len(x))
    cell_lists, cell_groups = list_numbers[cell_starts], groups[by_cell[cell_starts]]
    cell_x, cell_u = centred_x[by_cell], centred_u[by_cell]
    _, within = _inversions(cell_sizes, levels[by_cell], cell_x, cell_u, both_sides=False)

    def per_cell(values: Floats) -> Floats:
        return np.add.reduceat(values, cell_starts)

    def with_list(x_: Floats, u_: Floats) -> tuple[Floats, Floats, Floats]:
        """The positive and negative part of Σ dx·du against the whole list, and its sum within."""
        n, (sx, su, sxu) = cell_sizes, map(per_cell, (x_, u_, x_ * u_))
        all_n, all_x, all_u, all_xu = (
            np.bincount(cell_lists, sums)[cell_lists] for sums in (n, sx, su, sxu)
        )
        return n * all_xu + sxu * all_n, sx * all_u + su * all_x, 2 * (n * sxu - sx * su)

    added, taken, signed_within = with_list(cell_x, cell_u)
    magnitude = sum(with_list(np.abs(cell_x), np.abs(cell_u))[:2])
    numerator = per_cell((ahead - behind)[by_cell])
    divisor = (
        added - taken - signed_within + 2 * (numerator + 2 * per_cell(behind[by_cell] - within))
    )

    mixed = cell_sizes < sizes[cell_lists]
    for cell in np.flatnonzero(mixed & (magnitude > 0) & (divisor <= _ACCURATE * magnitude)):
        rows = slice(starts[cell_lists[cell]], starts[cell_lists[cell]] + sizes[cell_lists[cell]])
        own = groups[rows] == cell_groups[cell]
        numerator[cell], divisor[cell] = _visit_pairs(x[rows] + 1j * u[rows], own)
    defined = mixed & (magnitude > 0) & (divisor > 0)
    wre = np.clip(numerator[defined] / divisor[defined], -1, 1)
    return lists[starts[cell_lists[defined]]], cell_groups[defined], wre


def _run_starts(keys: Indices) -> Indices:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))


def _typical(values: Floats, starts: Indices, sizes: Indices) -> Floats:
    """The median of three values spread over each list: a centre that one outlier cannot move."""
    a, b, c = (values[starts + sizes * quarter // 4] for quarter in (1, 2, 3))
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _inversions(
    sizes: Indices, levels: NDArray[np.int32], x: Floats, u: Floats, *, both_sides: bool
) -> tuple[Floats, Floats]:
    """Each review's `ahead` and `behind` within its run. Runs are in order of falling x.

    As in quicksort, a pass splits every run in a less and a more useful half, both still in order.
    The pairs across the split come from running sums, and those within a half wait for later passes.
    """
    ahead, behind = np.zeros(len(x)), np.zeros(len(x))
    rows = np.arange(len(x))
    starts = np.cumsum(sizes) - sizes
    pivots = np.minimum.reduceat(
        levels, starts
    )  # Most reviews have no votes: split them off first.
    for number in range(1, 2 * len(x)):
        is_better = levels > np.repeat(pivots, sizes)
        worse, better = np.flatnonzero(~is_better), np.flatnonzero(is_better)
        worse_starts = np.searchsorted(worse, starts)
        worse_half = _Half(x[worse], u[worse], worse_starts)
        better_half = _Half(x[better], u[better], starts - worse_starts)
        worse_rows, better_rows = rows[worse], rows[better]
        behind[better_rows] += worse_half.against(better_half, better, earlier=True)
        if both_sides:
            ahead[worse_rows] += better_half.against(worse_half, worse, earlier=False)

        sizes = np.concatenate([worse_half.sizes, better_half.sizes])
        places = np.concatenate([worse, better])
        if number == 1:
            sizes, places = better_half.sizes, better
        sizes, places, pivots = _unfinished(sizes[sizes > 0], places, levels, by_mean=number % 2)
        if not len(sizes):
            break
        starts = np.cumsum(sizes) - sizes
        rows, levels, x, u = rows[places], levels[places], x[places], u[places]
    return ahead, behind


def _unfinished(
    sizes: Indices, places: Indices, levels: NDArray[np.int32], *, by_mean: int
) -> tuple[Indices, Indices, NDArray[np.int32]]:
    """The runs that still hold several levels, and where to split each.

    The mean suits skewed votes. Taking turns with the middle of the range bounds the passes.
    """
    starts, levels = np.cumsum(sizes) - sizes, levels[places]
    lowest, highest = np.minimum.reduceat(levels, starts), np.maximum.reduceat(levels, starts)
    if by_mean:
        pivots = np.add.reduceat(levels, starts, dtype=np.int64) // sizes
    else:
        pivots = lowest + (highest - lowest) // 2
    varied = lowest < highest
    return sizes[varied], places[np.repeat(varied, sizes)], pivots[varied].astype(np.int32)


class _Half:
    """One side of the split of every run."""

    def __init__(self, x: Floats, u: Floats, starts: Indices) -> None:
        self.x, self.u, self.starts = x, u, starts
        self.sizes = np.diff(starts, append=len(x))

    def against(self, other: "_Half", places: Indices, *, earlier: bool) -> Floats:
        """For each of `other`, at `places`: −Σ dx·du over this half's earlier or later reviews."""
        # Each run gets a slot in front that cancels the run before it. So the running sum stays
        # small, and a long list costs the next one no digits.
        runs = np.arange(len(self.starts))
        slots = self.starts + runs
        own = np.arange(len(self.x)) + np.repeat(runs + 1, self.sizes)
        reached = places - np.arange(len(places)) + np.repeat(runs, other.sizes)
        ends = slots if earlier else slots + self.sizes

        def summed(values: Floats) -> Floats:
            spaced = np.zeros(len(values) + len(runs))
            spaced[own] = values
            spaced[slots[1:]] = -np.add.reduceat(spaced, slots)[:-1]
            running = np.cumsum(spaced, out=spaced)
            return running[reached] - np.repeat(running[ends], other.sizes)

        count = reached - np.repeat(ends, other.sizes)
        total = other.u * (summed(self.x) - count * other.x)
        total += other.x * summed(self.u) - summed(self.x * self.u)
        return total if earlier else -total


def _visit_pairs(
    points: NDArray[np.complexfloating], own: NDArray[np.bool_]
) -> tuple[float, float]:
    """Numerator and divisor as sums without cancellation, over the distinct points x + u·i."""
    sides = [np.unique(points[side], return_counts=True) for side in (own, ~own)]
    flipped = len(sides[0][0]) > len(sides[1][0])
    (few, few_copies), (many, many_copies) = reversed(sides) if flipped else sides
    numerator = divisor = 0.0
    for point, copies in zip(few, few_copies, strict=True):
        dx, du = point.real - many.real, point.imag - many.imag
        terms = copies * many_copies * dx * np.abs(du)
        numerator += terms[np.sign(dx) != np.sign(du)].sum()
        divisor += np.abs(terms).sum()
    return -numerator if flipped else numerator, divisor
