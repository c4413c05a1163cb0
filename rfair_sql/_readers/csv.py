"""CSV and its kin. DuckDB reads a regular file as it is; any other is first copied row by row."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import counted
from rfair_sql._readers import limits
from rfair_sql._readers.header import column_names, find_header, is_blank, spelling, usual_width
from rfair_sql._readers.paths import path_list
from rfair_sql._readers.plain import guess_tidy, guess_type
from rfair_sql._readers.reading import BadRows, Context, Scan
from rfair_sql._readers.text import TextFile

_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_QUOTING = """quote = '"', escape = '"'"""


def scan_csv(text: TextFile, context: Context) -> Scan:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    samples = {separator: _first_rows(text.head, separator) for separator in _SEPARATORS}
    separator = max(samples, key=lambda each: usual_width(samples[each]))
    if ".tsv" in text.file.path.suffixes and "\t" in text.head:
        separator = "\t"
    rows = samples[separator]
    start = find_header(rows, text.file, context)
    header = rows[start]
    names = column_names(header, text.file)

    is_padded = f"{separator}  " in text.head.partition("\n")[0]
    scan = None
    if text.is_utf8 and not start and not is_padded:
        scan = _regular_scan(text, names, separator, rows[1:-1], context)
        scan = scan or _otherwise_quoted_scan(text, names, separator, context)
    scan = scan or clean_copy(
        _checked_rows(text, separator, start, header, context), names, context
    )
    return replace(scan, likely_decimal={",": ".", ";": ","}.get(separator))


def clean_copy(rows: Iterable[Sequence[str]], names: list[str], context: Context) -> Scan:
    path = context.scratch_file(".csv")
    with path.open("w", encoding="utf-8", newline="") as copy:
        writer = csv.writer(copy, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(names)
        writer.writerows(rows)
    longest = 2 * limits.LINE_BYTES
    sizes = f"max_line_size = {longest}, buffer_size = {2 * longest}"
    return _scan(path, names, ",", f"{_QUOTING}, {sizes}")


def _first_rows(head: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(reader, _SAMPLE_ROWS))


def _scan(
    path: Path, names: list[str], separator: str, settings: str, types: dict[str, str] | None = None
) -> Scan:
    columns = {name: f"c{place}" for place, name in enumerate(names)}
    typed = ", ".join(f"{columns[name]}: '{(types or {}).get(name, 'VARCHAR')}'" for name in names)
    arguments = (
        f"columns = {{{typed}}}, delim = {literal(separator)}, "
        f"header = true, auto_detect = false, strict_mode = true, {settings}"
    )
    return Scan(path, "read_csv", arguments, columns)


def _regular_scan(
    text: TextFile,
    names: list[str],
    separator: str,
    sample: list[list[str]],
    context: Context,
    quoting: str = _QUOTING,
) -> Scan | None:
    """A trial run, which also finds the columns that DuckDB can be left to type."""
    text.ending()
    settings = f"{quoting}, compression = {literal(text.compression)}"
    scan = _scan(text.file.path, names, separator, settings)
    guesses = {}
    for place, (name, column) in enumerate(scan.columns.items()):
        cells = {row[place] for row in sample if len(row) > place} - {""}
        stays_text = spelling(name) in context.keys or context.options["date_format"]
        typed = None if stays_text else guess_type(cells, column, context.options["decimal"])
        if guess := typed or guess_tidy(cells, column):
            guesses[name] = guess
    trials = [f"bool_and({scan.columns[n]} IS NULL OR {g.condition})" for n, g in guesses.items()]
    try:
        ((_, *held),) = context.probe.rows(
            f"SELECT count(*), {', '.join(trials)} "
            f"FROM read_csv({path_list([scan.path])}, {scan.arguments})"
        )
    except RFairError:
        return None
    proven = {name: guesses[name].type for name, holds in zip(guesses, held, strict=True) if holds}
    return replace(_scan(text.file.path, names, separator, settings, proven), proven=proven)


def _otherwise_quoted_scan(
    text: TextFile, names: list[str], separator: str, context: Context
) -> Scan | None:
    """Databases escape quotes with a backslash, and much TSV does not quote at all."""
    if '\\"' in text.head and separator != "\t":
        return _regular_scan(text, names, separator, [], context, """quote = '"', escape = '\\'""")
    if separator != "\t" or '"' in text.head.partition("\n")[0]:
        return None
    if scan := _regular_scan(text, names, separator, [], context, "quote = '', escape = ''"):
        context.warnings.append(
            f"The quotes in {text.file.shown} do not pair up, so they are read as part of the text."
        )
    return scan


def _checked_rows(
    text: TextFile, separator: str, start: int, header: list[str], context: Context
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
        heading = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        list(islice(heading, start + 1))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        while True:
            before = reader.line_num
            line = heading.line_num + before + 1
            try:
                row = next(reader, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise text.too_long(line) from error
                bad_rows.add(line, _quote_fault(error), lines=reader.line_num - before)
                continue
            if row is None:
                break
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
