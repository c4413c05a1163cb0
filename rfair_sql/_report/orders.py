"""What other orders of the same reviews would do."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from rfair_sql._base import words
from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.quoting import literal
from rfair_sql._db import templates
from rfair_sql._expressions.expression import as_order
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.page.html import Section
from rfair_sql._report.text.tables import Row, Table, has_incomplete, interval, marked_lift, split

_LIFTS = "Each group's lift if reviews were sorted that way: ▲ is over-exposed, ▼ under-exposed."
_CUT = " The lists look cut, so ? is incomplete, and each order sorts only the reviews in hand."
_UTILITY = (
    " Utility seen is the mean utility of what readers look at, and the last row compares it with"
    " sorting by utility."
)


def compared(like: Measurement, orders: str | Sequence[str], baseline: str | None = None) -> str:
    """A table of the summary and utility of `like` under each order.

    Each is tested against `baseline`, or else against the order that was loaded.
    """
    orders = [orders] if isinstance(orders, str) else list(dict.fromkeys(orders))
    like.request.require_every_review("Another order")
    like.request.require_modelled_attention()
    if not orders or not all(isinstance(order, str) and order.strip() for order in orders):
        raise RFairError('Name the orders to compare, as in ["date desc", "useful desc"].')
    if baseline is not None and baseline not in orders:
        raise RFairError(
            f"The baseline {baseline} is none of the orders. {suggest(baseline, orders)}"
        )
    ranking, others, scratch = like.ranking, {}, like.scratch
    for order in orders:
        ranking.read_named(order)
        order_by = ranking.parsed(as_order(order, ranking.every_column), "The order")
        others[order] = like.request.reordered(order_by)
        others[order].ranking.select()  # A mistake in any order shows before the first sort.
    is_sliced, stages = like.settings["slice_by"] is not None, []

    def as_arm(measurement: Measurement, arm: int) -> str:
        reviews = measurement.table("labelled_reviews")
        return scratch.table(_sql("arm", reviews=reviews, arm=arm, is_sliced=is_sliced))

    arms = [] if baseline else [as_arm(like, 0)]
    for arm, (order, request) in enumerate(others.items(), 1):
        with like.beside(request) as other:
            tables = {stage: other.table(stage) for stage in ("summary", "utilities")}
            stages.append({stage: scratch.table(f"FROM {each}") for stage, each in tables.items()})
            arms.append(as_arm(other, 0 if order == baseline else arm))
    shared = {"differences": _differences(like, arms), "is_sliced": is_sliced}
    return scratch.table(
        *(
            _sql("order", order_by=order, arm=arm, **own, **shared)
            for arm, (order, own) in enumerate(zip(orders, stages, strict=True), 1)
        )
    )


def _differences(like: Measurement, arms: Sequence[str]) -> str:
    """The table of `compare` for the arms against arm 0, within each slice of the user's."""
    every, scratch = " UNION ALL BY NAME ".join(f"FROM {arm}" for arm in arms), like.scratch
    if len(arms) == 1:  # Nothing is compared, and the columns are still needed.
        every += (
            f" UNION ALL SELECT * REPLACE ('-' || snapshot AS snapshot, -1 AS slice_by) {every}"
        )
    settings = like.settings | {"slice_by": "arm", "baseline": 0, "with_wre": False}
    given: dict[str, object] = {"validated": None, "wre_macro": None, "has_snapshots": True}
    given |= {name: each for name, each in like.inputs.arguments.items() if name == "queries"}
    found = []
    for (part,) in like.engine.rows(f"SELECT DISTINCT own_slice FROM {arms[0]}"):
        rows = scratch.view(f"FROM ({every}) WHERE own_slice IS NOT DISTINCT FROM {literal(part)}")
        tables = given | {"ranked_reviews": rows, "labelled_reviews": rows}
        with like.beside(replace(like.request, settings=settings), tables) as both:
            own = f"{literal(part)}::VARCHAR AS own_slice"
            found.append(scratch.table(f"SELECT *, {own} FROM {both.table('comparison')}"))
    return scratch.table(*(f"FROM {table}" for table in found))


def _sql(template: str, **values: object) -> str:
    return templates.render(f"report/{template}.sql", **values)


def section(like: Measurement, comparison: str, summary: digest.Digest) -> Section:
    """A table per grouping and query that the summary shows, with a column per order."""
    shown = {(row["slice"], row["query"]) for row in summary.shown}
    queries = list(split(summary.shown, "query"))
    chosen = f"query IS NULL OR list_contains({literal(queries)}::VARCHAR[], query)"
    rows = fetching.described(like, fetching.records(like, f"FROM {comparison} WHERE {chosen}"))
    by_grouping = split([row for row in rows if (row["slice"], row["query"]) in shown], "group_by")
    found = [
        table
        for group in like.groups
        for part in split(by_grouping.get(group.name, []), "place").values()
        for table in (_table(part), _changes(part))
    ]
    has_utility = like.layout.utility is not None
    lead = _LIFTS + _CUT * has_incomplete(rows) + _UTILITY * has_utility
    return Section("Other orders of reviews", [lead, *found])


def _changes(rows: Sequence[Row]) -> Table:
    def change(row: Row) -> str:
        if row["difference_p"] is None:
            return words.MISSING
        ends = interval(row["difference_low"], row["difference_high"])
        return f"{words.decimal(row['difference'])} ({ends})"

    return _by_order(rows, change, "Change from the baseline, with its 95% interval")


def _table(rows: Sequence[Row]) -> Table:
    firsts = [each[0] for each in split(rows, "order_by").values()]
    footer = [
        ["Utility seen", *(words.decimal(row["utility_seen"]) for row in firsts)],
        ["Share of the best", *(words.percent(row["utility_share"]) for row in firsts)],
    ]
    has_utility = any(row["utility_seen"] is not None for row in firsts)
    table = _by_order(rows, marked_lift, f"By {rows[0]['grouping']}{rows[0]['place']}")
    return replace(table, footer=footer if has_utility else ())


def _by_order(rows: Sequence[Row], cell: Callable[[Row], str], title: str) -> Table:
    orders = split(rows, "order_by")
    cells = {(row["order_by"], row["group_name"]): cell(row) for row in rows}
    body = [
        [group, *(cells.get((order, group), words.MISSING) for order in orders)]
        for group in words.in_natural_order(row["group_name"] for row in rows)
    ]
    return Table(["Group", *orders], body, title=title)
