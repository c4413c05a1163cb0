"""The options of the measures. Each level takes those of the one before."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypedDict

from rfair_sql._options.declaring import Option

GroupBy: TypeAlias = str | Sequence[str]

ATTENTION = "1 / log2(1 + position)"


class ListOptions(TypedDict, total=False):
    top_k: Annotated[int | None, Option("Readers see the first N of each list.", "N", least=1)]
    attention: Annotated[str, Option("Attention by position.", "SQL", ATTENTION)]
    max_groups: Annotated[
        int | None, Option("Refuse a grouping with more groups.", "N", 1000, least=1)
    ]


class ItemOptions(ListOptions, total=False):
    with_wre: Annotated[bool, Option("Compute WRE.", default=True, flag="--with-wre/--no-wre")]


class SliceOptions(TypedDict, total=False):
    slice_by: Annotated[
        str | None,
        Option("Measure apart the lists that share each value of this.", "SQL", per_review="given"),
    ]


class WeightOptions(TypedDict, total=False):
    top_items: Annotated[
        int | None, Option("Readers see the first N items of a query.", "N", least=1)
    ]
    item_attention: Annotated[str, Option("Attention by an item's position.", "SQL", ATTENTION)]


class QueryOptions(ItemOptions, WeightOptions, total=False):
    normalize: Annotated[
        str,
        Option("What the query level divides by.", default="count", choices=("count", "exposure")),
    ]


class SummaryOptions(QueryOptions, total=False):
    alpha: Annotated[float, Option("The level of significance.", "P", 0.05)]
    min_effect: Annotated[float, Option("A lift this near 1 is negligible.", "X", 0.05)]
    min_reviews: Annotated[int, Option("A smaller group gets no verdict.", "N", 20)]


# The verb that gives each level's table, which is also its macro's name, and its options.
LEVELS = {
    "summary": ("summary", SummaryOptions),
    "item": ("item_fairness", ItemOptions),
    "query": ("query_fairness", QueryOptions),
}
