"""Results as small tables of text, which the page and the terminal both show."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rfair_sql._base import words

Row = Mapping[str, Any]

DISPARITIES = ("over-exposed", "under-exposed")


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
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


def under_query(query: str | None) -> str:
    return "" if query is None else f" under the query {words.quoted(query)}"


def marked_lift(row: Row) -> str:
    mark = {"over-exposed": "▲ ", "under-exposed": "▼ "}.get(row["verdict"], "")
    return mark + words.decimal(row["exposure_lift"])


def split(rows: Sequence[Row], column: str) -> dict[Any, list[Row]]:
    """The rows that have each value of a column, in order of first appearance."""
    parts: dict[Any, list[Row]] = {}
    for row in rows:
        parts.setdefault(row[column], []).append(row)
    return parts


def _summary_table(rows: Sequence[Row], compact: bool) -> Table:
    cells: dict[str, Callable[[Row], str]] = {
        "Group": lambda row: row["group_name"],
        "Verdict": lambda row: row["verdict"],
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        "Chance": _chance,
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
        "By reviews": lambda row: words.decimal(row["review_lift"]),
        "By items": lambda row: words.decimal(row["item_lift"]),
        "Received": lambda row: words.percent(row["exposure_share"]),
        "Expected": lambda row: words.percent(row["expected_share"]),
        "Reviews": lambda row: f"{row['reviews']:,}",
    }
    if rows[0]["query"] is None:
        del cells["By reviews"], cells["By items"]
    elif compact:
        del cells["Received"], cells["Expected"]
    ordered = sorted(rows, key=lambda row: words.natural_key(row["group_name"]))
    body = [[cell(row) for cell in cells.values()] for row in ordered]
    title = f"By {rows[0]['grouping']}{under_query(rows[0]['query'])}"
    return Table(list(cells), body, (0, 1), title)


def _chance(row: Row) -> str:
    if row["chance_low"] is None or row["chance_high"] is None:
        return words.MISSING
    return f"{words.decimal(row['chance_low'])}–{words.decimal(row['chance_high'])}"
