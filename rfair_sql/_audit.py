"""The façade: `connect`, `install`, and `Audit`, whose verbs are in `_verbs/`."""

import os
import tempfile
from contextlib import ExitStack
from typing import Self

import duckdb

from rfair_sql._catalog import require_known_format
from rfair_sql._database import StrPath, open_database, set_limits
from rfair_sql._engine import Engine, translated_errors
from rfair_sql._udfs import Udfs
from rfair_sql._verbs.define import DefineVerbs
from rfair_sql._verbs.flat import FlatVerbs
from rfair_sql._verbs.infer import InferVerbs
from rfair_sql._verbs.load import LoadVerbs
from rfair_sql._verbs.measure import MeasureVerbs
from rfair_sql._verbs.present import PresentVerbs
from rfair_sql._verbs.rerank import RerankVerbs


class Audit(
    LoadVerbs,
    DefineVerbs,
    InferVerbs,
    MeasureVerbs,
    PresentVerbs,
    FlatVerbs,
    RerankVerbs,
):
    """Reviews in a DuckDB database, and the verbs that audit them. `connect` makes one."""

    _closers: ExitStack

    def sql(self, text: str) -> duckdb.DuckDBPyRelation:
        """Runs SQL, with the macros and UDFs. A query gives a relation, as in DuckDB."""
        self._distinct_keys_at = None  # The text may change the data.
        with translated_errors():
            return self._engine.connection.sql(text)

    def close(self) -> None:
        """Drops the results, and closes the connection unless it was given to `connect`."""
        self._closers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def connect(
    database: StrPath | duckdb.DuckDBPyConnection | None = None,
    *,
    read_only: bool = False,
    memory_limit: str | None = None,
    threads: int | None = None,
    temp_dir: StrPath | None = None,
) -> Audit:
    """Opens an audit on a database file, on an open DuckDB connection, or in memory."""
    with ExitStack() as closers:
        in_memory = False
        if isinstance(database, duckdb.DuckDBPyConnection):
            connection = database
        else:
            in_memory = database is None or os.fspath(database) == ":memory:"
            path = None if in_memory else database
            connection = closers.enter_context(open_database(path, read_only=read_only))
        if in_memory:  # DuckDB would spill into the working directory.
            temp_dir = temp_dir or tempfile.gettempdir()
        engine = Engine(connection)
        require_known_format(engine)
        set_limits(engine, memory_limit=memory_limit, threads=threads, temp_dir=temp_dir)
        # Temporary macros change no file, and come before those that another version stored.
        engine.create_macros(temporary=not in_memory)
        audit = Audit(engine, macros_are_stored=in_memory)
        closers.callback(audit._udfs.remove_all)
        closers.callback(engine.drop_kept)
        audit._closers = closers.pop_all()
    return audit


def install(connection: duckdb.DuckDBPyConnection) -> None:
    """Adds the macros and the UDF. A read-only database gets them for this connection only."""
    engine = Engine(connection)
    require_known_format(engine)
    read_only = "SELECT readonly FROM duckdb_databases() WHERE database_name = current_database()"
    with engine.transaction():
        engine.create_macros(temporary=engine.value(read_only))
    Udfs(engine)
