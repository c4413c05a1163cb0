"""`connect`, `install`, and `Audit`, whose methods are in the files beside this one."""

import os
import tempfile
from contextlib import ExitStack, nullcontext, suppress
from typing import Self, Unpack

import duckdb

from rfair_sql._audit.ask import AskMethods
from rfair_sql._audit.define import DefineMethods
from rfair_sql._audit.flat import FlatMethods
from rfair_sql._audit.label import LabelMethods
from rfair_sql._audit.load import LoadMethods
from rfair_sql._audit.measure import MeasureMethods
from rfair_sql._audit.present import PresentMethods
from rfair_sql._audit.rerank import RerankMethods
from rfair_sql._base.errors import RFairError
from rfair_sql._catalog import codec, views
from rfair_sql._db import closing, templates
from rfair_sql._db.database import open_database, reuse_memory, set_limits
from rfair_sql._db.engine import Engine, translated_errors
from rfair_sql._db.udfs import Udfs
from rfair_sql._io import reach
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.loading import LimitOptions, StrPath


class Audit(
    LoadMethods,
    DefineMethods,
    MeasureMethods,
    AskMethods,
    LabelMethods,
    PresentMethods,
    FlatMethods,
    RerankMethods,
):
    """Reviews in a DuckDB database, and the methods that audit them. `connect` makes one."""

    _closers: ExitStack

    def sql(self, text: str) -> duckdb.DuckDBPyRelation:
        """Runs SQL, with the macros and UDFs. A query gives a relation, as in DuckDB."""
        with translated_errors():
            connection = self._engine.connection
            kinds = {statement.type for statement in connection.extract_statements(text)}
            if kinds != {duckdb.StatementType.SELECT}:
                self._cache.clear()
            return connection.sql(text)

    def close(self) -> None:
        """Drops the results, and closes the connection unless it was given to `connect`."""
        self._closers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _refresh(self) -> None:
        """Brings the macros and views of a database that another version wrote up to date."""
        # A view over files that have moved cannot be made again, and `load` must still work.
        with suppress(RFairError), self.transaction():
            self._engine.drop_unknown_macros()
            views.write_all(self._engine, self._catalog)


@spelt_out
def connect(
    database: StrPath | duckdb.DuckDBPyConnection | None = None,
    *,
    read_only: bool = False,
    **options: Unpack[LimitOptions],
) -> Audit:
    """Opens an audit on a database file, on an open DuckDB connection, or in memory."""
    limits: LimitOptions = filled(LimitOptions, options)
    with ExitStack() as closers:
        in_memory, is_ours = False, not isinstance(database, duckdb.DuckDBPyConnection)
        if isinstance(database, duckdb.DuckDBPyConnection):
            connection = database
        else:
            in_memory = database is None or os.fspath(database) == ":memory:"
            path = None if in_memory else database
            connection = open_database(path, read_only=read_only)
        # DuckDB would spill into the working directory, or beside the file.
        if in_memory or (read_only and is_ours):
            limits["temp_dir"] = limits["temp_dir"] or tempfile.gettempdir()
        engine = Engine(connection)
        if is_ours:
            closers.callback(closing.close, engine)
        is_outdated = codec.is_outdated(engine)
        set_limits(engine, **limits)
        if is_ours and not limits["memory_limit"]:
            reuse_memory(engine)
        # Temporary macros change no file, and come before those that another version stored.
        engine.create_macros(temporary=not in_memory)
        audit = Audit(engine, owns_connection=is_ours, macros_are_stored=in_memory)
        closers.callback(audit._udfs.remove_all)
        closers.callback(engine.drop_results)
        closers.callback(audit._cache.clear)
        reach(engine, audit.inputs)
        if is_outdated and not read_only and is_ours:
            audit._refresh()
        audit._closers = closers.pop_all()
    return audit


def install(connection: duckdb.DuckDBPyConnection) -> None:
    """Adds the macros and the UDF. A read-only database gets them for this connection only.

    In a transaction that the caller has open, they are part of it.
    """
    engine = Engine(connection)
    codec.require_known_format(engine)
    with nullcontext() if engine.is_in_callers_transaction() else engine.transaction():
        engine.create_macros(temporary=engine.is_read_only())
    Udfs(engine)


def script() -> str:
    """The macros as a SQL script, for the DuckDB shell."""
    return templates.script()
