"""The measures on Spark, for dumps that outgrow a machine. DataFrames go in and come out.

Options have the names and defaults that they have at the other doors, and are DuckDB's SQL, not
Spark's. Each function runs at once, and its result stays on the executors. `memory_limit` is the
limit of the DuckDB in each task.
"""

from importlib.util import find_spec
from typing import Any, Unpack

if find_spec("pyspark") is None:
    raise ModuleNotFoundError(
        "rfair_sql.spark needs PySpark. Install it with: pip install 'pyspark>=4'",
        name="pyspark",
    )

from pyspark.sql import DataFrame

from rfair_sql._audit.audit import connect
from rfair_sql._catalog.catalog import Query
from rfair_sql._options.declaring import filled, picked, spelt_out
from rfair_sql._options.loading import LayoutOptions, NamedSearchOptions
from rfair_sql._options.measuring import PAPER_STAGES, FindingsOptions, GroupBy
from rfair_sql._options.spark import (
    MEMORY_LIMIT,
    SparkExplainOptions,
    SparkItemOptions,
    SparkQueryOptions,
    SparkSummaryOptions,
)
from rfair_sql._resolve.settings import settings_of, uncut
from rfair_sql.spark._audit import on_frames
from rfair_sql.spark._queries import ranked_items
from rfair_sql.spark._tables import Tables

__all__ = ["explain", "item_fairness", "query_fairness", "rank_items", "summary"]


@spelt_out
def item_fairness(
    reviews: DataFrame, group_by: GroupBy, **options: Unpack[SparkItemOptions]
) -> DataFrame:
    """Exposure, treatment and WRE of each group in each item."""
    return _measure("item_level", reviews, group_by, None, filled(SparkItemOptions, options))


@spelt_out
def query_fairness(
    reviews: DataFrame, group_by: GroupBy, queries: DataFrame, **options: Unpack[SparkQueryOptions]
) -> DataFrame:
    """The item-level measures of each group, weighted over the items of each query.

    `queries` has the columns query, item_id and position: a log, or what `rank_items` returns.
    """
    return _measure("query_level", reviews, group_by, queries, filled(SparkQueryOptions, options))


@spelt_out
def summary(
    reviews: DataFrame,
    group_by: GroupBy,
    queries: DataFrame | None = None,
    **options: Unpack[SparkSummaryOptions],
) -> DataFrame:
    """Each group's exposure lift, its parts, and whether it is more than chance.

    Without `queries`, every item counts the same.
    """
    return _measure("summary", reviews, group_by, queries, filled(SparkSummaryOptions, options))


@spelt_out
def explain(
    reviews: DataFrame,
    group_by: GroupBy,
    given: GroupBy,
    queries: DataFrame | None = None,
    **options: Unpack[SparkExplainOptions],
) -> DataFrame:
    """The part of each group's `review_lift` that one or two covariates do not account for.

    The fit needs every review at once, so a few numbers for each go to one task.
    """
    chosen = filled(SparkExplainOptions, options) | {"given": given or [], "with_wre": False}
    return _measure("explanation", reviews, group_by, queries, chosen)


def rank_items(
    items: DataFrame,
    order_by: str,
    *,
    item_id: str = "item_id",
    filter_by: str | None = None,
    name: str | None = None,
    near: tuple[float, float] | None = None,
    ties: str | None = None,
    memory_limit: str = MEMORY_LIMIT,
) -> DataFrame:
    """Ranks items as a query would, in the form that `queries` takes.

    `near=(latitude, longitude)` supplies `distance`, in km.
    """
    given = {"filter_by": filter_by, "name": name, "near": near, "ties": ties}
    query = Query.of(order_by, filled(NamedSearchOptions, given))
    with connect() as driver:
        return ranked_items(
            Tables(driver._engine, {"items": items}, memory_limit), item_id, [query]
        )


def _measure(
    stage: str,
    reviews: DataFrame,
    group_by: GroupBy,
    queries: DataFrame | None,
    options: dict[str, Any],
) -> DataFrame:
    frames = {"reviews": reviews, "reviewers": options["reviewers"], "items": options["items"]}
    settings = settings_of(FindingsOptions, picked(FindingsOptions, options))
    if stage in PAPER_STAGES:
        settings = uncut(settings)
    with on_frames(frames, picked(LayoutOptions, options), options["memory_limit"]) as audit:
        return audit.frame(stage, group_by, settings, queries)
