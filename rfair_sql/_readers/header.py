"""Finds the header among a table's first rows, and makes column names of it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, excerpt
from rfair_sql._readers import limits
from rfair_sql._readers.reading import Context, DataFile

_LATEST_HEADER = 30
_FIGURE = re.compile(r"[-+]?\d[\d.,:/ -]*")


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def usual_width(rows: Iterable[Sequence[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of cells above one, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    ((width, count),) = widths.most_common(1) or [(1, 0)]
    return count, width


def find_header(rows: Sequence[Sequence[str]], file: DataFile, context: Context) -> int:
    """The index of the first row that is as full as any row of words. Titles are less full."""
    top = {index: row for index, row in enumerate(rows[:_LATEST_HEADER]) if not is_blank(row)}
    if not top:
        raise RFairError(f"{file.shown} is empty. It needs a header and at least one row.")
    _, width = usual_width(rows)

    def fullness(row: Sequence[str]) -> int:
        # The first column counts as named, as pandas and R leave their index without a name.
        return 1 + sum(bool(cell.strip()) for cell in row[1:width])

    worded = [row for row in top.values() if not any(_FIGURE.fullmatch(c.strip()) for c in row)]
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
    if all(_FIGURE.fullmatch(cell.strip()) for cell in top[header]):
        context.warnings.append(
            f"The first row of {file.shown} is all figures, yet is taken for its header. If it is "
            "data, add a header above it."
        )
    return header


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
