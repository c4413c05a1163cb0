"""The options of the functions on Spark, which load and measure in one call."""

from typing import Annotated, Any

from rfair_sql._options.declaring import Option
from rfair_sql._options.loading import RowOptions
from rfair_sql._options.measuring import ItemOptions, QueryOptions, SummaryOptions, VerdictOptions

MEMORY_LIMIT = "2GB"


class _FrameOptions(RowOptions, total=False):
    items: Annotated[Any, Option("A DataFrame of the items.")]
    reviewers: Annotated[Any, Option("A DataFrame of the reviewers.")]
    item_id: Annotated[str, Option("The list of a review.", default="item_id")]
    memory_limit: Annotated[str, Option("That of the DuckDB in each task.", default=MEMORY_LIMIT)]


class SparkItemOptions(_FrameOptions, ItemOptions, total=False):
    pass


class SparkQueryOptions(_FrameOptions, QueryOptions, total=False):
    pass


class SparkSummaryOptions(_FrameOptions, SummaryOptions, total=False):
    pass


class SparkExplainOptions(_FrameOptions, VerdictOptions, total=False):
    pass
