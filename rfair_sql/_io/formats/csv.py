"""CSV and its kin. DuckDB reads a regular file as it is; any other is first copied row by row.

DuckDB's sniffer is not used: it reads a file with one ragged row as a single column, and parts
`1,5;2,5` at the commas. Nor are its rejects: after a stray quote, several rows count as one.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import counted
from rfair_sql._io import limits
from rfair_sql._io.cleaning.headers import (
    column_names,
    find_header,
    is_blank,
    spelling,
    usual_width,
)
from rfair_sql._io.cleaning.other_rows import data_rows, may_be_header_sql, may_end_in_totals
from rfair_sql._io.cleaning.quick_types import guess_tidy, guess_type
from rfair_sql._io.formats.text import END_MARK, TextFile
from rfair_sql._io.formulas import unguarded, unguarded_sql
from rfair_sql._io.locations.paths import path_list
from rfair_sql._io.reading import BadRows, Context, Scan

_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_FETCHED_ROWS = 2048
_QUOTING = """quote = '"', escape = '"'"""
_LONGEST_FOR_DUCKDB = 4
_STAND_IN = "\x1f"


@dataclass(frozen=True)
class _Shape:
    names: list[str]
    separator: str
    has_header: bool
    may_have_totals: bool = False


def scan_csv(text: TextFile, context: Context) -> Scan:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    separator = _separator(text, context.options["delimiter"])
    rows = list(islice(_Rows(io.StringIO(text.head, newline=""), separator), _SAMPLE_ROWS))
    header, start = find_header(rows, text.file, context)
    names = column_names(list(map(unguarded, header)), text.file)

    is_padded = f"{separator}  " in text.head.partition("\n")[0]
    scan = None
    is_regular = start <= 1 and not is_padded and len(separator.encode()) <= _LONGEST_FOR_DUCKDB
    if text.is_utf8 and is_regular and not (ending := text.ending()).endswith(END_MARK.encode()):
        shape = _Shape(names, separator, bool(start), may_end_in_totals(ending))
        scan = _regular_scan(text, shape, rows[start:-1], context)
        scan = scan or _otherwise_quoted_scan(text, shape, context)
    if scan is None:
        checked = _checked_rows(text, separator, start, header, context)
        scan = clean_copy(data_rows(checked, names, text.file, context), names, context)
    columns = {
        name: sql if name in scan.proven else unguarded_sql(sql)
        for name, sql in scan.columns.items()
    }
    return replace(scan, columns=columns, likely_decimal={",": ".", ";": ","}.get(separator))


def clean_copy(rows: Iterable[Sequence[str]], names: list[str], context: Context) -> Scan:
    path = context.scratch_file(".csv")
    with path.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(rows)
    longest = 2 * limits.LINE_BYTES
    sizes = f"max_line_size = {longest}, buffer_size = {2 * longest}"
    return _scan(path, _Shape(names, ",", has_header=True), f"{_QUOTING}, {sizes}")


def _separator(text: TextFile, given: str | None) -> str:
    """The one that is given applies to the files that have it, as the items' may not."""
    if given and given in text.head:
        return given
    if ".tsv" in text.file.path.suffixes and "\t" in text.head:
        return "\t"

    def regularity(separator: str) -> tuple[int, int]:
        lines = io.StringIO(text.head, newline="")
        return usual_width(islice(_Rows(lines, separator), _SAMPLE_ROWS))

    return max(_SEPARATORS, key=regularity)


class _Rows:
    """A `csv.reader` for a separator of any length."""

    def __init__(self, lines: Iterable[str], separator: str, *, strict: bool = False) -> None:
        self._separator = separator
        if len(separator) > 1:
            lines, separator = (
                (line.replace(self._separator, _STAND_IN) for line in lines),
                _STAND_IN,
            )
        self.reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def __iter__(self) -> Iterator[list[str]]:
        if len(self._separator) == 1:
            return self.reader
        return map(self._restored, self.reader)

    def _restored(self, row: list[str]) -> list[str]:
        return [cell.replace(_STAND_IN, self._separator) for cell in row]


def _scan(path: Path, shape: _Shape, settings: str, types: dict[str, str] | None = None) -> Scan:
    names = shape.names
    columns = {name: f"c{place}" for place, name in enumerate(names)}
    typed = ", ".join(f"{columns[name]}: '{(types or {}).get(name, 'VARCHAR')}'" for name in names)
    arguments = (
        f"columns = {{{typed}}}, delim = {literal(shape.separator)}, "
        f"header = {literal(shape.has_header)}, auto_detect = false, strict_mode = true, {settings}"
    )
    return Scan(path, "read_csv", arguments, columns)


