"""The one place that runs SQL, logs it, and turns DuckDB's errors into ours."""

import logging
import re
import uuid
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import give_access_of, is_private, writing
from rfair_sql._base.quoting import call, identifier
from rfair_sql._base.urls import hide_in_log
from rfair_sql._db import host_settings, templates

_log = logging.getLogger("rfair_sql")
_log.addFilter(hide_in_log)
_engines: "weakref.WeakSet[Engine]" = weakref.WeakSet()
NUMBER_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*")
_INTERRUPTED_UDF = re.compile(r"while executing the UDF: KeyboardInterrupt")


class Engine:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        _engines.add(self)
        self._results: list[str] = []
        self.in_transaction = False
        self.settings = dict(host_settings.NEUTRAL)
        self._has_our_settings = False

    def run(self, sql: str, parameters: Sequence[object] = ()) -> None:
        with self._executed(sql, parameters):
            pass

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        with self._executed(sql, parameters) as result:
            return result.fetchall()

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None when there is no row."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def records(self, sql: str) -> list[dict[str, Any]]:
        with self._executed(sql) as result:
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def arrays(self, sql: str) -> dict[str, Any]:
        """A NumPy array for each column."""
        with self._executed(sql) as result:
            return dict(result.fetchnumpy())

    @contextmanager
    def _executed(
        self, sql: str, parameters: Sequence[object] = ()
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        _log.debug("%s", sql)
        with self.our_settings(), translated_errors():
            yield self.connection.execute(sql, list(parameters) or None)

    @contextmanager
    def our_settings(self) -> Iterator[None]:
        """Within the block, the connection has `settings` in place of the host's."""
        with ExitStack() as stack:
            if not self._has_our_settings:
                with translated_errors():
                    stack.enter_context(host_settings.overridden(self.connection, self.settings))
                self._has_our_settings = True
                stack.callback(setattr, self, "_has_our_settings", False)
            yield

    def evaluate(self, macro: str, /, *arguments: object, **options: object) -> Any:
        """A scalar macro, whose value depends on its arguments alone."""
        select = f"SELECT {call(macro, *arguments, **options)}"
        if not (slot := _slot(select)):
            slot.append(self.value(select))
        return slot[0]

    def expression(self, text: str) -> str:
        """An option's text as the macros splice it into a query."""
        return str(self.evaluate("_rfair_expression_sql", text))

    def columns(self, select: str) -> dict[str, str]:
        """The type of each column of a query, without running it."""
        _log.debug("DESCRIBE %s", select)
        with self.our_settings(), translated_errors():
            # Unlike a statement, a relation that fails to bind aborts no transaction.
            relation = self.connection.sql(f"FROM ({select}\n)")
            return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def kind_of(self, name: str) -> str | None:
        """TABLE or VIEW, if the current schema holds one of this name."""
        kind: str | None = self.value(
            "SELECT if(table_type = 'VIEW', 'VIEW', 'TABLE') FROM information_schema.tables "
            "WHERE (table_catalog, table_schema, table_name) "
            "= (current_database(), current_schema(), ?)",
            [name],
        )
        return kind

    def drop(self, name: str) -> None:
        if kind := self.kind_of(name):
            self.run(f"DROP {kind} {identifier(name)}")

    def files(self) -> list[str]:
        """Those of the attached databases."""
        return [path for (path,) in self.rows("SELECT path FROM duckdb_databases()") if path]

    def own_file(self) -> Path | None:
        """That of the current database."""
        path = self.value(
            "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        )
        return Path(path) if path and Path(path).is_file() else None

    def memory_limit(self) -> float:
        """In bytes."""
        number, unit = self.value("SELECT current_setting('memory_limit')").split()
        return float(float(number) * 1024 ** "bKMGTP".index(unit[0]))

    def keep(self, select: str) -> duckdb.DuckDBPyRelation:
        """Runs a query now, and returns a relation over its result, valid until `drop_results`."""
        self._results.append(name := self.create_temporary(select, "TABLE", stem="result"))
        return self.connection.table(name)

    def drop_results(self) -> None:
        while self._results:
            self.drop_temporary(self._results.pop(), "TABLE")

    @contextmanager
    def scratch(self, select: str, *, kind: str = "TABLE") -> Iterator[str]:
        """The name of a temporary table or view that holds a query for the block."""
        name = self.create_temporary(select, kind)
        try:
            yield name
        finally:
            self.drop_temporary(name, kind)

    def create_temporary(self, select: str, kind: str, *, stem: str = "scratch") -> str:
        name = scratch_name(stem)
        self.run(f"CREATE TEMP {kind} {name} AS {select}")
        return name

    def drop_temporary(self, name: str, kind: str) -> None:
        # The connection may be closed already, or in a failed transaction, whose rollback drops it.
        with suppress(duckdb.Error):
            self.connection.execute(f"DROP {kind} IF EXISTS {name}")

    @contextmanager
    def registered(self, frame: object) -> Iterator[str]:
        """The name under which SQL can read a data frame or Arrow table for the block."""
        name = scratch_name("frame")
        with translated_errors():
            self.connection.register(name, frame)
        try:
            yield name
        finally:
            with suppress(duckdb.TransactionException):
                self.connection.unregister(name)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One transaction for the block. Within another, it is part of that one."""
        if self.in_transaction:
            yield
            return
        if self.is_in_callers_transaction():
            raise RFairError(
                "The connection has a transaction open, which a mistake in the data would abort. "
                "Commit it first, or use audit.transaction(). Nothing was changed."
            )
        with self.our_settings():
            self.run("BEGIN")
            self.in_transaction = True
            try:
                yield
                self._protect_log()
            except BaseException:
                with suppress(duckdb.Error):
                    self.connection.execute("ROLLBACK")
                raise
            finally:
                self.in_transaction = False
            self.run("COMMIT")

    def _protect_log(self) -> None:
        """A commit goes first to a log beside the file, which DuckDB would let anyone read."""
        if (file := self.own_file()) and is_private(file) and not self.is_read_only():
            with writing(log := Path(f"{file}.wal")):
                if not log.exists():
                    log.touch(0o600)
                give_access_of(file, log)

    def is_in_callers_transaction(self) -> bool:
        """DuckDB has no safe way to ask, but outside one each statement has a new id."""
        first, second = (self.value("SELECT txid_current()") for _ in range(2))
        return bool(first == second) and not self.in_transaction

    def is_read_only(self) -> bool:
        here = "database_name = current_database()"
        return bool(self.value(f"SELECT readonly FROM duckdb_databases() WHERE {here}"))

    def create_macros(self, *, temporary: bool) -> None:
        (here,) = self.rows("SELECT current_database(), current_schema()")
        statements = []
        for name, text in templates.macros().items():
            definition, *comment = text.partition("COMMENT ON MACRO")
            if temporary:
                statements.append(definition.replace("OR REPLACE MACRO", "OR REPLACE TEMP MACRO"))
            else:
                # By its bare name, the comment would land on a temporary macro.
                full_name = ".".join(map(identifier, [*here, name]))
                statements.append(definition + "".join(comment).replace(name, full_name, 1))
        with self.our_settings(), translated_errors():
            for statement in _parsed("\n".join(statements)):
                self.connection.execute(statement)

    def drop_unknown_macros(self) -> None:
        """Drops the private macros that only another version has."""
        stored = self.rows(
            "SELECT DISTINCT function_name, function_type FROM duckdb_functions() "
            "WHERE (database_name, schema_name) = (current_database(), current_schema()) "
            "AND starts_with(function_name, '_rfair_') AND function_type LIKE '%macro'"
        )
        for name, type_ in stored:
            if name not in templates.macros():
                self.run(f"DROP MACRO {'TABLE ' * (type_ == 'table_macro')}{identifier(name)}")


def interrupt_all() -> None:
    """Stops whatever SQL is running. It may be called from another thread."""
    for engine in list(_engines):
        with suppress(duckdb.Error):
            engine.connection.interrupt()


def scratch_name(stem: str) -> str:
    return f"_rfair_{stem}_{uuid.uuid4().hex[:12]}"


@lru_cache(maxsize=1024)
def _slot(select: str) -> list[Any]:
    """Where a query's value is kept, for every connection."""
    return []


@lru_cache(maxsize=4)
def _parsed(script: str) -> list[duckdb.Statement]:
    """Parsing the macros is a third of the time that `connect` takes."""
    with duckdb.connect() as connection:
        return connection.extract_statements(script)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except (duckdb.InternalException, duckdb.FatalException):
        raise
    except duckdb.Error as error:
        if _INTERRUPTED_UDF.search(str(error)):
            raise KeyboardInterrupt from None
        raise RFairError(_plain_message(error)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def _plain_message(error: duckdb.Error) -> str:
    """DuckDB's message without its class, or its excerpt of SQL that the user never wrote."""
    if ours := re.search(r"\bRFairError: (.*)", str(error)):  # From a file system of ours.
        return ours[1]
    message = re.sub(r"^[\w ]+ Error: ", "", str(error))
    message = re.split(r"\n+LINE \d+:", message)[0].strip()
    if isinstance(error, duckdb.OutOfMemoryException):
        advice = "Raise memory_limit, lower threads, or give temp_dir a disk with more room."
        return f"Out of memory: {message.splitlines()[0]} {advice}"
    if "read-only mode" in message:
        return "The database is open read-only. Open it without read_only to change it."
    if "Could not set lock on file" in message:
        return f"The database is in use. Try again once the other program has ended. {message}"
    if "No space left on device" in message:
        return f"The disk is full: {message}. Free some space, or choose another path or temp_dir."
    return message
