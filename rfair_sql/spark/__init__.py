"""The measures on Spark, for dumps that outgrow a machine. DataFrames go in and come out.

Options have the names and defaults that they have at the other doors, and are DuckDB's SQL, not
Spark's. Each function runs at once, and its result stays on the executors. `memory_limit` is the
limit of the DuckDB in each task.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from importlib.util import find_spec
from typing import Any

from rfair_sql._errors import RFairError

if find_spec("pyspark") is None:
    raise ModuleNotFoundError(
        "rfair_sql.spark needs PySpark. Install it with: pip install 'pyspark>=4'",
        name="pyspark",
    )

from pyspark.sql import DataFrame

from rfair_sql._audit import connect
from rfair_sql._catalog import Query
from rfair_sql._measurement import GroupBy
from rfair_sql._options import ALPHA, ATTENTION, MAX_GROUPS, MIN_EFFECT, MIN_REVIEWS, Settings
from rfair_sql.spark._measurement import Layout, SparkMeasurement
from rfair_sql.spark._queries import ranked_items
from rfair_sql.spark._tables import Tables
from rfair_sql.spark._tasks import MEMORY_LIMIT

__all__ = ["item_fairness", "query_fairness", "rank_items", "summary"]


def item_fairness(
    reviews: DataFrame,
    group_by: GroupBy,
    *,
    items: DataFrame | None = None,
    reviewers: DataFrame | None = None,
    item_id: str = "item_id",
    reviewer_id: str | None = None,
    items_key: str | None = None,
    reviewers_key: str | None = None,
    order_by: str | None = None,
    utility: str | None = None,
    dedupe: bool = False,
    top_k: int | None = None,
    attention: str = ATTENTION,
    with_wre: bool = True,
    max_groups: int = MAX_GROUPS,
    memory_limit: str = MEMORY_LIMIT,
) -> DataFrame:
    """Exposure, treatment and WRE of each group in each item."""
    with _measuring(**locals()) as measurement:
        return measurement.item_table()


def query_fairness(
    reviews: DataFrame,
    group_by: GroupBy,
    queries: DataFrame,
    *,
    items: DataFrame | None = None,
    reviewers: DataFrame | None = None,
    item_id: str = "item_id",
    reviewer_id: str | None = None,
    items_key: str | None = None,
    reviewers_key: str | None = None,
    order_by: str | None = None,
    utility: str | None = None,
    dedupe: bool = False,
    top_k: int | None = None,
    attention: str = ATTENTION,
    top_items: int | None = None,
    item_attention: str = ATTENTION,
    normalize: str = "count",
    with_wre: bool = True,
    max_groups: int = MAX_GROUPS,
    memory_limit: str = MEMORY_LIMIT,
) -> DataFrame:
    """The item-level measures of each group, weighted over the items of each query.

    `queries` has the columns query, item_id and position: a log, or what `rank_items` returns.
    """
    with _measuring(**locals()) as measurement:
        return measurement.query_table()


def summary(
    reviews: DataFrame,
    group_by: GroupBy,
    queries: DataFrame | None = None,
    *,
    items: DataFrame | None = None,
    reviewers: DataFrame | None = None,
    item_id: str = "item_id",
    reviewer_id: str | None = None,
    items_key: str | None = None,
    reviewers_key: str | None = None,
    order_by: str | None = None,
    utility: str | None = None,
    dedupe: bool = False,
    top_k: int | None = None,
    attention: str = ATTENTION,
    top_items: int | None = None,
    item_attention: str = ATTENTION,
    normalize: str = "count",
    with_wre: bool = True,
    max_groups: int = MAX_GROUPS,
    alpha: float = ALPHA,
    min_effect: float = MIN_EFFECT,
    min_reviews: int = MIN_REVIEWS,
    memory_limit: str = MEMORY_LIMIT,
) -> DataFrame:
    """Each group's exposure lift, its parts, and whether it is more than chance.

    Without `queries`, every item counts the same.
    """
    with _measuring(**locals()) as measurement:
        return measurement.summary_table()


def rank_items(
    items: DataFrame,
    order_by: str,
    *,
    item_id: str = "item_id",
    filter_by: str | None = None,
    name: str | None = None,
    near: tuple[float, float] | None = None,
    memory_limit: str = MEMORY_LIMIT,
) -> DataFrame:
    """Ranks items as a query would, in the form that `queries` takes.

    `near=(latitude, longitude)` supplies `distance`, in km.
    """
    try:
        point = None if near is None else [float(degrees) for degrees in near]
    except (TypeError, ValueError):
        raise RFairError(f"near takes (latitude, longitude), not {near!r}.") from None
    with connect() as driver:
        tables = Tables(driver._engine, {"items": items}, memory_limit)
        return ranked_items(tables, item_id, [Query(name or order_by, order_by, filter_by, point)])


@contextmanager
def _measuring(
    reviews: DataFrame, group_by: GroupBy, memory_limit: str, **options: Any
) -> Iterator[SparkMeasurement]:
    """Sorts the arguments of a public function into tables, their layout, and settings."""
    others = {role: options.pop(role, None) for role in ("items", "reviewers", "queries")}
    frames = {role: frame for role, frame in others.items() if frame is not None}
    layout = Layout(**{field.name: options.pop(field.name) for field in fields(Layout)})
    settings = Settings(**options)
    with connect() as driver:
        tables = Tables(driver._engine, {"reviews": reviews, **frames}, memory_limit)
        yield SparkMeasurement(tables, layout, group_by, settings)