def _regular_scan(
    text: TextFile,
    shape: _Shape,
    sample: list[list[str]],
    context: Context,
    quoting: str = _QUOTING,
) -> Scan | None:
    """A trial run, which also finds the columns that DuckDB can be left to type."""
    settings = f"{quoting}, compression = {literal(text.compression)}"
    scan = _scan(text.file.path, shape, settings)
    guesses = {}
    for place, (name, column) in enumerate(scan.columns.items()):
        cells = {row[place] for row in sample if len(row) > place} - {""}
        stays_text = spelling(name) in context.keys or context.options["date_format"]
        typed = None if stays_text else guess_type(cells, column, context.options["decimal"])
        if guess := typed or guess_tidy(cells, column):
            guesses[name] = guess
    trials = [f"{scan.columns[name]} IS NULL OR {each.condition}" for name, each in guesses.items()]
    trials.insert(0, f"NOT ({may_be_header_sql(shape.names, list(scan.columns.values()))})")
    source = f"read_csv({path_list([scan.path])}, {scan.arguments}, hive_partitioning = false)"
    try:
        ((is_all_data, *held),) = context.probe.rows(
            f"SELECT bool_and(COLUMNS(*)) FROM (SELECT {', '.join(trials)} FROM {source})"
        )
    except RFairError:
        return None
    if is_all_data is False or shape.may_have_totals:
        rows = data_rows(_cells(source, context), shape.names, text.file, context)
        return clean_copy(rows, shape.names, context)
    proven = {name: guesses[name].type for name, holds in zip(guesses, held, strict=True) if holds}
    return replace(_scan(text.file.path, shape, settings, proven), proven=proven)


def _cells(source: str, context: Context) -> Iterator[Sequence[str]]:
    result = context.probe.connection.execute(f"SELECT coalesce(COLUMNS(*), '') FROM {source}")
    while rows := result.fetchmany(_FETCHED_ROWS):
        yield from rows


def _otherwise_quoted_scan(text: TextFile, shape: _Shape, context: Context) -> Scan | None:
    """Databases escape quotes with a backslash, and much TSV does not quote at all."""
    is_rare_in_text = shape.separator == "\t" or len(shape.separator) > 1
    if '\\"' in text.head and not is_rare_in_text:
        return _regular_scan(text, shape, [], context, """quote = '"', escape = '\\'""")
    if not is_rare_in_text or (shape.has_header and '"' in text.head.partition("\n")[0]):
        return None
    if scan := _regular_scan(text, shape, [], context, "quote = '', escape = ''"):
        context.warnings.append(
            f"The quotes in {text.file.shown} do not pair up, so they are read as part of the text."
        )
    return scan


def _checked_rows(
    text: TextFile, separator: str, start: int, header: Sequence[str], context: Context
) -> Iterator[list[str]]:
    width = len(header)
    named = max(place for place, cell in enumerate(header, 1) if cell.strip())
    bad_rows = BadRows(text.file, context)
    with text.open() as stream:
        space_after_quote = re.compile(rf'(?<!")((?:"")*") +(?={re.escape(separator)}|\r?$)')
        lines = (
            space_after_quote.sub(r"\1", line) if '" ' in line else line
            for line in text.lines(stream)
        )
        top, body = _Rows(lines, separator), _Rows(lines, separator, strict=True)
        list(islice(top, start))
        reader, rows = body.reader, iter(body)
        while True:
            before = reader.line_num
            line = top.reader.line_num + before + 1
            try:
                row = next(rows, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise text.too_long(line) from error
                bad_rows.add(line, _quote_fault(error), lines=reader.line_num - before)
                continue
            if row is None:
                break
            if reader.line_num - before > 1 and sum(map(len, row)) >= limits.LINE_BYTES:
                raise text.too_long(line)
            if len(row) == width or (len(row) >= named and is_blank(row[width:])):
                yield (row + [""] * width)[:width]
            elif not is_blank(row):
                fault = f"the row has {counted(len(row), 'field')} and the header {width}"
                if len(row) < width and not context.options["skip_bad_rows"] and not any(lines):
                    fault += ", so the file seems cut off"
                bad_rows.add(line, fault, lines=reader.line_num - before)
    bad_rows.report()


def _quote_fault(error: csv.Error) -> str:
    if "end of data" in str(error):
        return "a quote is never closed, so the file may be cut off"
    return 'a quoted field has a stray quote, which should be written ""'
