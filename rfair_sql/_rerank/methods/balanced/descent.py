"""Two ways down a slope that has corners."""

from collections.abc import Callable

import numpy as np

from rfair_sql._rerank.lists import Floats

_DILATION = 3
_MOST_ROUNDS = 70


def minimise(
    slope_at: Callable[[Floats], Floats],
    start: Floats,
    *,
    steps: Floats,
    precision: float,
    most_calls: int,
) -> Floats:
    """Shor's r-algorithm. It shrinks space across each ridge, so as not to zigzag over it.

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


def by_signs(
    slope_at: Callable[[Floats], Floats],
    start: Floats,
    *,
    step: float,
    largest: float,
    near: Floats,
) -> Floats:
    """Moves along every axis at once, so the number of calls does not grow with that of the axes.

    An axis's step grows while its slope keeps its sign, and halves when that turns. It stops at 0
    on its way across, and goes no further than `largest`. The search ends when every slope is
    within `near` of 0, or can be followed no further.
    """
    point, steps, previous = start, np.full(len(start), step), np.zeros(len(start))
    for _ in range(_MOST_ROUNDS):
        slope = slope_at(point)
        signs = np.sign(slope)
        is_stuck = (signs * point <= -largest) | (steps < step * 1e-4)
        if (is_stuck | (np.abs(slope) <= near)).all():
            break
        steps *= np.select([is_stuck, signs * previous > 0, signs * previous < 0], [1, 1.3, 0.5], 1)
        moved = (point - signs * steps).clip(-largest, largest)
        point, previous = np.where(moved * point < 0, 0, moved), signs
    return point
