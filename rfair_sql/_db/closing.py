"""Closes a database, and leaves none of the data that was replaced in it.

DuckDB does not erase what it drops, so the file is written anew.
"""

import atexit
import os
import weakref
from contextlib import suppress
from pathlib import Path

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.messages import warn
from rfair_sql._base.quoting import literal
from rfair_sql._db import spilling
from rfair_sql._db.database import is_open_here
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress

# Stored, so that a later program does the work if this one is killed, or shares the file.
_MARK = "_rfair_holds_dropped_rows"
_unfinished: set[Path] = set()
_owned: "weakref.WeakSet[Engine]" = weakref.WeakSet()


def erase_on_closing(engine: Engine, *, owns_connection: bool) -> None:
    if file := engine.own_file():
        engine.run(f"CREATE TABLE IF NOT EXISTS {_MARK} (unused BOOLEAN)")
        _unfinished.add(file)
        if owns_connection:
            _owned.add(engine)


def close(engine: Engine) -> None:
    file, spill, is_marked = None, "", False
    with suppress(RFairError):  # It is closed already, or in a transaction that has failed.
        file, spill = engine.own_file(), engine.value("SELECT current_setting('temp_directory')")
        is_marked = bool(engine.kind_of(_MARK)) and not engine.is_read_only()
    engine.connection.close()
    if file and is_open_here(file):
        return
    spilling.remove(Path(spill))
    if file:
        _unfinished.discard(file)
        if is_marked:
            _write_anew(file)


@atexit.register
def _finish() -> None:
    """For a program that never closes its audit."""
    for engine in list(_owned):
        engine.connection.close()
    for file in _unfinished:
        if file.exists() and not is_open_here(file):
            _write_anew(file)


def _write_anew(file: Path) -> None:
    try:
        # The lock on the old file lasts until the new one has its name.
        with duckdb.connect() as connection, progress("Erasing the earlier data"):
            engine = Engine(connection)
            engine.run(f"ATTACH {literal(file)} AS old (TYPE duckdb); CHECKPOINT old")
            if not engine.rows(f"FROM duckdb_tables() WHERE table_name = {literal(_MARK)}"):
                return
            with whole_file(file) as draft:
                _copy(engine, draft)
                if os.name == "nt":  # It replaces only a closed file.
                    engine.run("DETACH old")
    except RFairError as error:
        warn(
            f"{file} still holds bytes of data that was replaced, as it could not be written anew. "
            f"Before you share it, load the data into a new file. The cause: {error}"
        )


def _copy(engine: Engine, draft: Path) -> None:
    tags = engine.value("SELECT tags FROM duckdb_databases() WHERE database_name = 'old'")
    version = literal(tags["storage_version"].split()[0].rstrip("+"))
    spill = literal(draft.with_suffix(".spill"))
    engine.run(f"SET enable_progress_bar = false; SET temp_directory = {spill}")
    engine.run(f"ATTACH {literal(draft)} AS new (TYPE duckdb, STORAGE_VERSION {version})")
    engine.run("COPY FROM DATABASE old TO new")
    engine.run(f"DROP TABLE IF EXISTS new.{_MARK}; DETACH new")
