"""What other orders of the same reviews would do."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._db import templates
from rfair_sql._expressions.expression import as_order
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.page.html import Section
from rfair_sql._report.text.tables import Row, Table, has_incomplete, marked_lift, split

_LIFTS = "Each group's lift if reviews were sorted that way: ▲ is over-exposed, ▼ under-exposed."
_CUT = " The lists look cut, so ? is incomplete, and each order sorts only the reviews in hand."
_UTILITY = (
    " Utility seen is the mean utility of what readers look at, and the last row compares it with"
    " sorting by utility."
)


def compared(like: Measurement, orders: str | Sequence[str]) -> str:
    """A table of the summary and utility of `like` under each order."""
    orders = [orders] if isinstance(orders, str) else list(dict.fromkeys(orders))
    like.request.require_every_review("Another order")
    like.request.require_modelled_attention()
    if not orders or not all(isinstance(order, str) and order.strip() for order in orders):
        raise RFairError('Name the orders to compare, as in ["date desc", "useful desc"].')
    ranking, others, tables = like.ranking, {}, []
    for order in orders:
        ranking.read_named(order)
        order_by = ranking.parsed(as_order(order, ranking.every_column), "The order")
        others[order] = like.request.reordered(order_by)
        others[order].ranking.select()  # A mistake in any order shows before the first sort.
    for order, request in others.items():
        with like.beside(request) as other:
            stages = {stage: other.table(stage) for stage in ("summary", "utilities")}
            is_sliced = like.settings["slice_by"] is not None
            select = templates.render(
                "report/order.sql", order_by=order, is_sliced=is_sliced, **stages
            )
            tables.append(like.scratch.table(select))
    return like.scratch.table(" UNION ALL ".join(f"FROM {table}" for table in tables))


def section(like: Measurement, comparison: str, summary: digest.Digest) -> Section:
    """A table per grouping and query that the summary shows, with a column per order."""
    shown = {(row["slice"], row["query"]) for row in summary.shown}
    queries = list(split(summary.shown, "query"))
    chosen = f"query IS NULL OR list_contains({literal(queries)}::VARCHAR[], query)"
    rows = fetching.described(like, fetching.records(like, f"FROM {comparison} WHERE {chosen}"))
    by_grouping = split([row for row in rows if (row["slice"], row["query"]) in shown], "group_by")
    found = [
        _table(part)
        for group in like.groups
        for part in split(by_grouping.get(group.name, []), "place").values()
    ]
    has_utility = like.layout.utility is not None
    lead = _LIFTS + _CUT * has_incomplete(rows) + _UTILITY * has_utility
    return Section("Other orders of reviews", [lead, *found])


def _table(rows: Sequence[Row]) -> Table:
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
    title = f"By {rows[0]['grouping']}{rows[0]['place']}"
    return Table(["Group", *orders], body, title=title, footer=footer if has_utility else ())
