"""Leaves out the rows of a table that are no data: the header again, and totals at the end."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import counted, excerpt
from rfair_sql._io.cleaning.headers import is_blank, looks_numeric, tidy_name
from rfair_sql._io.formulas import unguarded
from rfair_sql._io.reading import Context, DataFile

Row = Sequence[str]

_TOTAL = r"(?:(?:grand )?totals?|sum|average|gesamt|summe):?"
_IS_TOTAL = re.compile(_TOTAL, re.IGNORECASE).fullmatch
_AMOUNT = re.compile(r"[^\w]{0,2}(\d[\d\s'’]*([.,]\d{3})*([.,]\d+)?)?[^\w]{0,2}")
# The first cell may be a nameless index, or follow a byte-order mark.
_TELLING_CELLS = 2


def may_end_in_totals(ending: bytes) -> bool:
    last_line = ending.rstrip(b'\r\n\t ,;|"').rpartition(b"\n")[2]
    return bool(re.match(rf"(?i)\W*{_TOTAL}\b", last_line.decode(errors="replace")))


def may_be_header_sql(header: Row, columns: Sequence[str]) -> str:
    """A cheap condition that every repeated header meets."""
    if not (names := sorted(_words(header))):
        return "false"
    longest = 2 * max(len(name.encode()) for name in names)
    return " OR ".join(
        f"CASE WHEN strlen({column}) <= {longest} "
        f"THEN contains({literal(names)}, lower(trim({column}))) ELSE false END"
        for column in columns[:_TELLING_CELLS]
    )


def data_rows(rows: Iterable[Row], header: Row, file: DataFile, context: Context) -> Iterator[Row]:
    filled = (row for row in rows if not is_blank(row))
    return _without_totals(_without_headers(filled, header, file, context), file, context)


def _without_headers(
    rows: Iterable[Row], header: Row, file: DataFile, context: Context
) -> Iterator[Row]:
    names, repeats = _words(header), 0
    for number, row in enumerate(rows, 1):
        is_suspect = any(cell.strip().lower() in names for cell in row[:_TELLING_CELLS])
        if not is_suspect or len(names & _words(row)) <= max(1, len(names) / 2):
            yield row
        elif all(map(_is_heading, row, header)):
            repeats += 1
        elif any(map(looks_numeric, header)):  # It may be data itself, whose words recur.
            yield row
        else:
            raise RFairError(
                f"{file.shown} has a second header, with other columns, in data row {number:,}. "
                "Save each table as a file of its own or, if the file has no header at all, name "
                "its columns with columns (--columns)."
            )
    if repeats:
        context.warnings.append(f"Left out {counted(repeats, 'repeated header')} of {file.shown}.")


def _without_totals(rows: Iterable[Row], file: DataFile, context: Context) -> Iterator[Row]:
    """An item may be called Total too. Then it has other rows, or this one is like the others."""
    labels: Counter[str] = Counter()
    items: set[str] = set()
    held: list[Row] = []
    above: Row = ()
    for row in rows:
        if _IS_TOTAL(label := _first_cell(row)):
            labels[label] += 1
            held.append(row)
            if _has_words(row) or not _has_gaps(row, above):
                items.add(label)
        else:
            yield from held
            yield row
            held, above = [], row
    totals = []
    for row in held:
        label = _first_cell(row)
        if labels[label] > 1 and label not in items:
            raise RFairError(
                f"{file.shown} has {labels[label]:,} rows of totals among its data, which start "
                f"with {excerpt(label)}. Delete them."
            )
        if above and labels[label] == 1 and _is_totals(row, above, file):
            totals.append(label)
        else:
            yield row
    if totals:
        context.warnings.append(
            f"Left out {counted(len(totals), 'row')} of totals at the end of {file.shown}, "
            f"starting with {excerpt(totals[0])}."
        )


def _is_totals(row: Row, above: Row, file: DataFile) -> bool:
    """Totals have only amounts, and leave empty the cells that cannot be added up."""
    if _has_words(row) == _has_gaps(row, above):
        raise RFairError(
            f"{file.shown} ends in a row that starts with {excerpt(_first_cell(row))}, and may be "
            "totals or data. Delete it if it is totals, or else move it above another row."
        )
    return not _has_words(row)


def _has_words(row: Row) -> bool:
    """Other than its label. A date is one too."""
    return sum(not _AMOUNT.fullmatch(cell.strip()) for cell in row) > 1


def _has_gaps(row: Row, above: Row) -> bool:
    return any(upper.strip() and not cell.strip() for cell, upper in zip(row, above, strict=False))


def _first_cell(row: Row) -> str:
    return next(filter(None, map(str.strip, row)))


def _name(cell: str) -> str:
    return tidy_name(unguarded(cell)).strip('\ufeff"').lower()


def _is_heading(cell: str, name: str) -> bool:
    """A nameless column has been given a name, and a second `a` is `a_2`."""
    return not _name(cell) or _name(cell) in (_name(name), re.sub(r"_\d+$", "", _name(name)))


def _words(row: Row) -> set[str]:
    return {_name(cell) for cell in row if not looks_numeric(cell)} - {""}
