"""Items and reviewers that were not given, as the reviews show them.

A column that is constant within each item is the item's. To know that takes a scan, so a column is
looked at only once a query names it. `review_count` always is, as a count would take its place.
"""

from collections.abc import Mapping, Sequence

from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.copies import counted_once
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import Expression
from rfair_sql._io.cleaning.headers import spelling

_COUNT = "review_count"


def write(engine: Engine, dataset: Dataset, role: str, own: Mapping[str, str] = {}) -> None:
    engine.run(f"CREATE OR REPLACE VIEW rfair_{role} AS {_select(engine, dataset, role, own)}")


def possible_item_columns(engine: Engine, dataset: Dataset) -> dict[str, str]:
    """The columns of the reviews by their name in the items, unless those were given.

    One such as `Review Count` is `review_count` too, which would else be the number of rows.
    """
    reading = dataset.readings.get("items")
    is_given = reading and reading.keys  # A preset derives its items without reading any.
    columns = {} if is_given else {name: name for name in engine.columns("FROM rfair_reviews")}
    counts = [name for name in columns if spelling(name) in (_COUNT, "reviewcount")]
    if counts and _COUNT not in map(str.lower, columns):
        columns[_COUNT] = counts[0]
    return columns


def adopt_item_columns(engine: Engine, dataset: Dataset, texts: Sequence[str] = ()) -> bool:
    """Gives the items the columns that a query's SQL needs. Returns whether there were any."""
    if not (columns := possible_item_columns(engine, dataset)):
        return False
    present = {name.lower(): name for name in engine.columns("FROM rfair_items")}
    expressions = [Expression(text, "The query") for text in texts]
    named = [name for name in columns if any(each.reads(name, "items") for each in expressions)]
    wanted = [name for name in named if name.lower() not in present]
    counts = [name for name in (named if texts else columns) if name.lower() == _COUNT]
    wanted += [
        name for name in counts if _is_of_items(engine, dataset, columns[name], is_used=bool(texts))
    ]
    if not wanted:
        return False
    unqualified: dict[tuple[str, ...], str] = {
        (*table, name.lower()): identifier(columns[name])
        for name in wanted
        for table in ([], ["items"])
    }
    for each in expressions:
        Ranking(engine, dataset).require_parsed(each.replacing(unqualified), each.name, ["reviews"])
    # It raises on a column that varies.
    derived = _select(engine, dataset, "items", {name: columns[name] for name in wanted})
    engine.run(f"SELECT count(COLUMNS(*)) FROM ({derived})")
    if "items" in dataset.readings:
        select = templates.render(
            "views/with_own_columns.sql",
            kept=[name for name in present.values() if name.lower() not in map(str.lower, wanted)],
            own=wanted,
            key=engine.expression(dataset.layout.items_key),
            derived=derived,
        )
        engine.run(f"CREATE OR REPLACE TABLE rfair_items AS {select}")
        return True
    earlier = [
        name
        for name in columns
        if name.lower() in present.keys() - {"item_id", "source_row"}
        and (name.lower() != _COUNT or _is_of_items(engine, dataset, columns[name], is_used=False))
    ]
    write(engine, dataset, "items", {name: columns[name] for name in earlier + wanted})
    return True


def _is_of_items(engine: Engine, dataset: Dataset, count: str, *, is_used: bool) -> bool:
    """A count that varies is taken for the items' too, and so refused, if a query uses it.

    That is unless it can be each reviewer's, which leaves the items the number of their rows.
    """

    def varies(key: str) -> bool:
        select = templates.render("views/varies.sql", key=engine.expression(key), column=count)
        return bool(engine.rows(select))

    layout = dataset.layout
    if not varies(layout.item_id):
        return True
    return is_used and (layout.reviewer_id is None or varies(layout.reviewer_id))


def _select(engine: Engine, dataset: Dataset, role: str, own: Mapping[str, str]) -> str:
    key = engine.expression(dataset.layout.key_to(role) or "NULL::VARCHAR")
    reviews = counted_once(engine, dataset.layout)
    return templates.render("views/derived.sql", role=role, key=key, own=own, reviews=reviews)
