"""WRE's inner loops in NumPy. `compiled.py` has the same three, for Numba.

x is attention and u utility. dx and du are those of a review less those of one in another group.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.int64]

LONGEST_PAIRED = 250
"""Up to this length, visiting a list's pairs beats sorting it."""
_PAIRS_IN_CACHE = 1 << 15


def against_each(
    own_x: float, own_u: float, own_group: int, x: Floats, u: Floats, groups: Codes, copies: Floats
) -> tuple[float, float]:
    """One review's part of the numerator and the divisor, pair by pair. Nothing cancels."""
    numerator, divisor = _pair_sums(own_x - x, (own_u - u) * copies * (groups != own_group))
    return float(numerator), float(divisor)


def short_lists(offsets: Codes, x: Floats, u: Floats, groups: Codes, longest: int) -> Floats:
    """Those two parts for every review, or 0 in a list of more than `longest`."""
    parts, sizes = np.zeros((2, len(x))), np.diff(offsets)
    for size in np.unique(sizes[(sizes > 1) & (sizes <= longest)]):
        lists = offsets[:-1][sizes == size, None] + np.arange(size)
        step = max(1, _PAIRS_IN_CACHE // size**2)
        for rows in np.split(lists, range(step, len(lists), step)):
            own, other = rows[:, :, None], rows[:, None, :]
            du = (u[own] - u[other]) * (groups[own] != groups[other])
            parts[:, rows] = _pair_sums(x[own] - x[other], du)
    return parts


def _pair_sums(dx: Floats, du: Floats) -> tuple[Floats, Floats]:
    products = dx * du
    return np.copysign(np.minimum(products, 0), dx).sum(-1), np.abs(products).sum(-1)


def outranked(x: Floats, u: Floats, levels: Codes, level_count: int) -> Floats:
    """For reviews in order of falling x: each one's Σ |dx·du| over earlier, less useful ones.

    Two levels first differ at exactly one bit. So each pair is met once: among the reviews that
    share the higher bits, between one that lacks the bit and one that has it.
    """
    terms, sums = np.stack([np.ones_like(x), x, u, x * u]), np.zeros((4, len(x)))
    for bit in range((level_count - 1).bit_length()):
        order = np.argsort(levels >> bit + 1, kind="stable")
        blocks, has_bit = levels[order] >> bit + 1, (levels[order] >> bit & 1).astype(bool)
        so_far = np.zeros((4, len(x) + 1))
        np.cumsum(terms[:, order] * ~has_bit, axis=1, out=so_far[:, 1:])
        rows = np.flatnonzero(has_bit)
        sums[:, order[rows]] += so_far[:, rows] - so_far[:, np.searchsorted(blocks, blocks[rows])]
    count, sum_x, sum_u, sum_xu = sums
    return np.asarray(u * (sum_x - count * x) + x * sum_u - sum_xu)
