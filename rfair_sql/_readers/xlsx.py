"""Excel workbooks."""

import datetime
import posixpath
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._readers import limits
from rfair_sql._readers.csv import clean_copy
from rfair_sql._readers.header import column_names, find_header, spelling
from rfair_sql._readers.paths import require_unpacked_size
from rfair_sql._readers.reading import Context, DataFile, Scan

_TOP_ROWS = 200
_ERROR_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[^>]* t="e")[^>]* r="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?<(?:\w+:)?v>([^<]*)', re.S
)
_CELL_PLACE = re.compile(rb' r="([A-Z]+)(\d+)"[^>/]*>')


def scan_xlsx(file: DataFile, context: Context) -> Scan:
    try:
        cells = _cells(file, context)
    except (zipfile.BadZipFile, zlib.error, CalamineError, KeyError, SyntaxError) as error:
        raise RFairError(
            f"Cannot open {file.shown} as a workbook: it is empty, cut off, locked or of another "
            f"format ({error}). Save it again as .xlsx or CSV."
        ) from error
    top = [list(map(_as_text, row)) for row in cells[:_TOP_ROWS]]
    start = find_header(top, file, context)
    names = column_names(top[start], file)
    rows = cells[start + 1 :]
    numeric = [
        name
        for place, name in enumerate(names)
        if all(type(row[place]) in (int, float) or row[place] == "" for row in rows)
    ]
    scan = clean_copy((list(map(_as_text, row)) for row in rows), names, context)
    return replace(scan, stored_as=dict.fromkeys(numeric, "number"))


def _cells(file: DataFile, context: Context) -> list[list[object]]:
    with zipfile.ZipFile(file.path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_unpacked_size(file, size, limits.XLSX_BYTES)
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheets = {}
            for name in _candidate_sheets(workbook, context):
                markup = _sheet_markup(archive, name)
                _require_compact(markup, file)
                sheet = workbook.get_sheet_by_name(name)
                sheets[name] = _with_errors(sheet.to_python(skip_empty_area=False), markup)
    name = _data_sheet(sheets, file, context)
    rows = [row for row in sheets[name] if any(cell != "" for cell in row)]
    margin = min((next(i for i, cell in enumerate(row) if cell != "") for row in rows), default=0)
    return [row[margin:] for row in rows] if margin else rows


def _candidate_sheets(workbook: CalamineWorkbook, context: Context) -> list[str]:
    if (sheet := context.options["sheet"]) is not None and len(workbook.sheet_names) > 1:
        require_choice("sheet", sheet, workbook.sheet_names)
        return [sheet]
    return [
        each.name
        for each in workbook.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ] or workbook.sheet_names[:1]


def _data_sheet(sheets: dict[str, list[list[object]]], file: DataFile, context: Context) -> str:
    """The one sheet that names the key columns or, failing that, holds a table."""
    tables = [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]

    def keys_named(name: str) -> int:
        return len(context.keys & {spelling(str(c)) for row in sheets[name][:30] for c in row})

    best = [name for name in tables if keys_named(name) == max(map(keys_named, tables))]
    if len(best) > 1:
        raise RFairError(
            f"{file.shown} has tables on the sheets {', '.join(map(repr, best))}. Choose one with "
            "sheet (--sheet)."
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


def _require_compact(markup: bytes, file: DataFile) -> None:
    """Calamine allocates the whole rectangle, so one stray cell far away could exhaust memory."""
    columns = rows = 0
    for cell in _CELL_PLACE.finditer(markup):
        if len(cell[1]) > 1:
            columns = max(columns, _column_number(cell[1]))
        rows = int(cell[2])
    if columns * rows > limits.XLSX_CELLS:
        raise RFairError(
            f"A sheet of {file.shown} spans {rows:,} rows and {columns:,} columns, past the limit "
            f"of {limits.XLSX_CELLS:,} cells. Delete stray cells, or save it as CSV."
        )


def _with_errors(rows: list[list[Any]], markup: bytes) -> list[list[object]]:
    """Puts back cells such as #DIV/0!, which calamine reads as empty."""
    if b't="e"' in markup:
        for letters, number, error in _ERROR_CELL.findall(markup):
            rows[int(number) - 1][_column_number(letters) - 1] = error.decode()
    return rows


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    match cell:
        case float() if cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        case datetime.datetime():
            return cell.isoformat(" ")
        case _:
            return str(cell)
