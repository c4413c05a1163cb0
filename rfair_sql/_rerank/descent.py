"""Shor's r-algorithm, which minimises a convex function that has corners."""

from collections.abc import Callable

import numpy as np

from rfair_sql._rerank.lists import Floats

_DILATION = 3


def minimise(
    slope_at: Callable[[Floats], Floats],
    start: Floats,
    *,
    steps: Floats,
    precision: float,
    most_calls: int,
) -> Floats:
    """Follows subgradients, and shrinks space across each ridge so as not to zigzag over it.

    `steps` is the size of a first step along each axis. The search ends when it moves by less
    than `precision`.
    """
    point, space, stride = start, np.diag(steps), 1.0
    slope = slope_at(point)
    calls = 1
    while calls < most_calls and (steepness := np.linalg.norm(slope @ space)) > 0:
        direction = space @ (slope @ space) / steepness
        origin, previous_slope, first_call = point, slope, calls
        while calls < most_calls:
            point = point - stride * direction
            slope = slope_at(point)
            calls += 1
            if direction @ slope <= 0:
                break
            if calls - first_call >= 2:
                stride *= 1.5
        if calls - first_call == 1:
            stride *= 0.9
        ridge = (slope - previous_slope) @ space
        if np.abs(point - origin).max() < precision or not ridge.any():
            break
        ridge /= np.linalg.norm(ridge)
        space = space + (1 / _DILATION - 1) * np.outer(space @ ridge, ridge)
    return point
