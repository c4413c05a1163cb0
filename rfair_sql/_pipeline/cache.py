"""The tables that steps have made. They outlast a call only while nothing can have changed."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rfair_sql._base.urls import is_url
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._pipeline.step import Step

# A call uses all that its tables were made from, so none outlasts a table that it needs.
_CALLS_REMEMBERED = 3
_TEMPORARY_NAME = re.compile(r"_rfair_\w+_[0-9a-f]{12,}")


@dataclass
class _Entry:
    kind: str
    is_lasting: bool
    last_call: int


class Cache:
    def __init__(self, engine: Engine, *, owns_connection: bool) -> None:
        """On a connection of the caller's, any table may change unseen between two calls."""
        self.engine, self._owns_connection = engine, owns_connection
        self.is_lasting = False
        """Whether the tables of the call in progress may serve a later one."""
        self.has_ties = False
        """Whether a call has sorted with ties since the tables were last dropped."""
        self._entries: dict[str, _Entry] = {}
        self._call = 0
        self._sources: object = None
        self._databases: object = None

    @contextmanager
    def call(self, paths: Sequence[str]) -> Iterator[None]:
        """Spans one call of a method, on data that was loaded from these files."""
        engine = self.engine
        # A rollback would undo the data that the tables were made from, or the tables.
        self.is_lasting = self._owns_connection and not (
            any(map(is_url, paths)) or engine.in_transaction or engine.is_in_callers_transaction()
        )
        seen = self._sources, self._databases
        if self.is_lasting:
            self._sources = _states(paths), engine.rows(templates.render("relations.sql"))
            self._databases = self._database_states()
        if not self.is_lasting or seen != (self._sources, self._databases):
            self.clear()
        self._call += 1
        try:
            yield
        finally:
            self.is_lasting, oldest = False, self._call - _CALLS_REMEMBERED + 1
            self._drop(lambda _, entry: not entry.is_lasting or entry.last_call < oldest)

    @contextmanager
    def briefly(self) -> Iterator[None]:
        """The tables that the block makes end with it."""
        earlier, was_lasting, self.is_lasting = set(self._entries), self.is_lasting, False
        try:
            yield
        finally:
            self.is_lasting = was_lasting
            self._drop(lambda name, _: name not in earlier)

    @contextmanager
    def own_write(self) -> Iterator[None]:
        """What the block writes to the database's file is not taken for another connection's."""
        is_unchanged = bool(self._entries) and self._databases == self._database_states()
        yield
        if is_unchanged:
            self._databases = self._database_states()

    def holds(self, step: Step) -> bool:
        """Asking counts as a use."""
        if entry := self._entries.get(step.table):
            entry.last_call = self._call
        return entry is not None

    def make(self, step: Step, selects: Iterator[str]) -> None:
        """A query at a time: DuckDB takes minutes to plan a union of hundreds."""
        try:
            # A rollback can bring back a table that was dropped.
            self.engine.run(f"CREATE OR REPLACE TEMP {step.kind} {step.table} AS {next(selects)}")
            for select in selects:
                self.engine.run(f"INSERT INTO {step.table} {select}")
        except BaseException:
            self.engine.drop_temporary(step.table, step.kind)
            raise
        read = [self._entries.get(name) for name in _TEMPORARY_NAME.findall(" ".join(step.selects))]
        is_lasting = (
            self.is_lasting and step.is_repeatable and all(e and e.is_lasting for e in read)
        )
        self._entries[step.table] = _Entry(step.kind, is_lasting, self._call)

    def clear(self) -> None:
        self.has_ties = False
        self._drop(lambda *_: True)

    def _drop(self, is_spent: Callable[[str, _Entry], bool]) -> None:
        for name in [name for name, entry in self._entries.items() if is_spent(name, entry)]:
            self.engine.drop_temporary(name, self._entries.pop(name).kind)

    def _database_states(self) -> object:
        """Another connection of this process can write to the file, or first to its log."""
        return _states([path + ending for path in self.engine.files() for ending in ("", ".wal")])


def _states(paths: Sequence[str]) -> list[tuple[int, ...]]:
    """Unlike the time of modification, that of the last change cannot be set back."""
    stats = [path.stat() for path in map(Path, paths) if path.exists()]
    return [(each.st_size, each.st_mtime_ns, each.st_ctime_ns, each.st_ino) for each in stats]
