"""Excel workbooks."""

import datetime
import posixpath
import re
import shutil
import zipfile
import zlib
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._base.words import counted, listed
from rfair_sql._io import limits
from rfair_sql._io.cleaning.headers import column_names, find_header, spelling
from rfair_sql._io.cleaning.other_rows import data_rows
from rfair_sql._io.formats.csv import clean_copy
from rfair_sql._io.locations.unpacking import open_member, require_unpacked_size
from rfair_sql._io.reading import Context, DataFile, Scan

_TOP_ROWS = 200
_EVERY_SHEET = "*"
_ERROR_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[^>]* t="e")[^>]* r="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)', re.S
)
# A formula whose result is empty text has t="str", and no value either.
_BARE_FORMULA = re.compile(
    rb'<c(?![^>]* t="str")[^>]* r="([A-Z]+)(\d+)"[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?!\s*<v[^>]*>[^<])'
)
_NOT_CALCULATED = object()
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
# A row or a cell, its place if it gives one, and a mark if it is empty.
_PLACE = re.compile(
    rb"""<(?:\w+:)?(row|c)\b(?:[^>]*?\sr\s*=\s*["']([A-Za-z]*)(\d+))?[^>]*>((?<=/>)|\s*</)?"""
)
_CELLS_PER_VALUE = 10


def scan_xlsx(file: DataFile, context: Context) -> list[tuple[DataFile, Scan]]:
    """One sheet or, with `sheet="*"`, each."""
    try:
        sheets = _sheets(file, context)
    except (
        zipfile.BadZipFile,
        zlib.error,
        CalamineError,
        KeyError,
        SyntaxError,
        EOFError,
    ) as error:
        raise RFairError(
            f"Cannot open {file.shown} as a workbook: it is empty, cut off, locked or of another "
            f"format ({error}). Save it again as .xlsx or CSV."
        ) from error
    if context.options["sheet"] != _EVERY_SHEET or not any(sheets.values()):
        return [(file, _scan(sheets[_data_sheet(sheets, file, context)], file, context))]
    parts = {name: replace(file, shown=f"the sheet {name!r} of {file.shown}") for name in sheets}
    scans = {name: _scan(rows, parts[name], context, name) for name, rows in sheets.items() if rows}
    headers = {
        name: frozenset(map(str.lower, scan.columns)) - {"sheet"} for name, scan in scans.items()
    }
    usual = max(headers.values(), key=lambda each: ([*headers.values()].count(each), len(each)))
    if others := [repr(name) for name, header in headers.items() if not header & usual]:
        context.warnings.append(
            f"Skipped {listed(others)} of {file.shown}, with no column of the other sheets."
        )
    return [(parts[name], scan) for name, scan in scans.items() if headers[name] & usual]


def _scan(
    cells: list[list[object]], file: DataFile, context: Context, sheet: str | None = None
) -> Scan:
    top = [list(map(_as_text, row)) for row in cells[:_TOP_ROWS]]
    header, start = find_header(top, file, context)
    rows = (
        [row[: len(header)] for row in cells[start:]]
        if len(header) < len(top[0])
        else cells[start:]
    )
    if any(cell != "" for row in cells[start:] for cell in row[len(header) :]):
        raise RFairError(f"{file.shown} has more columns than columns names. Name each, in order.")
    if any(cell is _NOT_CALCULATED for row in cells[max(0, start - 1) :] for cell in row):
        raise RFairError(
            f"{file.shown} has formulas that were never calculated, so it lacks their values. Open "
            "it in a spreadsheet and save it, or write the values in their place."
        )
    added = [] if sheet is None else [sheet]
    names = column_names(["sheet"] * len(added) + list(header), file)
    numeric = [
        name
        for place, name in enumerate(names[len(added) :])
        if all(
            type(row[place]) in (int, float) or row[place] in ("", header[place]) for row in rows
        )
    ]
    texts = data_rows((list(map(_as_text, row)) for row in rows), header, file, context)
    scan = clean_copy(([*added, *row] for row in texts), names, context)
    return replace(scan, stored_as=dict.fromkeys(numeric, "number"))


def _sheets(file: DataFile, context: Context) -> dict[str, list[list[object]]]:
    """The rows of each sheet that may be the one to read, less blank rows and the margin."""
    path, sheets = _unpacked(file, context), {}
    with zipfile.ZipFile(path) as archive, CalamineWorkbook.from_path(path) as workbook:
        for name in _candidate_sheets(workbook, file, context):
            markup = _sheet_markup(archive, name)
            _require_compact(markup, name, file)
            cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            mended = _unmerged(_with_bare_formulas(_with_errors(cells, markup), markup), markup)
            rows = [row for row in mended if any(cell != "" for cell in row)]
            firsts = (next(i for i, cell in enumerate(row) if cell != "") for row in rows)
            margin = min(firsts, default=0)
            sheets[name] = [row[margin:] for row in rows] if margin else rows
    return sheets


