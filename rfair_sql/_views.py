"""The stored views. They name no private macro and no UDF, so any later shell can read them."""

import re
from dataclasses import replace

from rfair_sql import _templates
from rfair_sql._catalog import Catalog, Dataset, Group, Query
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, as_order, blaming
from rfair_sql._quoting import call, identifier
from rfair_sql._ranking import Ranking

_RESERVED = ("item_id", "position", "utility", "source_row")


def query_view(name: str) -> str:
    return "rfair_query_" + re.sub(r"[\W_]+", "_", name.lower())


def store_group(engine: Engine, catalog: Catalog, group: Group, *, overwrite: bool) -> None:
    if not group.name.strip() or group.name.lower() in _RESERVED:
        raise RFairError(
            f"A group cannot be named '{group.name}'. Give it another name, as in "
            f"--group-by '{group.expression} AS label'."
        )
    taken = catalog.group(group.name)
    if taken and taken != group and not overwrite:
        raise RFairError(
            f"The group {taken.name} already stands for {taken.expression}. "
            "Choose another name, or pass replace=True."
        )
    catalog.groups = [group if each is taken else each for each in catalog.groups]
    catalog.groups += [] if taken else [group]
    write_ranked(engine, catalog)
    catalog.write(engine)


def store_query(engine: Engine, catalog: Catalog, query: Query, *, overwrite: bool) -> None:
    view = query_view(query.name)
    ranking = Ranking(engine, catalog.dataset)
    ranking.read_named(f"{query.order_by} {query.filter_by or ''}", roles=["items"])
    columns = engine.columns("FROM rfair_items")
    filter_by = query.filter_by and as_expression(query.filter_by, columns)
    query = replace(query, order_by=as_order(query.order_by, columns), filter_by=filter_by)
    taken = next((each for each in catalog.queries if query_view(each.name) == view), None)
    if taken and taken != query and not overwrite:
        raise RFairError(
            f"Another query, '{taken.name}', already has the view {view}. "
            "Give this one another name, or pass replace=True."
        )
    ranking.require_parsed(query.order_by, option="The query", roles=["items"])
    ranking.require_parsed(query.filter_by, option="filter_by", roles=["items"])
    if query.near:
        ranking.require_parsed("latitude, longitude", option="near", roles=["items"])
    select = query_select(engine, catalog.dataset, query)
    if not engine.value(f"SELECT count(*) FROM ({select})"):
        raise RFairError(f"No item passes filter_by: {query.filter_by}")
    engine.run(f"CREATE OR REPLACE VIEW {identifier(view)} AS {select}")
    catalog.queries = [query if each is taken else each for each in catalog.queries]
    catalog.queries += [] if taken else [query]
    write_queries(engine, catalog)
    catalog.write(engine)


def query_select(engine: Engine, dataset: Dataset, query: Query) -> str:
    arguments = dataset.items_key, query.order_by, query.filter_by, query.name, query.near
    ordered = engine.value(f"SELECT {call('_rfair_item_order_sql', 'rfair_items', *arguments)}")
    select = (
        "SELECT _rfair_query AS query, _rfair_item AS item_id, _rfair_position AS position "
        f"FROM ({ordered})"
    )
    columns = list(engine.columns("FROM rfair_items"))
    has_distance = query.near or "distance" in map(str.lower, columns)
    if re.match(r"(?i)distance\b", query.order_by) and not has_distance:
        raise RFairError("A query by distance needs near=(latitude, longitude), or --near LAT,LON.")
    options = {"The query": query.order_by, "filter_by": query.filter_by}
    with blaming(options | {"near": (query.near and "latitude, longitude") or None}, columns):
        engine.columns(select)
    return select


def write_ranked(engine: Engine, catalog: Catalog) -> None:
    select = Ranking(engine, catalog.dataset).view(catalog.groups)
    engine.run(f"CREATE OR REPLACE VIEW rfair_ranked AS {select}")


def write_queries(engine: Engine, catalog: Catalog) -> None:
    views = [query_view(query.name) for query in catalog.queries]
    engine.run(_templates.render("views/queries.sql", views=views))


def write_derived(engine: Engine, role: str, key: str | None) -> None:
    """Stands in for items or reviewers that were not given."""
    key_sql = engine.value(f"SELECT {call('_rfair_expression_sql', key or 'NULL::VARCHAR')}")
    engine.run(_templates.render("views/derived.sql", role=role, key=key_sql))
