"""What a source of rows, or an option, has been read from."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import duckdb
from duckdb import DuckDBPyRelation

from rfair_sql._base.inputs import Input
from rfair_sql._base.urls import is_url
from rfair_sql._db.engine import Engine
from rfair_sql._db.sql_inputs import inputs_of_sql
from rfair_sql._io import find_table


@dataclass
class Sources:
    """Collects cheaply. The SQL is searched only once a file is to be written."""

    engine: Engine
    paths: list[Input] = field(default_factory=list)
    sql: set[str] = field(default_factory=set)

    def add(self, *sources: object) -> None:
        """Paths, tables and relations, or lists of them. A data frame has no known file."""
        for source in _each(sources):
            if isinstance(source, DuckDBPyRelation):
                self._add_relation(source)
            elif isinstance(source, str) and (table := find_table(self.engine, source)):
                self.sql.add(table[0])
            elif isinstance(source, str | os.PathLike) and not is_url(source):
                self.paths += [each for each in [Input.at(source)] if each not in self.paths]

    def add_sql(self, *options: object) -> None:
        self.sql.update(each for each in _each(options) if isinstance(each, str))

    def _add_relation(self, relation: DuckDBPyRelation) -> None:
        if relation.type != "MATERIALIZED_RELATION":  # Its SQL would spell out every row.
            with suppress(duckdb.Error):  # Its connection is closed, which reading it will say.
                self.sql.add(relation.sql_query())

    def inputs(self) -> list[Input]:
        named = inputs_of_sql(self.engine, self.sql) if self.sql else []
        return list(dict.fromkeys([*self.paths, *named]))


def _each(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from value if isinstance(value, list | tuple) else [value]
