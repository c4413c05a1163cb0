"""The options as the macros take them."""

from collections.abc import Iterable

from rfair_sql._base.quoting import literal
from rfair_sql._options.declaring import Option, declared
from rfair_sql._options.flat import MetricOptions
from rfair_sql._options.loading import LoadOptions, NamedSearchOptions
from rfair_sql._options.measuring import (
    DiscoverOptions,
    PerceivedOptions,
    SampleOptions,
    SummaryOptions,
)

QUERIES = Option("A log of searches, with the columns query, item_id and position.", "PATH")

_GROUPS = (
    *(LoadOptions, NamedSearchOptions, SummaryOptions, PerceivedOptions, MetricOptions),
    *(DiscoverOptions, SampleOptions),
)
_RANKING_ID = Option("The list that a row belongs to; 1 makes one list.", default="ranking_id")
OPTIONS = {"queries": QUERIES, "ranking_id": _RANKING_ID} | {
    name: option for group in _GROUPS for name, option in declared(group).items()
}
_KEYWORDS = {"normalize"}


def parameter(name: str) -> str:
    return f'"{name}"' if name in _KEYWORDS else name


def default(name: str) -> str:
    option = OPTIONS[name]
    value = option.default if option.fallback is None else option.fallback
    return str(value).upper() if isinstance(value, bool | float) else literal(value)


def parameters(names: Iterable[str]) -> str:
    """The part of a macro's signature that declares these options."""
    return ",\n    ".join(f"{parameter(name)} := {default(name)}" for name in names)


def per_review(names: Iterable[str]) -> dict[str, bool]:
    """The options that `ranked_reviews` carries, and whether a column so named can stand in."""
    kinds = {name: OPTIONS[name].per_review for name in names if name in OPTIONS}
    return {name: kind == "optional" for name, kind in kinds.items() if kind}
