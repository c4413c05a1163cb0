"""Results as small tables of text, which the page and the terminal both show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rfair_sql._base import words

Row = Mapping[str, Any]
Cells = dict[str, Callable[[Row], str]]
"""By column name, what gives a row's cell."""

DISPARITIES = ("over-exposed", "under-exposed")
_MARKS = {"over-exposed": "▲ ", "under-exposed": "▼ ", "incomplete": "? "}


SIGNIFICANT = "†"


class Best(str):
    """A cell that holds the best value of its column."""


class Unnamed(str):
    """Stands in a report for the label of a group that may be one person."""


@dataclass(frozen=True)
class Table:
    column_names: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Collection[int] = (0,)  # The others hold numbers, and align to the right.
    title: str = ""
    footer: Sequence[Sequence[str]] = ()


def summary_tables(rows: Sequence[Row], *, compact: bool = False) -> list[Table]:
    """A table per grouping and query. A compact one has room for lift's parts or its shares."""
    return [
        _summary_table(part, compact)
        for of_grouping in split(rows, "group_by").values()
        for part in split(of_grouping, "query").values()
    ]


def interval(low: float | None, high: float | None, places: int = 2) -> str:
    if low is None or high is None:
        return words.MISSING
    return (" to " if low < 0 else "–").join(words.decimal(end, places) for end in (low, high))


def depth_of(row: Row) -> str:
    """A row's `top_k` and `top_items` in words. It is empty where neither applies."""

    def first(depth: str, noun: str) -> str:
        return f"all {noun}s" if depth == "all" else f"first {words.counted(int(depth), noun)}"

    scopes = (row["top_k"], "review", "item"), (row["top_items"], "item", "query")
    return ", ".join(
        f"{first(depth, noun)} per {within}" for depth, noun, within in scopes if depth
    )


def at_depth(sentence: str, depth: str) -> str:
    """The sentence, ending with the words of `depth_of`."""
    return f"{sentence.removesuffix('.')} ({depth})." if depth else sentence


def marked_lift(row: Row) -> str:
    return _MARKS.get(row["verdict"], "") + words.decimal(row["exposure_lift"])


def has_incomplete(rows: Sequence[Row]) -> bool:
    return any(row["verdict"] == "incomplete" for row in rows)


def split(rows: Sequence[Row], column: str) -> dict[Any, list[Row]]:
    """The rows that have each value of a column, in order of first appearance."""
    parts: dict[Any, list[Row]] = {}
    for row in rows:
        parts.setdefault(row[column], []).append(row)
    return parts


def once(rows: Sequence[Row]) -> list[Row]:
    """Of two mirror images, only the first."""
    told: dict[object, Row] = {}
    for row in rows:
        group = None if row["is_mirrored"] else row["group_name"]
        told.setdefault((row["group_by"], row["place"], group), row)
    return list(told.values())


def table_of(rows: Sequence[Row], cells: Cells, title: str) -> Table:
    """A row each, by slice and group. The columns of text come first, and end with the verdict."""
    first: Cells = {}
    if rows[0]["slice"] is not None:
        first["Slice"] = lambda row: row["slice"]
    if "group_name" in rows[0]:
        first["Group"] = lambda row: row["group_name"]
    if "verdict" in rows[0]:
        first["Verdict"] = lambda row: row["verdict"]

    def order(row: Row) -> list[object]:
        return [words.natural_key(row.get(name) or "") for name in ("slice", "group_name")]

    columns = {**first, **cells}
    body = [[cell(row) for cell in columns.values()] for row in sorted(rows, key=order)]
    return Table(list(columns), body, range(len(first)), title)


def tables_of(rows: Sequence[Row], cells: Cells) -> list[Table]:
    """One for each grouping and query."""
    titled = [{**row, "title": f"By {row['grouping']}{row['under']}"} for row in rows]
    return [table_of(part, cells, title) for title, part in sorted(split(titled, "title").items())]


def _summary_table(rows: Sequence[Row], compact: bool) -> Table:
    cells: Cells = {
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        "95% interval": lambda row: interval(row["lift_low"], row["lift_high"]),
        "Chance": lambda row: interval(row["chance_low"], row["chance_high"]),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
        "By reviews": lambda row: words.decimal(row["review_lift"]),
        "By items": lambda row: words.decimal(row["item_lift"]),
        "Received": lambda row: words.percent(row["exposure_share"]),
        "Expected": lambda row: words.percent(row["expected_share"]),
        "Reviews": lambda row: f"{row['reviews']:,}",
    }
    if not rows[0]["has_query"]:
        del cells["By reviews"], cells["By items"]
    elif compact:
        del cells["Received"], cells["Expected"]
    return table_of(rows, cells, f"By {rows[0]['grouping']}{rows[0]['under']}")
