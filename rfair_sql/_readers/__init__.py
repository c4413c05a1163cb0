"""Reads files, frames and tables into a relation with typed columns and a `source_row`."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeAlias

from rfair_sql._engine import Engine
from rfair_sql._readers._files import read_files
from rfair_sql._readers._frames import find_table, numbered_select, registered_frame
from rfair_sql._readers._paths import data_in
from rfair_sql._readers._reading import Reading, ReadOptions, Request
from rfair_sql._readers._relation import create
from rfair_sql._readers._requiring import require_parsed

__all__ = ["ReadOptions", "Reading", "Source", "data_in", "read", "require_parsed"]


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
    reading = Reading(
        f"the {role}", keys=list(keys), date_format=options.date_format, decimal=options.decimal
    )
    wanted = [*keys, *mentioned]
    # In items and reviewers, a file's name would be one more column for a bare name to mean.
    with_filename = role == "reviews" or "filename" in map(str.lower, wanted)
    request = Request(name, options, wanted, unread, with_filename)
    with _in_order(engine):
        if isinstance(source, str) and (table := find_table(engine, source)):
            relation, is_local = table
            reading.origin = f"the table {source}"
            select = numbered_select(engine, relation, has_rowid=is_local)
            create(engine, select, request, reading, in_place=is_local)
        elif (paths := _as_paths(source)) is not None:
            read_files(engine, paths, request, reading)
        else:
            with registered_frame(engine, source) as relation:
                create(engine, numbered_select(engine, relation), request, reading, in_place=False)
    return reading


def _as_paths(source: object) -> list[Any] | None:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    return paths if all(isinstance(path, str | os.PathLike) for path in paths) else None


@contextmanager
def _in_order(engine: Engine) -> Iterator[None]:
    """Row order breaks ties, so it must survive on a connection that has given it up."""
    if engine.value("SELECT current_setting('preserve_insertion_order')"):
        yield
        return
    # The setting is global, and another cursor can still restore it after a failure.
    with engine.connection.cursor() as cursor:
        cursor.execute("SET preserve_insertion_order = true")
        try:
            yield
        finally:
            cursor.execute("SET preserve_insertion_order = false")
