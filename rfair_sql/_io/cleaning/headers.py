"""Finds the header among a table's first rows, and makes column names of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, excerpt
from rfair_sql._io import limits
from rfair_sql._io.cleaning.column import MISSING
from rfair_sql._io.reading import Context, DataFile

_LATEST_HEADER = 30
_NUMERIC = re.compile(r"[-+]?\d[\d.,:/ -]*")


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def looks_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell.strip()))


def usual_width(rows: Iterable[Sequence[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    ((width, count),) = widths.most_common(1) or [(1, 0)]
    return count, width


def find_header(
    rows: Sequence[Sequence[str]], file: DataFile, context: Context
) -> tuple[Sequence[str], int]:
    """The first row that is as full as any row of words, and the index of the row after it.

    Titles are less full.
    """
    top = {index: row for index, row in enumerate(rows[:_LATEST_HEADER]) if not is_blank(row)}
    if not top:
        raise RFairError(f"{file.shown} is empty. It needs a header and at least one row.")
    _, width = usual_width(rows)
    if context.options["columns"]:
        return _given_header(list(top.items()), width, file, context)

    def fullness(row: Sequence[str]) -> int:
        # The first column counts as named, as pandas and R leave their index without a name.
        return 1 + sum(bool(cell.strip()) for cell in row[1:width])

    worded = [row for row in top.values() if not any(map(looks_numeric, row))]
    needed = max([*map(fullness, worded), max(map(fullness, top.values())) // 2])
    # Below a full row that names a key there is only data, however much of it is words.
    header = next(
        index
        for index, row in top.items()
        if fullness(row) >= needed
        or (fullness(row) > max(2, needed / 2) and context.keys & set(map(spelling, row)))
    )
    if above := [row for index, row in top.items() if index < header]:
        context.warnings.append(
            f"Skipped {counted(len(above), 'row')} above the header of {file.shown}, starting "
            f"with {excerpt(' '.join(above[0]).strip())}."
        )
    if _is_like_data(top[header], [row for index, row in top.items() if index > header]):
        context.warnings.append(
            f"The first row of {file.shown} has numbers where its data has, yet is taken for its "
            "header. If it is data, name the columns with columns (--columns)."
        )
    return top[header], header + 1


def _is_like_data(header: Sequence[str], rows: list[Sequence[str]]) -> bool:
    """Whether numbers head every column of numbers."""
    return all(map(looks_numeric, _above_numbers(header, rows) or header))


def _is_like_header(first: Sequence[str], rows: list[Sequence[str]]) -> bool:
    """Whether words head every column of numbers, and there is one."""
    above_numbers = _above_numbers(first, rows)
    return bool(above_numbers) and not any(
        re.search(r"^\W*\d", cell) or cell.strip().lower() in MISSING for cell in above_numbers
    )


def _above_numbers(first: Sequence[str], rows: list[Sequence[str]]) -> list[str]:
    return [
        cell
        for place, cell in enumerate(first)
        if rows and all(len(row) > place and looks_numeric(row[place]) for row in rows)
    ]


def _given_header(
    top: list[tuple[int, Sequence[str]]], width: int, file: DataFile, context: Context
) -> tuple[Sequence[str], int]:
    names, (index, first) = list(context.options["columns"] or ()), top[0]
    if len(names) > width or not all(
        is_blank(row[len(names) :]) for _, row in top if len(row) == width
    ):
        raise RFairError(
            f"columns has {counted(len(names), 'name')}, and the rows of {file.shown} have "
            f"{counted(width, 'field')}. Name each field once, in order."
        )
    if [*map(spelling, first[: len(names)])] == [*map(spelling, names)]:
        return names, index + 1
    if _is_like_header(first, [row for _, row in top[1:]]):
        raise RFairError(
            f"The first row of {file.shown} looks like a header, and columns would make it data. "
            "Leave columns (--columns) out or, if it is data, write the names above it."
        )
    return names, 0


def column_names(cells: Sequence[str], file: DataFile) -> list[str]:
    if len(cells) > limits.COLUMNS:
        raise RFairError(
            f"{file.shown} has {len(cells):,} columns, past the limit of {limits.COLUMNS:,}. "
            "Check that it holds one review a row."
        )
    names: dict[str, str] = {}
    for place, cell in enumerate(cells, 1):
        name = stem = tidy_name(cell) or f"column{place}"
        copies = 1
        while name.lower() in names:
            copies += 1
            name = f"{stem}_{copies}"
        names[name.lower()] = name
    return list(names.values())


def tidy_name(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\0", "").split())


def spelling(name: str) -> str:
    """What `Item ID`, `item-id` and `item_id` have in common."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def respelled(columns: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """New names for columns such as `Item ID`, when the user asks for `item_id`."""
    present, asked = {name.lower() for name in columns}, {name.lower() for name in wanted}
    missing = {spelling(name): name for name in wanted if name.lower() not in present}
    return {
        column: missing.pop(spelling(column))
        for column in columns
        if spelling(column) in missing and column.lower() not in asked
    }
