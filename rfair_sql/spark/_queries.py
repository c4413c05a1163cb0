"""Ranks items, and turns queries into weights. A query is one list, so one task holds it."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rfair_sql._catalog import Dataset, Query
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, as_order, blaming
from rfair_sql._options import Settings
from rfair_sql._quoting import call
from rfair_sql._views import query_select
from rfair_sql.spark._locality import require_local
from rfair_sql.spark._tables import Tables
from rfair_sql.spark._tasks import PART, Step, column, run_step

_LOG_COLUMNS = "query, item_id, position"


def ranked_items(tables: Tables, item_id: str, queries: Sequence[Query]) -> DataFrame:
    """The rows of `rfair_rank_items` for each query."""
    columns = tables.frames["items"].columns
    key = tables.key("items", "item_id", item_id)
    require_local(tables.engine, {"item_id": key})
    queries = [
        Query(
            each.name,
            as_order(each.order_by, columns),
            each.filter_by and as_expression(each.filter_by, columns),
            each.near,
        )
        for each in queries
    ]
    texts = [text for each in queries for text in (each.order_by, each.filter_by)]
    texts += ["latitude, longitude" for each in queries if each.near]
    needed = tables.needed("items", [key, *texts])
    tables.declare("items", needed)
    dataset = Dataset(
        item_id=key, items_key=key, reviewer_id=None, reviewers_key="", order_by=None, utility=None
    )
    selects = []
    for query in queries:
        query_select(tables.engine, dataset, query)  # For its errors.
        options = {"filter_by": query.filter_by, "name": query.name, "near": query.near}
        ranked = call("rfair_rank_items", "rfair_items", query.order_by, item_id=key, **options)
        selects.append(f"FROM {ranked}")
    items = tables.one_per_key("items", key, needed).withColumn(PART, F.lit(""))
    step = Step({"ranked": " UNION ALL ".join(selects)})
    results = run_step(step, {"rfair_items": items}, memory_limit=tables.memory_limit)["ranked"]
    answered = {name for (name,) in results.select("query").distinct().collect()}
    for query in queries:
        if query.name not in answered:
            raise RFairError(f"No item passes filter_by: {query.filter_by or 'true'}")
    return results


def query_weights(tables: Tables, settings: Settings) -> DataFrame:
    """Each query's items and their attention: query, item_key, weight, shown."""
    needed = tables.needed("queries", [_LOG_COLUMNS])
    tables.declare("queries", needed)
    attention = settings.item_attention
    weights = call("_rfair_query_weights", "rfair_queries", attention, settings.top_items)
    select = f"SELECT query, item_key, weight, shown FROM {weights}"
    with blaming({"item_attention": attention, "queries": _LOG_COLUMNS}, []):
        tables.engine.columns(select)
    log = tables.frames["queries"].select(*map(column, needed))
    log = log.withColumn(PART, F.col("query").cast("string"))
    step = Step({"weights": select})
    return run_step(step, {"rfair_queries": log}, memory_limit=tables.memory_limit)["weights"]
