"""Tables and sentences as GitHub's Markdown. Users' text is shown as typed, never as markup."""

import io
import re
import sys
from collections.abc import Iterable, Sequence

from rfair_sql._base import words
from rfair_sql._report.page.html import Section
from rfair_sql._report.text.tables import Best, Table

# An underscore within a word is no markup. A colon may start an emoji or a link.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[-=\s]|$)")
# GitHub links a person or an issue even after a backslash, but not across a comment.
_MENTION = re.compile(r"(@(?=\w)|#(?=\d))")


def print_summary(
    *,
    headline: str,
    support: str,
    points: Iterable[str],
    tables: Iterable[Table],
    notes: Iterable[str],
    sections: Iterable[Section],
) -> None:
    print_blocks(
        f"**{_line(headline)}**",
        _line(support),
        "\n".join(f"- {_line(point)}" for point in points),
        *map(_table, tables),
        *(f"> Note: {_line(note)}" for note in notes),
        *map(_section, sections),
    )


def print_next_step(purpose: str, text: str) -> None:
    print_blocks(f"**Next:** {_line(purpose)}")
    print_preformatted(text)


def print_section(section: Section) -> None:
    print_blocks(_section(section))


def print_text_table(table: Table, note: str = "") -> None:
    print_blocks(_table(table), _line(note))


def print_preformatted(text: str) -> None:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    print_blocks("\n".join([f"{fence}text", words.harmless(text, keep="\n"), fence]))


def _section(section: Section) -> str:
    parts = [
        _line(part) if isinstance(part, str) else _table(part)
        for part in section.parts
        if isinstance(part, str | Table)
    ]
    return "\n\n".join([f"### {_line(section.title)}", *parts])


def _table(table: Table) -> str:
    columns = range(len(table.column_names))
    rule = "".join("|:--" if index in table.text_columns else "|--:" for index in columns) + "|"
    title = [f"#### {_line(table.title)}", ""] if table.title else []
    return "\n".join(
        [*title, _row(table.column_names), rule, *map(_row, [*table.rows, *table.footer])]
    )


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def _cell(cell: str) -> str:
    return f"**{_escaped(cell)}**" if isinstance(cell, Best) else _escaped(cell)


def _line(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", _escaped(text).strip())


def _escaped(text: str) -> str:
    return _MENTION.sub(r"\1<!-- -->", _MARKUP.sub(r"\\\g<0>", words.harmless(text)))


def print_blocks(*blocks: str) -> None:
    """In UTF-8 whatever the locale, and with an empty line last, so that outputs can be joined."""
    text = "".join(f"{block}\n\n" for block in blocks if block)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(text)
