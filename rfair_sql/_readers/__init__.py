"""Reads files, frames and tables into a relation with typed columns and a `source_row`."""

import os
from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeAlias

from rfair_sql._engine import Engine
from rfair_sql._readers._files import read_files
from rfair_sql._readers._frames import find_table, numbered_select, registered_frame
from rfair_sql._readers._paths import data_in
from rfair_sql._readers._reading import Reading, ReadOptions, Request
from rfair_sql._readers._relation import add_empty_columns, create, in_order
from rfair_sql._readers._requiring import require_parsed, require_parsed_field
from rfair_sql._readers._unread import names_column, read_named, stamps

__all__ = [
    "ReadOptions",
    "Reading",
    "Source",
    "add_empty_columns",
    "data_in",
    "names_column",
    "read",
    "read_named",
    "require_parsed",
    "require_parsed_field",
]


class _Frame(Protocol):
    """A pandas or Polars frame, an Arrow table or a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | _Frame


def read(
    engine: Engine,
    source: Source,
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
    reading = Reading(f"the {role}", options, keys=list(keys))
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
        elif (paths := _as_paths(source)) is not None:
            read_files(engine, paths, request, reading)
            reading.stamps = stamps(reading.paths) if reading.unread else []
        else:
            with registered_frame(engine, source) as relation:
                create(engine, numbered_select(engine, relation), request, reading, in_place=False)
    return reading


def _as_paths(source: object) -> list[Any] | None:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    return paths if all(isinstance(path, str | os.PathLike) for path in paths) else None
