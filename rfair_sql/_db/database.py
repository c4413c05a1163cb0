"""Opens DuckDB databases, and sets their limits."""

from pathlib import Path

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.quoting import literal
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
        with whole_file(file) as new, translated_errors(), duckdb.connect() as maker:
            maker.execute(f"ATTACH {literal(new)} AS new (STORAGE_VERSION '{_STORAGE_VERSION}')")
    with translated_errors():
        connection = duckdb.connect(file or ":memory:", read_only=read_only)
    # DuckDB opens a CSV or Parquet file as a database in memory, which would save nothing.
    stored = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    if file and Engine(connection).value(stored) in (None, ":memory:"):
        connection.close()
        raise RFairError(f"{path} is not a DuckDB database. Name one, or a file to create.")
    connection.execute("SET enable_progress_bar = false")  # It would draw on standard output.
    return connection


def set_limits(
    engine: Engine, *, memory_limit: str | None, threads: int | None, temp_dir: StrPath | None
) -> None:
    if temp_dir is not None and not Path(temp_dir).expanduser().is_dir():
        raise RFairError(f"temp_dir {temp_dir} is not a folder.")
    # DuckDB makes this folder when it first spills, and removes it on closing.
    spill = temp_dir and str(Path(temp_dir).expanduser().absolute() / scratch_name("spill"))
    settings = {"memory_limit": memory_limit, "threads": threads, "temp_directory": spill}
    for name, value in settings.items():
        try:
            if value is not None:
                engine.run(f"SET {name} = {literal(value)}")
        except RFairError as error:
            raise RFairError(f"{name} cannot be {value!r}: {error}") from error
