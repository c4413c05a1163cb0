"""The options of the measures. Each level takes those of the one before."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeAlias, TypedDict

from rfair_sql._options.declaring import DEPTH, Option
from rfair_sql._options.loading import TieOptions

GroupBy: TypeAlias = str | Sequence[str]
Depth: TypeAlias = int | Literal["all"]

ATTENTION = "1 / log2(1 + position)"
# That curve is nearly flat past the first page, so a long list would drown a gap at its top.
TOP_K = 15
# With as few items as reviews, the test would lose too much power.
TOP_ITEMS = 100
# Those of a profile, beside whole lists.
DEPTHS = (1, 3, 10)
# These keep their paper's definitions: only a depth that is given cuts them.
PAPER_STAGES = ("item_level", "pairs", "query_level")


class _CurveOptions(TieOptions, total=False):
    attention: Annotated[str | None, Option(f"Attention by position, if not {ATTENTION}.", "SQL")]


class WholeListOptions(_CurveOptions, total=False):
    max_groups: Annotated[
        int | None, Option("Refuse a grouping with more groups.", "N", 1000, least=1)
    ]


class _DepthOptions(_CurveOptions, total=False):
    top_k: Annotated[
        Depth | None,
        Option(
            f"Readers see the first N of each list. Lifts take {TOP_K}, unless attention or "
            "exposure is given. Other measures take all.",
            DEPTH,
        ),
    ]


class ListOptions(WholeListOptions, _DepthOptions, total=False):
    pass


class SliceOptions(TypedDict, total=False):
    slice_by: Annotated[
        GroupBy | None,
        Option(
            "Measure apart the lists that share each value of this.",
            "SQL",
            repeats=True,
            per_review="given",
        ),
    ]


class PairOptions(ListOptions, SliceOptions, total=False):
    pass


class ItemOptions(PairOptions, total=False):
    with_wre: Annotated[bool, Option("Compute WRE.", default=True, flag="--with-wre/--no-wre")]


class WeightOptions(TypedDict, total=False):
    top_items: Annotated[
        Depth | None,
        Option(
            f"Readers see the first N items of a query. Lifts take {TOP_ITEMS}, unless the "
            "attention of items is given. Other measures take all.",
            DEPTH,
        ),
    ]
    item_attention: Annotated[
        str | None, Option(f"Attention by an item's position, if not {ATTENTION}.", "SQL")
    ]
    pooled: Annotated[bool, Option("Measure the queries as one whole log.", default=False)]
    query_weight: Annotated[
        str | None, Option("How often each query of a log was run, if not its frequency.", "SQL")
    ]


class QueryOptions(ItemOptions, WeightOptions, total=False):
    normalize: Annotated[
        str,
        Option("What the query level divides by.", default="count", choices=("count", "exposure")),
    ]


class AttentionOptions(PairOptions, WeightOptions, total=False):
    pass


class PerceivedOptions(AttentionOptions, total=False):
    per_item: Annotated[bool, Option("Give a row for each item.", default=False)]


class _LevelOptions(TypedDict, total=False):
    alpha: Annotated[float, Option("The level of significance.", "P", 0.05)]
    min_effect: Annotated[float, Option("A lift this near 1 is negligible.", "X", 0.05)]


class TestOptions(_LevelOptions, total=False):
    min_reviews: Annotated[int, Option("A smaller group gets no verdict.", "N", 20)]


class CompareOptions(ListOptions, WeightOptions, TestOptions, total=False):
    pass


class ProfileOptions(WholeListOptions, SliceOptions, WeightOptions, TestOptions, total=False):
    pass


class VerdictOptions(CompareOptions, SliceOptions, total=False):
    pass


class SummaryOptions(QueryOptions, VerdictOptions, total=False):
    with_interval: Annotated[
        bool,
        Option(
            "Give each lift's 95% interval in the table.",
            default=True,
            flag="--with-interval/--no-interval",
        ),
    ]


class DiscoverOptions(_DepthOptions, TestOptions, total=False):
    depth: Annotated[int, Option("A subgroup fixes up to N attributes: 1 to 3.", "N", 2, least=1)]
    max_results: Annotated[int, Option("How many subgroups get the full tests.", "N", 20, least=1)]


class _GuessOptions(_DepthOptions, WeightOptions, total=False):
    guess: Annotated[
        str | None,
        Option(
            "A cheap label that every review has, such as stars. A sample does not show it.",
            "SQL",
            per_review="given",
        ),
    ]


class SampleOptions(_GuessOptions, total=False):
    seed: Annotated[int, Option("The same seed draws the same reviews.", "N", 0, least=0)]


class EstimateOptions(_GuessOptions, _LevelOptions, total=False):
    pass


class QuestionOptions(TypedDict, total=False):
    """What `explain`, `compare` and `perceived` are asked."""

    given: Annotated[
        GroupBy | None,
        Option("A covariate that may account for a gap; two at most.", "SQL", repeats=True),
    ]
    baseline: Annotated[
        object, Option("The slice, or the order, to compare the others with.", "SLICE")
    ]
    value: Annotated[str | None, Option("What readers take away, such as stars.", "SQL")]


class FindingsOptions(SummaryOptions, QuestionOptions, total=False):
    pass


# The method that gives each level's table, which is also its macro's name, and its options.
LEVELS = {
    "summary": ("summary", SummaryOptions),
    "depth": ("profile", ProfileOptions),
    "item": ("item_fairness", ItemOptions),
    "query": ("query_fairness", QueryOptions),
    "review": ("exposures", AttentionOptions),
}
