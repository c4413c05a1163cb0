"""Hands each file to the reader of its format."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rfair_sql._base.errors import RFairError
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._io.cleaning import damage
from rfair_sql._io.cleaning.headers import respelled, spelling
from rfair_sql._io.formats.cells import as_json_lines
from rfair_sql._io.formats.csv import scan_csv
from rfair_sql._io.formats.json import scan_json
from rfair_sql._io.formats.json_repair import studied
from rfair_sql._io.formats.parquet import parquet_columns, parquet_select
from rfair_sql._io.formats.text import TextFile, text_file
from rfair_sql._io.formats.xlsx import scan_xlsx
from rfair_sql._io.locations.paths import format_of
from rfair_sql._io.locations.remote import can_stay, find_sources
from rfair_sql._io.locations.unpacking import unzipped
from rfair_sql._io.reading import Context, DataFile, Reading, Request, Scan, scratch_folder
from rfair_sql._io.relation import create, require_row_numbers
from rfair_sql._io.staging import load_scans


def read_files(
    engine: Engine, patterns: Sequence[str | os.PathLike[str]], request: Request, reading: Reading
) -> None:
    with scratch_folder() as scratch, engine.connection.cursor() as cursor:
        keys = frozenset(map(spelling, reading.keys))
        context = Context(Engine(cursor), reading.options, keys, scratch, reading.warnings)
        found, reading.paths = find_sources(engine, patterns, context)
        more = f" and {len(patterns) - 1:,} more" if len(patterns) > 1 else ""
        reading.origin = f"{without_credentials(os.fspath(patterns[0]))}{more}"
        if is_url(patterns[0]):  # Nothing would tell, later, that it is still the same file.
            request = replace(request, unread=())
        files = [unzipped(each, context) for each in found]
        _require_options_apply(files, context)
        if not reading.options["records"] and _are_parquet(files):
            select = parquet_select(engine, files, with_filename=request.with_filename)
            create(
                engine,
                select,
                request,
                reading,
                in_place=files == found and can_stay(engine, files),
            )
            if len(files) > 1:
                reading.warnings += damage.differing_columns(parquet_columns(engine, files))
        else:
            with progress(f"Reading {reading.origin}"):
                _read_text(engine, files, context, request, reading)
        if request.with_filename and "filename" not in map(str.lower, request.wanted):
            damage.require_distinct_files(engine, request.name, files, reading)


def _read_text(
    engine: Engine, files: list[DataFile], context: Context, request: Request, reading: Reading
) -> None:
    scanned = _spelt_alike([pair for pair in _scans(files, context) if pair[1].columns])
    reading.likely_decimal = scanned[0][1].likely_decimal
    load_scans(engine, scanned, request, reading)
    require_row_numbers(engine, request.name, reading)
    reading.warnings += damage.differing_columns(
        {file.shown: set(map(str.lower, scan.columns)) for file, scan in scanned}
    )
    damage.settle_lost_ids(engine, request.name, reading)
    reading.warnings += damage.nested_reviews(engine, request.name, reading)


def _are_parquet(files: Sequence[DataFile]) -> bool:
    others = [file for file in files if format_of(file.path) != "parquet"]
    if others and len(others) < len(files):
        raise RFairError(
            f"Cannot read {others[0].shown} together with Parquet files. Convert it to Parquet."
        )
    return not others


def _scans(files: list[DataFile], context: Context) -> Iterator[tuple[DataFile, Scan]]:
    if path := context.options["records"]:
        texts = [_as_json(file, context) for file in files]
        records = studied(texts, path, context)
        yield from ((text.file, scan_json(text, context, records)) for text in texts)
        return
    for file in files:
        if format_of(file.path) == "xlsx":
            yield from scan_xlsx(file, context)
        else:
            text = text_file(file, context)
            yield file, (scan_json if text.is_json else scan_csv)(text, context)


def _as_json(file: DataFile, context: Context) -> TextFile:
    if format_of(file.path) in ("json", None) and (text := text_file(file, context)).is_json:
        return text
    return text_file(as_json_lines(file, context), context)


def _spelt_alike(scanned: list[tuple[DataFile, Scan]]) -> list[tuple[DataFile, Scan]]:
    """`Helpful Votes` in one file and `helpful_votes` in the next are one column."""
    known: dict[str, str] = {}
    alike = []
    for file, scan in scanned:
        new = respelled(scan.columns, known.values())
        columns, stored_as, proven = (
            {new.get(name, name): value for name, value in each.items()}
            for each in (scan.columns, scan.stored_as, scan.proven)
        )
        known = {name.lower(): name for name in columns} | known
        alike.append((file, replace(scan, columns=columns, stored_as=stored_as, proven=proven)))
    return alike


def _require_options_apply(files: Sequence[DataFile], context: Context) -> None:
    for file in files if context.options["columns"] else []:
        if format_of(file.path) not in ("csv", "xlsx", None):
            raise RFairError(
                f"columns is for csv and xlsx files, which {file.shown} is not. Leave it out."
            )
