"""Hands each file to the reader of its format."""

import errno
import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._progress import progress
from rfair_sql._readers._csv import scan_csv
from rfair_sql._readers._header import spelling
from rfair_sql._readers._json import scan_json
from rfair_sql._readers._parquet import parquet_columns, parquet_select
from rfair_sql._readers._paths import find_files, format_of, unzipped
from rfair_sql._readers._reading import Context, DataFile, Reading, ReadOptions, Scan
from rfair_sql._readers._staging import typed_select
from rfair_sql._readers._suspects import differing_columns
from rfair_sql._readers._text import text_file
from rfair_sql._readers._xlsx import scan_xlsx


@contextmanager
def files_select(
    engine: Engine,
    patterns: Sequence[str | os.PathLike[str]],
    options: ReadOptions,
    reading: Reading,
    unread: Collection[str],
    *,
    with_filename: bool,
) -> Iterator[tuple[str, bool]]:
    """A query for the files' rows, and whether it outlasts the block. Fills in `reading`."""
    with (
        _translated_os_errors(),
        tempfile.TemporaryDirectory(prefix="rfair-") as scratch,
        engine.connection.cursor() as cursor,
    ):
        found = find_files(patterns)
        reading.paths = [str(file.path) for file in found]
        reading.origin = os.fspath(patterns[0]) + (" and the others" if len(patterns) > 1 else "")
        keys = frozenset(map(spelling, reading.keys))
        context = Context(Engine(cursor), options, keys, Path(scratch), reading.warnings)
        files = [
            unzipped(each, context) if format_of(each.path) == "zip" else each for each in found
        ]
        if _are_parquet(files):
            select = parquet_select(engine, files, with_filename=with_filename)
            if len(files) > 1:
                reading.warnings += differing_columns(parquet_columns(engine, files))
            yield select, files == found
            return
        with progress(f"Reading {reading.origin}"):
            scanned = [(file, _scan(file, context)) for file in files]
            reading.likely_decimal = scanned[0][1].likely_decimal
            reading.warnings += differing_columns(
                {file.shown: set(map(str.lower, scan.columns)) for file, scan in scanned}
            )
            with typed_select(
                engine, scanned, reading, unread=unread, with_filename=with_filename
            ) as select:
                yield select, False


def _are_parquet(files: Sequence[DataFile]) -> bool:
    others = [file for file in files if format_of(file.path) != "parquet"]
    if others and len(others) < len(files):
        raise RFairError(
            f"Cannot read {others[0].shown} together with Parquet files. Convert it to Parquet."
        )
    return not others


def _scan(file: DataFile, context: Context) -> Scan:
    if format_of(file.path) == "xlsx":
        return scan_xlsx(file, context)
    text = text_file(file, context)
    guess = "json" if text.head.lstrip().startswith(("{", "[")) else "csv"
    return (scan_json if (format_of(file.path) or guess) == "json" else scan_csv)(text, context)


@contextmanager
def _translated_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise RFairError(
                f"The disk of {tempfile.gettempdir()} is full. Free some space, or set TMPDIR."
            ) from error
        raise RFairError(f"Cannot read {error.filename}: {error.strerror or error}.") from error
