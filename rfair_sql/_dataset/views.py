"""The stored views. They name no private macro and no UDF, so any later shell can read them."""

import re
from collections.abc import Collection
from dataclasses import replace

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._dataset import codec
from rfair_sql._dataset.blame import require_valid
from rfair_sql._dataset.catalog import Catalog, Group, Query
from rfair_sql._dataset.expression import Expression, as_expression, as_order
from rfair_sql._dataset.order_keys import require_sortable
from rfair_sql._dataset.ranking import Ranking
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine

_RESERVED = ("item_id", "position", "utility", "source_row")


def query_view(name: str) -> str:
    return "rfair_query_" + re.sub(r"[\W_]+", "_", name.lower())


def store_group(engine: Engine, catalog: Catalog, group: Group, *, overwrite: bool) -> None:
    if not group.name.strip() or group.name.lower() in _RESERVED:
        raise RFairError(
            f"A group cannot be named '{group.name}'. Give it another name, as in "
            f"--group-by '{group.expression} AS label'."
        )
    catalog.put_group(group, overwrite=overwrite)
    _write_ranked(engine, catalog)
    codec.write(engine, catalog)


def store_query(engine: Engine, catalog: Catalog, query: Query, *, overwrite: bool) -> None:
    view = query_view(query.name)
    ranking = Ranking(engine, catalog.dataset)
    for text in filter(None, [query.order_by, query.filter_by]):
        ranking.read_named(text, roles=["items"])
    query = as_sql(query, engine.columns("FROM rfair_items"))
    taken = next((each for each in catalog.queries if query_view(each.name) == view), None)
    if taken and taken != query and not overwrite:
        raise RFairError(
            f"Another query, '{taken.name}', already has the view {view}. "
            "Give this one another name, or pass replace=True."
        )
    ranking.require_parsed(query.order_by, "The query", ["items"])
    ranking.require_parsed(query.filter_by, "filter_by", ["items"])
    if query.near:
        ranking.require_parsed("latitude, longitude", "near", ["items"])
    select = query_select(engine, catalog.dataset.layout.items_key, query)
    require_sortable_items(engine, catalog.dataset.layout.items_key, query)
    if not engine.value(f"SELECT count(*) FROM ({select})"):
        raise RFairError(f"No item passes filter_by: {query.filter_by}")
    engine.run(f"CREATE OR REPLACE VIEW {identifier(view)} AS {select}")
    catalog.queries = [query if each is taken else each for each in catalog.queries]
    catalog.queries += [] if taken else [query]
    _write_queries(engine, catalog)
    codec.write(engine, catalog)


def as_sql(query: Query, columns: Collection[str]) -> Query:
    filter_by = query.filter_by and as_expression(query.filter_by, columns)
    return replace(query, order_by=as_order(query.order_by, columns), filter_by=filter_by)


def ordered_items(engine: Engine, key: str, query: Query) -> str:
    arguments = key, query.order_by, query.filter_by, query.name, query.near
    return str(engine.evaluate("_rfair_item_order_sql", "rfair_items", *arguments))


def require_sortable_items(engine: Engine, key: str, query: Query) -> None:
    require_sortable(engine, ordered_items(engine, key, query), query.order_by, "items")


def query_select(engine: Engine, key: str, query: Query) -> str:
    ordered = ordered_items(engine, key, query)
    select = (
        "SELECT _rfair_query AS query, _rfair_item AS item_id, _rfair_position AS position "
        f"FROM ({ordered})"
    )
    columns = list(engine.columns("FROM rfair_items"))
    has_distance = query.near or "distance" in map(str.lower, columns)
    if Expression(query.order_by).reads("distance", "items") and not has_distance:
        raise RFairError("A query by distance needs near=(latitude, longitude), or --near LAT,LON.")
    options = {"The query": query.order_by, "filter_by": query.filter_by}
    options["near"] = "latitude, longitude" if query.near else None
    require_valid(engine, select, options, columns)
    return select


def write_all(engine: Engine, catalog: Catalog) -> None:
    """Stores the catalog, and every view that follows from it."""
    for query in catalog.queries:
        select = query_select(engine, catalog.dataset.layout.items_key, query)
        engine.run(f"CREATE OR REPLACE VIEW {identifier(query_view(query.name))} AS {select}")
    _write_ranked(engine, catalog)
    _write_queries(engine, catalog)
    codec.write(engine, catalog)


def _write_ranked(engine: Engine, catalog: Catalog) -> None:
    select = Ranking(engine, catalog.dataset).view(catalog.groups)
    engine.run(f"CREATE OR REPLACE VIEW rfair_ranked AS {select}")


def _write_queries(engine: Engine, catalog: Catalog) -> None:
    views = [query_view(query.name) for query in catalog.queries]
    engine.run(templates.render("views/queries.sql", views=views))


def write_derived(engine: Engine, role: str, key: str | None) -> None:
    """Stands in for items or reviewers that were not given."""
    key_sql = engine.expression(key or "NULL::VARCHAR")
    engine.run(templates.render("views/derived.sql", role=role, key=key_sql))
