"""Checks of numeric options."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from rfair_sql._errors import RFairError
from rfair_sql._options import require_count

Shares = Mapping[Any, float] | Iterable[float]

_SUM_TOLERANCE = 1e-6


def require_fraction(option: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise RFairError(f"{option} must be a number from 0 to 1, not {value!r}.")


def checked_shares(option: str, shares: Shares) -> dict[Any, float]:
    """Each group's share. The groups of a plain sequence are 0, 1, 2 and so on."""
    if isinstance(shares, str) or not isinstance(shares, Iterable):
        raise RFairError(f"{option} must give each group a share, as in {{'a': 0.3, 'b': 0.7}}.")
    by_group = dict(shares.items() if hasattr(shares, "items") else enumerate(shares))
    for group, share in by_group.items():
        require_fraction(f"The share of group {group!r} in {option}", share)
    total = sum(map(float, by_group.values()))
    if abs(total - 1) > _SUM_TOLERANCE:
        raise RFairError(f"{option} must sum to 1, not {total:.8g}. Divide each by their sum.")
    return {group: float(share) for group, share in by_group.items()}


def random_state(seed: int | None) -> np.random.Generator:
    """A generator of its own, so that the caller's global random state is left alone."""
    if seed is not None:
        require_count("seed", seed, least=0)
    return np.random.default_rng(seed)
