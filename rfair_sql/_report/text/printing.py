"""Chooses how results are printed for people: for a terminal, or as Markdown."""

import re
from collections.abc import Sequence
from types import ModuleType

from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import require_choice
from rfair_sql._options.loading import READABLE_FORMATS
from rfair_sql._report.text import runs
from rfair_sql._report.text.tables import Row, Table

_MOST_ROWS = 200


def printer(format: str) -> ModuleType:
    """The two modules have the same `print_` functions."""
    require_choice("format", format, READABLE_FORMATS)
    from rfair_sql._report.text import markdown, terminal

    return markdown if format == "markdown" else terminal


def print_runs(rows: Sequence[Row], baseline: str, format: str) -> None:
    """A terminal also gets the differences, as does a paper whose runs answer different queries."""
    wide = runs.side_by_side(rows, baseline, has_bold=format != "table")
    if wide:
        _print_text_table(*wide, format)
    if not wide or format == "table":
        table, legend = runs.differences(rows)
        _print_text_table(table, "" if wide else legend, format)


def print_table(relation: DuckDBPyRelation, format: str) -> None:
    """Prints any result, rounded. A long one is cut short, with a note that says so."""
    # Python would take the date -infinity for the year 1, and a month for 30 days.
    columns = [
        f"#{place}::VARCHAR" if re.search("DATE|TIME|INTERVAL", str(type_)) else f"#{place}"
        for place, type_ in enumerate(relation.types, 1)
    ]
    rows, note = relation.limit(_MOST_ROWS + 1).project(", ".join(columns)).fetchall(), ""
    cells = [[_cell(value) for value in row] for row in rows[:_MOST_ROWS]]
    texts = {index for row in rows for index, value in enumerate(row) if isinstance(value, str)}
    if len(rows) > _MOST_ROWS:
        ((count,),) = relation.aggregate("count(*)").fetchall()
        note = f"These are the first {_MOST_ROWS} of {count:,} rows. --format csv prints them all."
    _print_text_table(Table(relation.columns, cells, texts), note, format)


def _print_text_table(table: Table, note: str, format: str) -> None:
    from rfair_sql._report.text import latex

    (latex if format == "latex" else printer(format)).print_text_table(table, note)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 0.00005 else f"{value:z.4f}"
    return "" if value is None else str(value)
