"""What other orders of the same reviews would do."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from rfair_sql import _templates, _views
from rfair_sql._catalog import Catalog
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_order
from rfair_sql._measurement import Measurement
from rfair_sql._quoting import literal
from rfair_sql._ranking import Ranking
from rfair_sql._report import digest, words
from rfair_sql._report.page import Section
from rfair_sql._report.tables import Row, Table, marked_lift, split, under_query

_LIFTS = "Each group's lift if reviews were sorted that way: ▲ is over-exposed, ▼ under-exposed."
_UTILITY = (
    " Utility seen is the mean utility of what readers look at, and the last row compares it with"
    " sorting by utility."
)


@contextmanager
def compared(like: Measurement, orders: str | Sequence[str]) -> Iterator[str]:
    """A table, for the block, of the summary and utility of `like` under each order."""
    orders = [orders] if isinstance(orders, str) else list(dict.fromkeys(orders))
    if not orders or not all(isinstance(order, str) and order.strip() for order in orders):
        raise RFairError('Name the orders to compare, as in ["date desc", "useful desc"].')
    catalogs = {order: _ordered_by(like, order) for order in orders}
    settings = replace(like.settings, with_wre=False)
    with ExitStack() as scratch:
        tables = []
        for order, catalog in catalogs.items():
            with Measurement(like.engine, catalog, [], settings, like.queries) as measurement:
                measurement.groups = like.groups
                tables.append(scratch.enter_context(like.engine.scratch(_rows(measurement, order))))
        every = " UNION ALL ".join(f"FROM {table}" for table in tables)
        yield scratch.enter_context(like.engine.scratch(every))


def section(like: Measurement, comparison: str, summary: digest.Digest) -> Section:
    """A table per grouping and query that the summary shows, with a column per order."""
    queries = list(split(summary.shown, "query"))
    chosen = f"query IS NULL OR list_contains({literal(queries)}::VARCHAR[], query)"
    by_grouping = split(digest.fetch(like.engine, f"FROM {comparison} WHERE {chosen}"), "group_by")
    found = []
    for group in like.groups:
        by_query = split(by_grouping[group.name], "query")
        found += [_table(by_query[each], digest.label(like, group.name), each) for each in queries]
    has_utility = like.catalog.dataset.utility is not None
    return Section("Other orders of reviews", [_LIFTS + _UTILITY * has_utility, *found])


def _ordered_by(like: Measurement, order: str) -> Catalog:
    ranking = Ranking(like.engine, like.catalog.dataset)
    order_by = as_order(order, ranking.every_column)
    with like.engine.transaction():
        types = like.engine.columns("FROM rfair_reviews")
        ranking.require_parsed(order_by, option="The order")
        # DuckDB 1.4 refuses a view whose columns have changed type.
        if like.engine.columns("FROM rfair_reviews") != types:
            _views.write_ranked(like.engine, like.catalog)
    dataset = replace(like.catalog.dataset, order_by=order_by)
    Ranking(like.engine, dataset).select()  # A mistake in any order shows before the first sort.
    return replace(like.catalog, dataset=dataset)


def _rows(measurement: Measurement, order: str) -> str:
    return _templates.render(
        "report/order.sql",
        order_by=order,
        summary=measurement.summary_table(),
        placed=measurement.placed,
        weights=measurement.weights,
        attention=measurement.settings.attention,
        top_k=measurement.settings.top_k,
        has_utility=measurement.catalog.dataset.utility is not None,
    )


def _table(rows: Sequence[Row], grouping: str, query: str | None) -> Table:
    orders = split(rows, "order_by")
    lifts = {(row["order_by"], row["group_name"]): marked_lift(row) for row in rows}
    body = [
        [group, *(lifts.get((order, group), words.MISSING) for order in orders)]
        for group in words.in_natural_order(row["group_name"] for row in rows)
    ]
    firsts = [each[0] for each in orders.values()]
    footer = [
        ["Utility seen", *(words.decimal(row["utility_seen"]) for row in firsts)],
        ["Share of the best", *(words.percent(row["utility_share"]) for row in firsts)],
    ]
    has_utility = any(row["utility_seen"] is not None for row in firsts)
    title = f"By {grouping}{under_query(query)}"
    return Table(["Group", *orders], body, title=title, footer=footer if has_utility else ())
