"""The options of `rerank`, and which method takes which."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from rfair_sql._errors import RFairError, require_choice
from rfair_sql._flat.checks import checked_shares, require_fraction
from rfair_sql._options import require_count

_TAKES = {
    "balanced": ("tolerance", "keep", "max_item_shift", "seed"),
    "fa-ir": ("protected", "min_share", "alpha"),
    "detconstsort": ("target", "keep"),
    "epsilon-greedy": ("epsilon", "seed"),
}
# Below this, the binomial tails that FA*IR compares are lost in rounding.
_SMALLEST_ALPHA = 1e-9


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str
    tolerance: float = 0.01
    keep: str = "order"
    max_item_shift: int = 0
    seed: int = 0
    protected: object = None
    min_share: float | None = None
    alpha: float = 0.1
    target: Mapping[Any, float] | None = None
    epsilon: float = 0.1

    @classmethod
    def of(cls, method: str, **options: Any) -> Self:
        """None means that an option was not given. Any other value must be of use to the method."""
        require_choice("method", method, list(_TAKES))
        given = {name: value for name, value in options.items() if value is not None}
        for name in given:
            if name not in _TAKES[method]:
                owners = " and ".join(each for each, names in _TAKES.items() if name in names)
                raise RFairError(
                    f"The method {method} does not use {name}, which is for {owners}. "
                    "Leave it out, or change the method."
                )
        return cls(method=method, **given)

    def __post_init__(self) -> None:
        require_choice("keep", self.keep, ["order", "utility"])
        require_count("max_item_shift", self.max_item_shift, least=0)
        require_count("seed", self.seed, least=0)
        require_fraction("epsilon", self.epsilon)
        _require_between("tolerance", self.tolerance, 0, math.inf, example=0.02)
        _require_between("alpha", self.alpha, _SMALLEST_ALPHA, 1, example=0.1)
        if self.min_share is not None:
            _require_between("min_share", self.min_share, 0, 1, example=0.3)
        if self.target is not None:
            if not hasattr(self.target, "items"):
                raise RFairError("target must name its groups, as in {'a': 0.3, 'b': 0.7}.")
            checked_shares("target", self.target)


def _require_between(name: str, value: object, low: float, high: float, *, example: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        limits = f"above {low:g}" + (f" and below {high:g}" if math.isfinite(high) else "")
        raise RFairError(f"{name} must be a number {limits}, such as {example}, not {value!r}.")
