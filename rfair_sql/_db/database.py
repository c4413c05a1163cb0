"""Opens DuckDB databases, and sets their limits."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import restrict, whole_file
from rfair_sql._base.inputs import Input, allowed_mode
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._db import spilling
from rfair_sql._db.engine import Engine, scratch_name, translated_errors
from rfair_sql._options.loading import StrPath

# DuckDB 2.0's default storage does not open in 1.x.
_STORAGE_VERSION = "v1.4.0"


def open_database(path: StrPath | None, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    """A connection to a file, which is created if need be, or to a database in memory."""
    file = None if path is None else Path(path).expanduser().absolute()
    if file and not file.exists():
        if read_only:
            raise RFairError(f"There is no database {path}.")
        with whole_file(file, replace=False) as new, translated_errors(), duckdb.connect() as maker:
            maker.execute(f"ATTACH {literal(new)} AS new (STORAGE_VERSION '{_STORAGE_VERSION}')")
    if file and not read_only and not is_writable(file):
        raise RFairError(f"{path} cannot be written to. Open it with read_only=True.")
    if file:
        _require_duckdb(file)
    with translated_errors():
        connection = duckdb.connect(file or ":memory:", read_only=read_only)
    if file and not read_only:
        spilling.protect(file)
    connection.execute("SET enable_progress_bar = false")  # It would draw on standard output.
    connection.execute("SET SESSION TimeZone = 'UTC'")
    return connection


def _require_duckdb(file: Path) -> None:
    """DuckDB would fetch an extension for SQLite, and open a CSV as a database in memory."""
    # Closing a file would release this process's lock on it. Windows does not let us open it.
    if is_open_here(file):
        return
    with suppress(PermissionError):
        start = b""
        if file.is_file():
            with file.open("rb") as content:
                start = content.read(16)
        if start[8:12] != b"DUCK":
            kind = "a SQLite database, " * start.startswith(b"SQLite format")
            raise RFairError(
                f"{file.name} is {kind}not a DuckDB database. Name one, or a file to create."
            )


def is_open_here(file: Path) -> bool:
    for descriptor in Path("/dev/fd").glob("[0-9]*"):
        with suppress(OSError):
            if os.path.samestat(os.fstat(int(descriptor.name)), file.stat()):
                return True
    return False


def restrict_to(engine: Engine, inputs: Collection[Input]) -> None:
    """Makes the database no more readable than these."""
    if (file := engine.own_file()) and not engine.is_read_only():
        restrict(file, allowed_mode(file, inputs))
        spilling.protect(file)


def is_writable(path: StrPath) -> bool:
    """DuckDB keeps its log of changes beside the file."""
    file = Path(path).expanduser().absolute()
    return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)


def remove_if_empty(path: StrPath) -> None:
    """Leaves a database alone if another program has it open, or has stored something in it."""
    if not (file := Path(path).expanduser()).is_file():
        return
    with suppress(RFairError, OSError):
        with open_database(file) as connection:
            if Engine(connection).value("SELECT count(*) FROM information_schema.tables"):
                return
            # The lock keeps others out until it is gone. Windows removes only a closed file.
            if os.name != "nt":
                file.unlink()
                return
        file.unlink()


def overlay(path: StrPath) -> duckdb.DuckDBPyConnection:
    """A database in memory that shows a read-only one, and takes the changes in its place."""
    _require_duckdb(Path(path).expanduser())
    connection = open_database(None)
    engine = Engine(connection)
    engine.run(f"ATTACH {literal(Path(path).expanduser())} AS saved (TYPE duckdb, READ_ONLY)")
    engine.run("SET search_path = 'memory.main,saved.main'")
    for (name,) in engine.rows(
        "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'saved' "
        "AND table_schema = 'main' AND regexp_matches(table_name, '^_?rfair_')"
    ):
        kind = "TABLE" if name in ("rfair_meta", "_rfair_labels") else "VIEW"
        with suppress(RFairError):  # A view over files that have moved fails again when it is used.
            engine.run(f"CREATE {kind} {identifier(name)} AS FROM saved.{identifier(name)}")
    return connection


def reuse_memory(engine: Engine) -> None:
    """By default DuckDB hands memory back after each task, and the next one faults it in again."""
    engine.run("SET allocator_background_threads = true")


def set_limits(
    engine: Engine, *, memory_limit: str | None, threads: int | None, temp_dir: StrPath | None
) -> None:
    if temp_dir is not None and not Path(temp_dir).expanduser().is_dir():
        raise RFairError(f"temp_dir {temp_dir} is not a folder.")
    spill = temp_dir and str(spilling.private(Path(temp_dir).expanduser() / scratch_name("spill")))
    settings = {"memory_limit": memory_limit, "threads": threads, "temp_directory": spill}
    for name, value in settings.items():
        try:
            if value is not None:
                engine.run(f"SET {name} = {literal(value)}")
        except RFairError as error:
            raise RFairError(f"{name} cannot be {value!r}: {error}") from error
