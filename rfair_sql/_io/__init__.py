"""Reads files, frames and tables into a relation with typed columns and a `source_row`."""

import os
from collections.abc import Collection
from typing import Any

import duckdb
import pyarrow as pa

from rfair_sql._base.messages import warn
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._io.cleaning.conversion import UsedColumn, require_parsed
from rfair_sql._io.cleaning.type_inference import Need
from rfair_sql._io.files import read_files
from rfair_sql._io.formats.trec import TrecFiles
from rfair_sql._io.frames import find_table, numbered_select, registered_frame
from rfair_sql._io.hints import hint_for
from rfair_sql._io.locations.archives import PackedFiles
from rfair_sql._io.locations.paths import data_in, path_list
from rfair_sql._io.locations.remote import reach
from rfair_sql._io.reading import Reading, Request, checked, for_other_tables
from rfair_sql._io.relation import add_empty_columns, create, in_order, view_sql
from rfair_sql._io.unread import read_unread, stamps
from rfair_sql._options.loading import ReadOptions, Source

__all__ = [
    "Need",
    "Reading",
    "UsedColumn",
    "add_empty_columns",
    "data_in",
    "find_table",
    "hint_for",
    "path_list",
    "reach",
    "read",
    "read_apart",
    "read_unread",
    "readable",
    "require_parsed",
    "stamps",
    "view_sql",
]


def read(
    engine: Engine,
    source: Source | TrecFiles,
    *,
    name: str,
    options: ReadOptions,
    keys: Collection[str] = (),
    mentioned: Collection[str] = (),
    unread: Collection[str] = (),
) -> Reading:
    """Creates the table or view `name`, inside the caller's transaction.

    `keys` are id columns, which stay text. A name in `keys` or `mentioned` also finds a column
    that is spelled with other spaces or dashes. The columns in `unread` are left out where
    reading them has a cost.
    """
    role = name.rpartition("_")[2]
    reading = Reading(f"the {role}", checked(options), keys=list(keys))
    if role != "reviews":
        reading.options = for_other_tables(reading.options)
    wanted = [*keys, *mentioned]
    # In items and reviewers, a file's name would be one more column for a bare name to mean.
    with_filename = role == "reviews" or "filename" in map(str.lower, wanted)
    request = Request(name, wanted, unread, with_filename)
    with in_order(engine):
        if isinstance(source, str) and (table := find_table(engine, source)):
            relation, is_local = table
            reading.origin = f"the table {source}"
            select = numbered_select(engine, relation, has_rowid=is_local)
            create(engine, select, request, reading, in_place=is_local)
        elif isinstance(source, PackedFiles | TrecFiles):
            source.read(engine, request, reading)
        elif (paths := _as_paths(source)) is not None:
            read_files(engine, paths, request, reading)
        else:
            with registered_frame(engine, source) as relation:
                create(engine, numbered_select(engine, relation), request, reading, in_place=False)
    reading.stamps = stamps(reading.paths)
    return reading


def readable(
    scratch: Scratch, source: Source | TrecFiles, role: str, keys: Collection[str], **reading: Any
) -> str:
    """The name under which SQL can read a source. Files go through `read_apart`."""
    if isinstance(source, str) and (table := find_table(scratch.engine, source)):
        return table[0]
    if isinstance(source, TrecFiles) or _as_paths(source) is not None:
        source = read_apart(source, role, keys, **reading)
    return scratch.enter_context(registered_frame(scratch.engine, source))


def read_apart(
    source: Source | TrecFiles,
    role: str,
    keys: Collection[str],
    *,
    numbers: Collection[str] = (),
    options: ReadOptions | None = None,
) -> pa.Table:
    """A source's rows, cleaned as `load` would. The audit's own database may be read-only."""
    with duckdb.connect() as connection:
        engine, name = Engine(connection), f"rfair_{role}"
        with engine.transaction():
            reading = read(
                engine, source, name=name, options=options or {}, keys=keys, mentioned=numbers
            )
            for column in numbers:
                UsedColumn(engine, name, reading, [column], role).convert("number")
        for warning in reading.warnings:
            warn(warning)
        return pa.table(connection.sql(f"FROM {name} ORDER BY source_row"))


def _as_paths(source: object) -> list[Any] | None:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    return paths if all(isinstance(path, str | os.PathLike) for path in paths) else None
