"""Checks of numeric options."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from rfair_sql._base.errors import RFairError

Shares = Mapping[Any, float] | Iterable[float]

_SUM_TOLERANCE = 1e-6


def require_count(option: str, value: object, *, least: int = 1, advice: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise RFairError(
            f"{option} must be a whole number, {least} or more, not {value!r}.{advice}"
        )


def require_depth(option: str, value: object) -> None:
    if not (isinstance(value, str) and value == "all"):
        require_count(option, value, advice=" For whole lists, pass 'all'.")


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
