"""RankTune (Cachel and Rundensteiner, 2024): rankings whose fairness one number, phi, sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfair_sql._base.errors import RFairError, require_choice, suggest

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

_LEAST_PHI = 1e-100  # Orders like 0, and can be divided by.


def exact_sizes(shares: Sequence[float], total: int) -> Integers:
    """Whole sizes that sum to `total`: what rounding down leaves goes to the largest remainders."""
    quotas = np.asarray(shares) / sum(shares) * total
    sizes: Integers = quotas.astype(np.int64)
    sizes[np.argsort(sizes - quotas, kind="stable")[: total - sizes.sum()]] += 1
    return sizes


def favoured_index(groups: Sequence[Any], sizes: Integers, favoured: object) -> int:
    """The place of the favoured group among `groups`. By default it is the smallest."""
    if favoured is None:
        return int(np.where(sizes > 0, sizes, np.inf).argmin())
    names = [str(group) for group in groups]
    if str(favoured) not in names:
        raise RFairError(f"favoured names no group: '{favoured}'. {suggest(str(favoured), names)}")
    index = names.index(str(favoured))
    if sizes[index] == 0:
        raise RFairError(f"The favoured group '{favoured}' has no members. Raise its share.")
    return index


def draw_chances(shares: Floats, phi: float, favoured: int) -> Floats:
    """The chance that each group is drawn for the next position."""
    chances = max(phi, _LEAST_PHI) * shares
    chances[favoured] = 1 - phi * (1 - shares[favoured])
    return chances


def draw_rankings(
    groups: Integers,
    *,
    phi: float,
    favoured: int,
    rankings: int,
    shuffle: bool,
    random: np.random.Generator,
) -> Integers:
    """One row per ranking, holding indices into `groups` from the top position down.

    A group's members are placed in the order given, or with `shuffle` in a new order each time.
    """
    sizes = np.bincount(groups)
    chances = draw_chances(sizes / len(groups), phi, favoured)[sizes > 0]
    sizes = sizes[sizes > 0]
    starts = np.cumsum(sizes) - sizes

    # Drawing a group again and again is a race of Poisson processes, so it needs no loop.
    arrivals = random.standard_exponential((rankings, len(groups)))
    members = np.tile(np.argsort(groups, kind="stable"), (rankings, 1))
    for start, size, chance in zip(starts, sizes, chances, strict=True):
        block = np.s_[:, start : start + size]
        arrivals[block] = arrivals[block].cumsum(axis=1) / chance
        if shuffle:
            members[block] = random.permuted(members[block], axis=1)

    # Once a group has run out, the others follow in blocks, fewest remaining first.
    first_empty = arrivals[:, starts + sizes - 1].min(axis=1, keepdims=True)
    late = arrivals > first_empty
    remaining = np.repeat(np.add.reduceat(late, starts, axis=1, dtype=np.int64), sizes, axis=1)
    keys = np.where(late, 1 + remaining, arrivals / first_empty)
    return np.take_along_axis(members, keys.argsort(axis=1, kind="stable"), axis=1)


def draw_scores(distribution: str, shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """One row of scores per ranking, highest first."""
    require_choice("The distribution of scores", distribution, ("uniform", "normal"))
    draws = random.random(shape) if distribution == "uniform" else random.standard_normal(shape)
    return np.sort(draws, axis=1)[:, ::-1]
