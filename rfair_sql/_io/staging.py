"""Loads text files into one table: first as tidy text, then typed column by column."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from rfair_sql._base.quoting import identifier, literal
from rfair_sql._db.engine import Engine
from rfair_sql._db.templates import render
from rfair_sql._io.cleaning.column import Column, matches
from rfair_sql._io.cleaning.headers import respelled, spelling
from rfair_sql._io.cleaning.quick_types import NEVER_LABELS
from rfair_sql._io.cleaning.type_inference import judge
from rfair_sql._io.formats.nested import nested_sql
from rfair_sql._io.locations.paths import path_list
from rfair_sql._io.reading import DataFile, Reading, Request, Scan
from rfair_sql._io.relation import convert_all

Scanned = Sequence[tuple[DataFile, Scan]]


@dataclass
class _Field:
    name: str
    is_key: bool
    stored_as: set[str] = field(default_factory=set)
    proven: set[str | None] = field(default_factory=set)

    @property
    def column(self) -> str:
        """A column called rowid would hide the real one, so it gets its name last."""
        return "_rfair_rowid" if self.name.lower() == "rowid" else self.name

    @property
    def sql(self) -> str:
        return identifier(self.column)

    @property
    def type(self) -> str:
        return (len(self.proven) == 1 and next(iter(self.proven))) or "VARCHAR"


def load_scans(engine: Engine, scanned: Scanned, request: Request, reading: Reading) -> None:
    table = request.name
    fields = _fields(scanned, reading, request.unread)
    with_filename = request.with_filename and "filename" not in fields
    columns = [f"{each.sql} {each.type}" for each in fields.values()]
    columns += ["filename VARCHAR"] * with_filename
    engine.run(f"CREATE TABLE {table} ({', '.join(columns)})")
    for _, batch in groupby(scanned, key=lambda pair: replace(pair[1], path=Path())):
        _insert(engine, table, list(batch), fields, with_filename)
    conversions = _conversions(engine, table, list(fields.values()), reading)
    if "source_row" not in fields:
        # Far cheaper than row_number(). Inside a transaction, rowid does not start at 0.
        first = engine.value(f"SELECT rowid FROM {table} LIMIT 1") or 0
        engine.run(f"ALTER TABLE {table} ADD COLUMN source_row BIGINT")
        engine.run(f"UPDATE {table} SET source_row = rowid - {first} + 1")
    convert_all(engine, table, conversions)
    renames = respelled([each.name for each in fields.values()], request.wanted)
    for each in fields.values():
        if (name := renames.get(each.name, each.name)) != each.column:
            engine.run(f"ALTER TABLE {table} RENAME {each.sql} TO {identifier(name)}")


def _fields(scanned: Scanned, reading: Reading, unread: Collection[str]) -> dict[str, _Field]:
    fields: dict[str, _Field] = {}
    keys = set(map(spelling, reading.keys))
    for _, scan in scanned:
        for name in scan.columns:
            if name not in unread:
                new = _Field(name, spelling(name) in keys)
                known = fields.setdefault(name.lower(), new)
                known.stored_as.add(scan.stored_as.get(name, "text"))
                known.proven.add(scan.proven.get(name))
            elif name not in reading.unread:
                reading.unread.append(name)
    return fields


def _insert(
    engine: Engine, table: str, batch: Scanned, fields: dict[str, _Field], with_filename: bool
) -> None:
    file, scan = batch[0]
    cells = [
        {"field": fields[name.lower()], "sql": sql, "is_tidy": name in scan.proven}
        for name, sql in scan.columns.items()
        if name.lower() in fields
    ]
    filename = literal(file.label)
    if len(batch) > 1:
        labels, paths = [file.label for file, _ in batch], [scan.path for _, scan in batch]
        filename = f"{literal(labels)}[list_position({literal(paths)}, filename)]"
    if cells:
        engine.run(
            render(
                "io/stage.sql",
                table=table,
                scan=scan.over(path_list(scan.path for _, scan in batch)),
                cells=cells,
                filename=filename if with_filename else None,
                missing=NEVER_LABELS,
            )
        )


def _conversions(
    engine: Engine, table: str, fields: list[_Field], reading: Reading
) -> dict[str, str]:
    sql, columns = {}, {}
    for each in fields:
        stored_as = each.stored_as - {"empty"}
        if each.is_key:
            if _are_floats(engine, table, each.sql):
                sql[each.column] = f"{each.sql}[:-3]"
        elif stored_as == {"nested"}:
            sql[each.column] = nested_sql(engine, table, each.sql, reading.origin)
        elif each.type == "VARCHAR":
            is_number = stored_as == {"number"}
            columns[each.column] = Column(engine, table, each.sql, each.name, "rowid", is_number)
    verdicts = {name: judge(column, reading) for name, column in columns.items()}
    marks = {verdict.decimal for verdict in verdicts.values() if verdict.decimal}
    marks |= {"." for each in fields if each.type == "DOUBLE"}
    if reading.options["decimal"] is None and len(marks) == 1:
        # One column that shows its decimal mark settles 1.234 in the others.
        shown = replace(reading, options=reading.options | {"decimal": marks.pop()})
        verdicts |= {
            name: judge(columns[name], shown) for name in columns if verdicts[name].is_in_doubt
        }
    for name, verdict in verdicts.items():
        if verdict.sql and verdict.keeps_labels:
            sql[name] = verdict.sql
            reading.warnings += [verdict.warning] if verdict.warning else []
    return sql


def _are_floats(engine: Engine, table: str, column: str) -> bool:
    """Whether all ids end in the .0 that a trip through floating point leaves."""
    pattern = r"\d+\.0"
    first = engine.value(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT 1")
    return bool(
        re.fullmatch(pattern, first or "")
        and engine.value(f"SELECT bool_and({matches(column, pattern)}) FROM {table}")
    )
