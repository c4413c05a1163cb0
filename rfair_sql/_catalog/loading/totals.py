"""Stores published totals, or the histograms that make them, as `rfair_totals`."""

import re

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, identifier
from rfair_sql._base.words import counted
from rfair_sql._catalog import derived
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.loading.preparing import id_columns
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import Expression
from rfair_sql._io import Reading, read, require_parsed
from rfair_sql._options.declaring import picked
from rfair_sql._options.loading import LoadOptions, ReadOptions, Source

_READ = "_rfair_table_of_totals"


def store(engine: Engine, dataset: Dataset, options: LoadOptions) -> None:
    ranking, source, histogram = Ranking(engine, dataset), options["totals"], options["histogram"]
    if source is not None and histogram:
        raise RFairError("totals and histogram both count an item's reviews. Give one of them.")
    dataset.histogram = histogram
    if count := options["review_count"]:
        dataset.review_count = ranking.typed(count)
    if source is not None:
        dataset.totals = _from_table(ranking, source, options)
    elif histogram:
        dataset.totals = _from_histogram(ranking, histogram)
    elif dataset.review_count:
        _give_to_items(ranking, dataset.review_count)
    if dataset.totals:
        _check(ranking, dataset.totals)


def _from_table(ranking: Ranking, source: Source, options: LoadOptions) -> Reading:
    engine, layout, given = ranking.engine, ranking.layout, ranking.dataset.review_count
    reading = read(
        engine,
        source,
        name=_READ,
        options=picked(ReadOptions, options) | {"copy": False, "sheet": None},
        keys=id_columns(layout.item_id) + id_columns(layout.items_key),
        mentioned=["total", "review_count"],
    )
    columns = list(engine.columns(f"FROM {_READ}"))

    def has(sql: str) -> bool:
        named = (each.path[-1] for each in Expression(sql).mentions)
        return set(named) <= set(map(str.lower, columns))

    key = layout.item_id if has(layout.item_id) or not has(layout.items_key) else layout.items_key
    snapshot = layout.snapshot if layout.snapshot and has(layout.snapshot) else None
    needed = {f"item_id, in {reading.origin},": key, "Every table of totals": "total"}
    require_valid(engine, f"SELECT {engine.expression(key)}, total FROM {_READ}", needed, columns)
    require_parsed(engine, _READ, reading, ["total"], option="totals")
    own_count = (given or "review_count") if has(given or "review_count") else None
    counts = None if own_count else _of_lists(ranking, {})
    dropped = ("item_id", "total", "review_count", "source_row", "filename")
    select = templates.render(
        "views/totals.sql",
        rows=_READ,
        key=engine.expression(key),
        snapshot=snapshot and engine.expression(snapshot),
        kinds=[name for name in columns if name.lower() not in dropped],
        own_count=own_count and engine.expression(own_count),
        counts=counts,
    )
    engine.run(f"CREATE TABLE rfair_totals AS {select}")
    engine.drop(_READ)
    return reading


def _from_histogram(ranking: Ranking, histogram: str) -> Reading:
    engine = ranking.engine
    named = re.fullmatch(r'(?s)\s*"?([^="]+?)"?\s*=(.+)', histogram)
    present = {name.lower(): name for name in ranking.columns["reviews"]}
    if not named or named[1].lower() not in present:
        raise RFairError(
            "histogram takes a column of the reviews, =, and what counts its values in each item, "
            f"as in stars=[one, two, three, four, five]. It is: {histogram}"
        )
    lists = _of_lists(ranking, {"histogram": ranking.typed(named[2])})
    if lists is None:
        raise RFairError(
            "A histogram counts ratings without text too, which are never shown. So it needs "
            "review_count (--review-count): how many written reviews each item has in all."
        )
    kind = present[named[1].lower()]
    with engine.scratch(templates.render("views/histogram.sql", lists=lists)) as bars:
        are_numbers = engine.value(f"SELECT bool_and(number IS NOT NULL) FROM {bars}")
        snapshot = "rfair_snapshot, " * bool(ranking.layout.snapshot)
        engine.run(
            f"CREATE TABLE rfair_totals AS SELECT item_id, {snapshot}"
            f"{'number' if are_numbers else 'label'} AS {identifier(kind)}, total, review_count "
            f"FROM {bars}"
        )
        held = ranking.select(carried={"kind": identifier(kind)})
        engine.run(templates.render("views/histogram_direction.sql", bars=bars, held=held))
    return Reading("the histograms")


def _of_lists(ranking: Ranking, wanted: dict[str, str]) -> str | None:
    """A query for each list's review_count and other values, unless there is no such count.

    They are the items' or else stand beside each review, as those of the object around it do.
    """
    dataset, engine = ranking.dataset, ranking.engine
    of_reviews = map(str.lower, ranking.columns["reviews"])
    is_beside = "histogram" in wanted and "review_count" in of_reviews
    if not (dataset.review_count or ranking.has_review_count or is_beside):
        return None
    wanted = wanted | {"review_count": dataset.review_count or "review_count"}
    of_items = {name.lower() for name in ranking.columns.get("items", [])}
    of_items -= {"review_count"} if dataset.derives_review_count else set()
    for option, sql in wanted.items():
        expression = Expression(sql, option)
        paths = [each.path for each in expression.mentions if each.path[0] in of_items]
        qualified = {path: ".".join(["items", *map(identifier, path)]) for path in paths}
        wanted[option] = expression.replacing(qualified)
    wanted["review_count"] = ranking.parsed(wanted["review_count"], "review_count")
    carried = {name: engine.expression(sql) for name, sql in wanted.items()}
    reviews = ranking.select(options=wanted, carried=carried, up_to="_rfair_chosen")
    return templates.render("views/list_values.sql", reviews=reviews, names=list(wanted))


def _give_to_items(ranking: Ranking, count: str) -> None:
    engine = ranking.engine
    derived.adopt_item_columns(engine, ranking.dataset, [count])
    Ranking(engine, ranking.dataset).require_parsed(count, "review_count", ["items"])
    select = f"SELECT {engine.expression(count)} FROM rfair_items AS items"
    require_valid(engine, select, {"review_count": count}, engine.columns("FROM rfair_items"))


def _check(ranking: Ranking, reading: Reading) -> None:
    """Raises what a measure would, and counts what it leaves out."""
    rows = call("_rfair_total_rows", "rfair_totals", "item_id", None, None, None, None, ["1"], None)
    reviews = ranking.select(up_to="_rfair_chosen")
    (found,) = ranking.engine.records(
        templates.render("views/total_faults.sql", total_rows=rows, reviews=reviews)
    )
    if count := found["items_without_totals"]:
        reading.warnings.append(
            f"{counted(count, 'item has', 'items have')} no totals, or no review_count, and the "
            "lifts leave them out."
        )
    if count := found["items_without_pages"]:
        reading.warnings.append(
            f"{counted(count, 'item has', 'items have')} totals and no page, and the lifts leave "
            "them out."
        )
