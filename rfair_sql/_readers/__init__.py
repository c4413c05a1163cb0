"""Reads files, frames and tables into a relation with typed columns and a `source_row`."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeAlias

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._quoting import identifier
from rfair_sql._readers import _suspects
from rfair_sql._readers._files import files_select
from rfair_sql._readers._frames import find_table, numbered_select, registered_frame
from rfair_sql._readers._header import spelling
from rfair_sql._readers._reading import Reading, ReadOptions
from rfair_sql._readers._requiring import convert, require_parsed

__all__ = ["ReadOptions", "Reading", "Source", "read", "require_parsed"]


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
    with ExitStack() as stack:
        stack.enter_context(_in_order(engine))
        if isinstance(source, str) and (table := find_table(engine, source)):
            relation, in_place = table
            reading.origin = f"the table {source}"
            select = numbered_select(engine, relation, has_rowid=in_place)
        elif (paths := _as_paths(source)) is not None:
            # In items and reviewers, a file's name would make repeated rows differ.
            with_filename = role == "reviews" or "filename" in map(str.lower, wanted)
            select, in_place = stack.enter_context(
                files_select(engine, paths, options, reading, unread, with_filename=with_filename)
            )
        else:
            relation = stack.enter_context(registered_frame(engine, source))
            select, in_place = numbered_select(engine, relation), False
        kind = "VIEW" if in_place and not options.copy else "TABLE"
        engine.run(f"CREATE {kind} {name} AS {_as_asked(engine, select, wanted)}")
    _require_row_numbers(engine, name, reading)
    if reading.paths and not in_place:
        reading.warnings += _suspects.lost_ids(engine, name, reading)
        reading.warnings += _suspects.totals_row(engine, name, reading)
    return reading


def _as_paths(source: object) -> list[str | os.PathLike[str]] | None:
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


def _as_asked(engine: Engine, select: str, wanted: Collection[str]) -> str:
    """Renames `Item ID` to `item_id` if the source has the first and the user asks for this."""
    columns = list(engine.columns(select))
    present, asked = {name.lower() for name in columns}, {name.lower() for name in wanted}
    missing = {spelling(name): name for name in wanted if name.lower() not in present}
    renames = [
        f"{identifier(column)} AS {identifier(missing.pop(spelling(column)))}"
        for column in columns
        if spelling(column) in missing and column.lower() not in asked
    ]
    return f"SELECT * RENAME ({', '.join(renames)}) FROM ({select})" if renames else select


def _require_row_numbers(engine: Engine, name: str, reading: Reading) -> None:
    (type_,) = engine.columns(f"SELECT source_row FROM {name}").values()
    if type_ == "BIGINT" or not engine.value(f"SELECT 1 FROM {name} LIMIT 1"):
        return
    if engine.value(
        f"SELECT count(*) FROM {name} WHERE NOT coalesce("
        "try_cast(source_row AS BIGINT) = try_cast(source_row AS DOUBLE), false)"
    ):
        raise RFairError(
            f"The column source_row of {reading.origin} sets the order of its rows, so it must "
            "hold a whole number in each. Correct or rename it."
        )
    convert(engine, name, "source_row", "source_row::BIGINT")
