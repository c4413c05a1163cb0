"""The options of `rerank`, and which method takes which."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, TypedDict

from rfair_sql._base.checks import checked_shares, require_fraction
from rfair_sql._base.errors import RFairError
from rfair_sql._options.declaring import Option, declared, filled, picked, without_none
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import PairOptions, WeightOptions

# The output has its own columns of these names.
MADE_COLUMNS = ("item_id", "position", "previous_position", "utility")
_TAKES = {
    "balanced": (
        "tolerance",
        "keep",
        "max_item_shift",
        "max_review_shift",
        "seed",
        "force",
        "dialect",
    ),
    "fa-ir": ("protected", "min_share", "alpha"),
    "detconstsort": ("target", "keep"),
    "epsilon-greedy": ("epsilon", "seed"),
}
# Below this, the binomial tails that FA*IR compares are lost in rounding.
_SMALLEST_ALPHA = 1e-9


class MethodOptions(TypedDict, total=False):
    method: Annotated[str, Option("How to re-rank.", default="balanced", choices=tuple(_TAKES))]
    tolerance: Annotated[
        float | None, Option("balanced: how far from 1 a lift may be.", "X", fallback=0.01)
    ]
    keep: Annotated[
        str | None,
        Option(
            "balanced, detconstsort: what to keep.", fallback="order", choices=("order", "utility")
        ),
    ]
    max_item_shift: Annotated[
        int | None,
        Option(
            "balanced: move items up to N places, if reviews do not suffice.",
            "N",
            fallback=0,
            least=0,
        ),
    ]
    max_review_shift: Annotated[
        int | None, Option("balanced: move no review more than N places.", "N", least=0)
    ]
    seed: Annotated[int | None, Option("balanced, epsilon-greedy.", "N", fallback=0, least=0)]
    force: Annotated[bool, Option("balanced: also close gaps that may be chance.", default=False)]
    dialect: Annotated[
        str | None,
        Option(
            "balanced: the SQL of the order.", fallback="duckdb", choices=("duckdb", "postgres")
        ),
    ]
    protected: Annotated[
        object, Option("fa-ir: whom to protect, if not the group of lowest lift.", "GROUP")
    ]
    min_share: Annotated[
        float | None, Option("fa-ir: its due share, if not that of the reviews.", "P")
    ]
    alpha: Annotated[
        float | None, Option("fa-ir: how often a fair list may fail.", "P", fallback=0.1)
    ]
    target: Annotated[
        Mapping[Any, float] | None,
        Option("detconstsort: shares, as in a=0.3,b=0.7, if not each list's own.", "SHARES"),
    ]
    epsilon: Annotated[
        float | None, Option("epsilon-greedy: the chance of a swap.", "P", fallback=0.1)
    ]


class RerankOptions(MethodOptions, PairOptions, WeightOptions, total=False):
    policy: Annotated[Source | None, Option("Apply this policy, and fit none.", "PATH")]


def method_options(options: RerankOptions) -> dict[str, Any]:
    """Every option with its value. One that is given must be of use to the method."""
    given = without_none(filled(MethodOptions, picked(MethodOptions, options)))
    method = given["method"]
    if not given["force"]:
        del given["force"]
    if options.get("policy") is not None:
        for name in sorted(
            given.keys()
            - {"tolerance", "dialect"}
            - ({"method"} if method == "balanced" else set())
        ):
            raise RFairError(
                f"A policy is applied as it stands, so it takes no {name}. Leave it out."
            )
    if "max_review_shift" in given and given.get("keep") == "utility":
        raise RFairError(
            'max_review_shift bounds the moves from the present order, which keep="utility" sets '
            "aside. Leave one of them out."
        )
    for name in given.keys() - {"method", *_TAKES[method]}:
        owners = " and ".join(each for each, names in _TAKES.items() if name in names)
        raise RFairError(
            f"The method {method} does not use {name}, which is for {owners}. "
            "Leave it out, or change the method."
        )
    chosen = {
        name: given.get(name, each.fallback) for name, each in declared(MethodOptions).items()
    }
    chosen["force"] = "force" in given
    require_fraction("epsilon", chosen["epsilon"])
    require_tolerance(chosen["tolerance"])
    _require_between("alpha", chosen["alpha"], _SMALLEST_ALPHA, 1, example=0.1)
    if "min_share" in given:
        _require_between("min_share", given["min_share"], 0, 1, example=0.3)
    if "target" in given:
        if not hasattr(given["target"], "items"):
            raise RFairError("target must name its groups, as in {'a': 0.3, 'b': 0.7}.")
        checked_shares("target", given["target"])
    return chosen


def require_tolerance(value: object) -> None:
    _require_between("tolerance", value, 0, math.inf, example=0.02)


def _require_between(name: str, value: object, low: float, high: float, *, example: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        limits = f"above {low:g}" + (f" and below {high:g}" if math.isfinite(high) else "")
        raise RFairError(f"{name} must be a number {limits}, such as {example}, not {value!r}.")
