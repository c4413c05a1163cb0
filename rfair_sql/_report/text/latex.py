"""A table as LaTeX that needs no package. Users' text is shown as typed, never as markup."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._report.text.markdown import print_blocks
from rfair_sql._report.text.tables import SIGNIFICANT, Best, Table

_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    # After the end of a row, [ and * would be its options. Two dashes would become one.
    | {mark: f"{{{mark}}}" for mark in "[*-`"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", SIGNIFICANT: r"$^\dagger$"}
)


def print_text_table(table: Table, note: str = "") -> None:
    sides = ("l" if n in table.text_columns else "r" for n in range(len(table.column_names)))
    lines = [
        *([f"% {words.harmless(note)}"] if note else []),
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\hline",
        _row(table.column_names),
        r"\hline",
        *map(_row, table.rows),
        r"\hline",
        r"\end{tabular}",
    ]
    print_blocks("\n".join(lines))


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(cell: str) -> str:
    text = words.harmless(cell).translate(_ESCAPES)
    return rf"\textbf{{{text}}}" if isinstance(cell, Best) else text