def _unpacked(file: DataFile, context: Context) -> Path:
    """A plain, uncompressed copy. Calamine refuses the odd zips of programs such as Hancom."""
    path = context.scratch_file(".xlsx")
    with zipfile.ZipFile(file.path) as archive, zipfile.ZipFile(path, "w") as copy:
        members = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
        require_unpacked_size(file, sum(m.file_size for m in members.values()), limits.XLSX_BYTES)
        for name, member in members.items():
            with (
                open_member(archive, member, file.shown) as packed,
                copy.open(name, "w") as unpacked,
            ):
                shutil.copyfileobj(packed, unpacked)
    return path


def _candidate_sheets(workbook: CalamineWorkbook, file: DataFile, context: Context) -> list[str]:
    sheet = context.options["sheet"]
    if sheet not in (None, _EVERY_SHEET) and len(workbook.sheet_names) > 1:
        require_choice("sheet", str(sheet), workbook.sheet_names)
        return [str(sheet)]
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    if sheet == _EVERY_SHEET and (
        hidden := [repr(s.name) for s in sheets if s.name not in visible]
    ):
        context.warnings.append(f"Skipped what is hidden in {file.shown}: {listed(hidden)}.")
    return visible or workbook.sheet_names[:1]


def _data_sheet(sheets: dict[str, list[list[object]]], file: DataFile, context: Context) -> str:
    """The one sheet that names the key columns or, failing that, holds a table."""
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]

    def keys_named(name: str) -> int:
        return len(context.keys & {spelling(str(c)) for row in sheets[name][:30] for c in row})

    best = [name for name in tables if keys_named(name) == max(map(keys_named, tables))]
    if len(best) > 1:
        raise RFairError(
            f"{file.shown} has tables on the sheets {', '.join(map(repr, best))}. Choose one with "
            "sheet (--sheet), or all with '*'."
        )
    if len(tables) > 1:
        context.warnings.append(f"Read only the sheet {best[0]!r} of {file.shown}.")
    return best[0] if best else max(sheets, key=lambda name: len(sheets[name]))


def _sheet_markup(archive: zipfile.ZipFile, name: str) -> bytes:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    sheet = {each.get("name"): each for each in workbook.iterfind(".//{*}sheet")}[name]
    link = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
    return archive.read(posixpath.join("/xl", targets[link]).lstrip("/"))


def _require_compact(markup: bytes, name: str, file: DataFile) -> None:
    """Calamine allocates the whole rectangle, so one stray cell far away could exhaust memory."""
    rows = columns = values = row = column = 0
    for place in _PLACE.finditer(markup):
        tag, letters, number, empty = place.groups()
        if tag == b"row":
            row, column = int(number or row + 1), 0
            continue
        column = _column_number(letters) if letters else column + 1
        if empty is None:
            values += 1
            rows, columns = max(rows, int(number or row)), max(columns, column)
    limit = min(limits.XLSX_CELLS, max(limits.XLSX_SPARSE_CELLS, _CELLS_PER_VALUE * values))
    if rows * columns > limit:
        raise RFairError(
            f"The sheet {name!r} of {file.shown} spans {rows:,} rows and {columns:,} columns for "
            f"{counted(values, 'value')}, past the limit of {limit:,} cells. Delete stray cells, "
            "to which Ctrl+End leads, or save it as CSV."
        )


def _with_errors(rows: list[list[Any]], markup: bytes) -> list[list[Any]]:
    """Puts back cells such as #DIV/0!, which calamine reads as empty."""
    if b't="e"' in markup:
        for letters, number, error in _ERROR_CELL.findall(markup):
            rows[int(number) - 1][_column_number(letters) - 1] = error.decode()
    return rows


def _with_bare_formulas(rows: list[list[Any]], markup: bytes) -> list[list[Any]]:
    """Marks the formulas that have no saved value, which calamine reads as empty."""
    found = _BARE_FORMULA.findall(markup) if b"<f" in markup else []
    places = [(int(number) - 1, _column_number(letters) - 1) for letters, number in found]
    if not places or not rows:
        return rows
    width = max(len(rows[0]), *(column + 1 for _, column in places))
    rows = [row + [""] * (width - len(row)) for row in rows]
    for row, column in places:
        if row < len(rows):
            rows[row][column] = _NOT_CALCULATED
    return rows


def _unmerged(rows: list[list[Any]], markup: bytes) -> list[list[Any]]:
    """A value that spans rows belongs to each. One that spans columns is a title, and stays one."""
    for letters, first, last in _MERGED.findall(markup):
        column, spanned = _column_number(letters) - 1, rows[int(first) - 1 : int(last)]
        for row in spanned[1:]:
            if column < len(row) and any(cell != "" for cell in row):
                row[column] = spanned[0][column]
    return rows


@lru_cache(maxsize=limits.COLUMNS)
def _column_number(letters: bytes) -> int:
    last_first = reversed(letters.upper())
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(last_first))


def _as_text(cell: object) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        case datetime.datetime():
            return cell.isoformat(" ")
        case _:
            return str(cell)
