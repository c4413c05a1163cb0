"""Ranks items as queries do. A query is one list, so one task holds it."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call
from rfair_sql._catalog.catalog import Query
from rfair_sql._catalog.views import as_sql, query_select
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import as_expression
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._resolve.searches import LOG_COLUMNS
from rfair_sql.spark._locality import require_local
from rfair_sql.spark._tables import Tables
from rfair_sql.spark._tasks import PART, Step, column, run_step


def ranked_items(tables: Tables, item_id: str, queries: Sequence[Query]) -> DataFrame:
    """The rows of `rfair_rank_items` for each query."""
    columns = tables.frames["items"].columns
    key = as_expression(item_id, columns)
    tables.require_keys("items", {"item_id": key})
    require_local({"item_id": key})
    queries = [as_sql(query, columns) for query in queries]
    texts = [text for each in queries for text in (each.order_by, each.filter_by)]
    texts += ["latitude, longitude" for each in queries if each.near]
    needed = tables.declare("items", [key, *texts])
    selects = []
    for query in queries:
        query_select(tables.engine, key, query)  # For its errors.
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


def log_of(tables: Tables, measurement: Measurement) -> DataFrame:
    """The rows of a measurement's queries, which are none if it has none."""
    log, added = measurement.searches.log, measurement.searches.added
    if added:
        log = ranked_items(tables, measurement.layout.items_key, added)
    if log is None:
        return tables.frames["reviews"].sparkSession.createDataFrame([], "query string")
    of_log = Tables(tables.engine, {"queries": log}, tables.memory_limit)
    weight = tables.engine.expression(measurement.settings["query_weight"] or "1")
    needed = of_log.declare("queries", [LOG_COLUMNS, "tie_first, tie_last, frequency", weight])
    options = {"queries": LOG_COLUMNS, "query_weight": weight}
    select = f"SELECT {LOG_COLUMNS}, {weight} FROM rfair_queries"
    require_valid(tables.engine, select, options, of_log.frames["queries"].columns)
    return of_log.frames["queries"].select(*map(column, needed))
