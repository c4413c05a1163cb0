"""Copies JSON that DuckDB cannot read as it is into plain JSON Lines.

DuckDB refuses other encodings, Python literals, half an emoji, a raw tab in a text and a comma
after each line. It names no line in an error, and can take a cut-off array for a whole one.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._io import limits
from rfair_sql._io.cleaning.headers import spelling
from rfair_sql._io.formats.nested import too_deep
from rfair_sql._io.formats.records import RecordPath, paths_in
from rfair_sql._io.formats.text import END_MARK, TextFile
from rfair_sql._io.reading import BadRows, Context

_BETWEEN_RECORDS = re.compile(r"[\s,]*")
_SEARCHED_VALUES = 50
_CUT_OFF = "the file is cut off in the middle of a record"


def clean_copy(text: TextFile, context: Context, records: RecordPath | None) -> Path:
    path = context.scratch_file(".jsonl")
    bad_rows = BadRows(text.file, context)
    values = _values(text, bad_rows)
    found = (
        ((line, record) for line, value in values for record in records.records_in(value))
        if records
        else _without_envelope(values, context)
    )
    # Scrapes cut emoji in half, and the halves have no UTF-8.
    with path.open("w", encoding="utf-8", errors="replace") as copy:
        try:
            for line, record in found:
                if not isinstance(record, dict):
                    bad_rows.add(line, "a record should be a JSON object, in { }")
                    continue
                written = json.dumps(record, ensure_ascii=False, default=str, skipkeys=True)
                if len(written.encode(errors="replace")) >= limits.LINE_BYTES:
                    raise text.too_long(line)
                copy.write(written + "\n")
        except RecursionError:
            raise too_deep(text.file.shown) from None
    bad_rows.report()
    return path


def studied(texts: list[TextFile], path: str, context: Context) -> RecordPath:
    """The option `records`, once it has seen every file."""
    records = RecordPath(path)
    for text in texts:
        require_content(text)
        try:
            records.study(value for _, value in _values(text, _quiet(text, context)))
        except RecursionError:
            raise too_deep(text.file.shown) from None
    if not records.is_found:
        known = dict.fromkeys(path for path, _ in _paths(texts[0], context))
        fault = f"records '{path}' finds nothing in {texts[0].file.shown}."
        raise RFairError(f"{fault} {suggest(path, known)}".strip())
    return records


def path_to(column: str, text: TextFile, context: Context) -> str | None:
    """The path to the innermost list of records that would have this column."""
    found = _paths(text, context)
    having = [path for path, record in found if spelling(column) in map(spelling, map(str, record))]
    below = [path for path, _ in found if having and f"{path}.".startswith(f"{having[0]}.")]
    path = max(below, key=below.count, default=None)
    return None if path == context.options["records"] else path


def require_content(text: TextFile) -> None:
    if not text.head.strip():
        raise empty_error(text)


def empty_error(text: TextFile) -> RFairError:
    return RFairError(f"{text.file.shown} is empty. It needs at least one record.")


def _paths(text: TextFile, context: Context) -> list[tuple[str, dict[str, Any]]]:
    first = islice(_values(text, _quiet(text, context)), _SEARCHED_VALUES)
    return list(paths_in([value for _, value in first]))


def _quiet(text: TextFile, context: Context) -> BadRows:
    """For a pass that leaves the warnings to the next."""
    return BadRows(text.file, replace(context, warnings=[]))


def _values(text: TextFile, bad_rows: BadRows) -> Iterator[tuple[int, Any]]:
    """Each with its line."""
    first_line = re.split(r"[\r\n]", text.head.lstrip(), maxsplit=1)[0].strip()
    is_document = first_line.startswith("[") or first_line.endswith(("{", "["))
    if not is_document and "\n" not in text.head:
        with text.open() as stream:  # A whole document on one line may be of any length.
            is_document = len(stream.readline(limits.LINE_BYTES)) == limits.LINE_BYTES
    return (_document_values if is_document else _line_values)(text, bad_rows)


def _without_envelope(
    values: Iterator[tuple[int, Any]], context: Context
) -> Iterator[tuple[int, Any]]:
    """The values, or the records inside the only one."""
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0][1], dict):
        line, envelope = first[0]
        first = [(line, record) for record in _records_in(envelope, context)]
    yield from first
    yield from values


def _records_in(envelope: dict[str, Any], context: Context) -> list[Any]:
    """Web services send `{"reviews": [...]}`, and pandas `{"column": {"row": ...}}`."""
    parts = list(envelope.values())
    are_alike = all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)
    if parts and are_alike and all(str(row).isdigit() for row in parts[0]):
        return [{name: cells[row] for name, cells in envelope.items()} for row in parts[0]]
    lists = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    is_record = context.keys & {spelling(str(key)) for key in envelope}
    return lists[0] if len(lists) == 1 and not is_record else [envelope]


def _line_values(text: TextFile, bad_rows: BadRows) -> Iterator[tuple[int, Any]]:
    with text.open() as stream:
        for number, line in enumerate(text.lines(stream), 1):
            if not line.strip():
                continue
            try:
                yield number, parse_line(line.strip().removesuffix(","))
            except json.JSONDecodeError as error:
                is_cut_off = line.startswith("{") and not line.endswith(("\n", "\r"))
                bad_rows.add(number, _CUT_OFF if is_cut_off else _fault(error))


def parse_line(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        try:  # Amazon's 2014 metadata is Python literals, with escapes that Python now frowns on.
            with warnings.catch_warnings(action="ignore"):
                return ast.literal_eval(line)
        except (SyntaxError, ValueError, TypeError, MemoryError):
            raise error from None


def _document_values(text: TextFile, bad_rows: BadRows) -> Iterator[tuple[int, Any]]:
    """The elements of arrays, and any values outside them, however they are indented."""
    with text.open() as stream:
        document = stream.read().rstrip().removesuffix(END_MARK)
    decoder = json.JSONDecoder(strict=False)
    place = counted_to = 0
    line, in_array = 1, False
    while (place := _BETWEEN_RECORDS.match(document, place).end()) < len(document):  # type: ignore[union-attr]
        line += document.count("\n", counted_to, place)
        counted_to = place
        if document[place] == ("]" if in_array else "["):
            place, in_array = place + 1, not in_array
            continue
        try:
            value, place = decoder.raw_decode(document, place)
        except json.JSONDecodeError as error:
            if (
                document.rstrip().endswith("]" if in_array else "}")
                and "}" in document[error.pos :]
            ):
                # Nothing marks where the next record starts, so there is no skipping this one.
                raise RFairError(
                    f"{text.file.shown}, line {error.lineno}: {_fault(error)}. Mend the file."
                ) from error
            bad_rows.add(line, _CUT_OFF)
            return
        yield line, value
    if in_array:
        bad_rows.add(line, "the file is cut off before the array's closing ]")


def _fault(error: json.JSONDecodeError) -> str:
    return f"this is not JSON ({error.msg.removesuffix(' at')} at character {error.colno})"
