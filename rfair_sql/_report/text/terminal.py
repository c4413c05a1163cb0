"""Tables and sentences on standard output. Users' text is shown as typed, never as markup."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from rfair_sql._base import words
from rfair_sql._base.messages import say
from rfair_sql._report.text.tables import Table

if TYPE_CHECKING:
    from rfair_sql._report.page.html import Section

WIDTH = 100
_NARROWEST_TEXT = 13
_GAP = 2
_STYLES = {
    **dict.fromkeys(("over-exposed", "higher"), "bold yellow"),
    **dict.fromkeys(("under-exposed", "lower"), "bold cyan"),
    "mix": "italic",
    "too few": "dim",
}


def print_summary(
    *,
    headline: str,
    support: str,
    points: Iterable[str],
    tables: Iterable[Table],
    notes: Sequence[str],
    sections: Iterable["Section"],
) -> None:
    """Prints what was found, then a table per grouping."""
    print_sentences([headline], style="bold")
    print_sentences([support] if support else [])
    print_sentences(points, bullet="- ")
    for table in tables:
        print()
        print_text_table(table)
    if notes:
        print()
        print_sentences(notes, bullet="Note: ")
    for section in sections:
        print()
        print_section(section)


def print_next_step(purpose: str, text: str) -> None:
    """The text is never wrapped, so that it can be pasted."""
    print()
    print_sentences([f"Next: {purpose}"], style="bold")
    print_preformatted(text)


def print_section(section: "Section") -> None:
    """Prints the sentences and tables of a section of the report."""
    print_sentences([section.title], style="bold")
    for part in section.parts:
        if isinstance(part, str):
            print_sentences([part])
        elif isinstance(part, Table):
            print()
            print_text_table(part)


def print_sentences(sentences: Iterable[str], *, bullet: str = "", style: str = "") -> None:
    console = Console()
    for sentence in sentences:
        lines = _text(words.harmless(sentence), style).wrap(
            console, min(_room(), WIDTH) - len(bullet)
        )
        for number, line in enumerate(lines):
            line.rstrip()
            console.print(Text(" " * len(bullet) if number else bullet) + line, soft_wrap=True)


def print_text_table(table: Table, note: str = "") -> None:
    """Prints a table. Long labels fold to make it fit; numbers never do."""
    print_sentences([table.title] if table.title else [], style="bold")
    column_names = [_text(words.harmless(column_name)) for column_name in table.column_names]
    rows = [[_text(words.harmless(cell)) for cell in row] for row in [*table.rows, *table.footer]]
    widths = _widths(table, column_names, rows)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for index, column_name in enumerate(column_names):
        is_text = index in table.text_columns
        grid.add_column(
            column_name,
            justify="left" if is_text else "right",
            width=widths[index],
            overflow="fold",
        )
    for row in rows:
        for column_name, cell in zip(column_names, row, strict=True):
            if column_name.plain.lower() == "verdict":
                cell.stylize(_STYLES.get(cell.plain, ""))
        grid.add_row(*row)
    console = Console(width=sum(widths) + _GAP * len(widths))
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))
    if note:
        say(note)


def _widths(table: Table, column_names: list[Text], rows: list[list[Text]]) -> list[int]:
    widths = [
        max(cell_len(cell.plain) for cell in each) for each in zip(column_names, *rows, strict=True)
    ]
    while sum(widths) + _GAP * (len(widths) - 1) > _room():
        widest = max(table.text_columns, key=widths.__getitem__, default=None)
        if widest is None or widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    return widths


def _room() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH


def _text(text: str, style: str = "") -> Text:
    """Spells out what the output's encoding lacks, as a pipe on Windows lacks most things."""
    encoding = sys.stdout.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(str.maketrans("“”−–×▲▼", '""--x^v'))
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)


def print_preformatted(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
