"""The stored views. They name no private macro and no UDF, so any later shell can read them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._catalog import codec, derived
from rfair_sql._catalog.catalog import Catalog, Group, Query
from rfair_sql._catalog.names import require_free
from rfair_sql._catalog.ranked_view import ranked_view
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import Expression, as_expression, as_order
from rfair_sql._expressions.order_keys import require_sortable

_RESERVED = ("item_id", "position", "utility", "source_row")
_QUERIES_PER_PAGE = 16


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
    possible = derived.possible_item_columns(engine, catalog.dataset)
    query = as_sql(query, dict.fromkeys([*engine.columns("FROM rfair_items"), *possible]))
    texts = [query.order_by, query.filter_by, query.near and "latitude, longitude"]
    if derived.adopt_item_columns(
        engine, catalog.dataset, [t for t in texts if isinstance(t, str)]
    ):
        ranking = Ranking(engine, catalog.dataset)
        _write_ranked(engine, catalog)
    taken = next((each for each in catalog.queries if query_view(each.name) == view), None)
    if not taken:
        require_free(engine, [view])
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
    if not taken:
        catalog.queries.append(query)
        _extend_union(engine, catalog.queries)
    codec.write(engine, catalog)


def as_sql(query: Query, columns: Collection[str]) -> Query:
    filter_by = query.filter_by and as_expression(query.filter_by, columns)
    return replace(query, order_by=as_order(query.order_by, columns), filter_by=filter_by)


def ordered_items(engine: Engine, key: str, query: Query) -> str:
    arguments = key, query.order_by, query.filter_by, query.name, query.near
    return str(engine.evaluate("_rfair_item_order_sql", "rfair_items", *arguments))


def require_sortable_items(engine: Engine, key: str, query: Query) -> None:
    require_sortable(engine, ordered_items(engine, key, query), query.order_by, "items")


def results(engine: Engine, key: str, query: Query) -> str:
    """What a query's view holds."""
    return str(engine.evaluate("_rfair_results_sql", ordered_items(engine, key, query)))


def query_select(engine: Engine, key: str, query: Query) -> str:
    """As `results`, but an option that cannot be bound is refused by name."""
    select = results(engine, key, query)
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
    derived.adopt_item_columns(engine, catalog.dataset)
    _write_page(engine, 0, [])
    for count, query in enumerate(catalog.queries, 1):
        select = query_select(engine, catalog.dataset.layout.items_key, query)
        engine.run(f"CREATE OR REPLACE VIEW {identifier(query_view(query.name))} AS {select}")
        _extend_union(engine, catalog.queries[:count])
    _write_ranked(engine, catalog)
    codec.write(engine, catalog)


def drop_queries(engine: Engine, queries: Sequence[Query]) -> None:
    for query in queries:
        engine.drop(query_view(query.name))
    for start in range(0, len(queries), _QUERIES_PER_PAGE):
        engine.drop(_page(start))


def _write_ranked(engine: Engine, catalog: Catalog) -> None:
    select = ranked_view(Ranking(engine, catalog.dataset), catalog.groups)
    engine.run(f"CREATE OR REPLACE VIEW rfair_ranked AS {select}")


def _extend_union(engine: Engine, queries: Sequence[Query]) -> None:
    """Adds the last query to `rfair_queries`.

    Writing a view binds all that it reads. So the union is a chain of pages, each of which reads
    the next, and only its end is written again.
    """
    start = (len(queries) - 1) // _QUERIES_PER_PAGE * _QUERIES_PER_PAGE
    _write_page(engine, start, queries[start:])
    if start and start == len(queries) - 1:
        before = start - _QUERIES_PER_PAGE
        _write_page(engine, before, queries[before:start], _page(start))


def _write_page(engine: Engine, start: int, queries: Sequence[Query], *next_page: str) -> None:
    views = [*(query_view(query.name) for query in queries), *next_page]
    engine.run(templates.render("views/queries.sql", page=_page(start), views=views))


def _page(start: int) -> str:
    return f"_rfair_queries_after_{start}" if start else "rfair_queries"
