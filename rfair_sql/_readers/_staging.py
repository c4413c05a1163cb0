"""Loads text files into one table: first as tidy text, then typed column by column."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby

from rfair_sql._engine import Engine
from rfair_sql._quoting import identifier, literal
from rfair_sql._readers._column import Column
from rfair_sql._readers._header import spelling
from rfair_sql._readers._judging import judge
from rfair_sql._readers._nested import nested_sql
from rfair_sql._readers._paths import path_list
from rfair_sql._readers._reading import DataFile, Reading, Scan
from rfair_sql._templates import render

# Missing in any column. `NA` and `None` are not here, as they can be labels.
_NEVER_LABELS = ["", "#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "\\N", "<NA>"]

Scanned = Sequence[tuple[DataFile, Scan]]


@dataclass
class _Field:
    name: str
    staged: str
    is_key: bool
    stored_as: set[str]


@contextmanager
def typed_select(
    engine: Engine,
    scanned: Scanned,
    reading: Reading,
    *,
    unread: Collection[str],
    with_filename: bool,
) -> Iterator[str]:
    """A query, valid for the block, for the files' rows with `source_row` and typed columns."""
    fields = _fields(scanned, reading, unread)
    with_filename = with_filename and "filename" not in fields
    staged = [field.staged for field in fields.values()] + ["filename"] * with_filename
    empty = f"SELECT {', '.join(f'NULL::VARCHAR AS {name}' for name in staged)} LIMIT 0"
    with engine.scratch(empty) as table:
        for _, batch in groupby(scanned, key=lambda pair: replace(pair[1], path=None)):  # type: ignore[arg-type]
            _insert(engine, table, list(batch), fields, with_filename)
        columns = [
            f"{sql} AS {identifier(name)}"
            for name, sql in _typed(engine, table, list(fields.values()), reading).items()
        ]
        columns += ["filename"] * with_filename
        if "source_row" not in fields:
            # Inside a transaction, rowid does not start at 0.
            first = engine.value(f"SELECT coalesce(min(rowid), 0) FROM {table}")
            columns.append(f"rowid - {first} + 1 AS source_row")
        yield f"SELECT {', '.join(columns)} FROM {table}"


def _fields(scanned: Scanned, reading: Reading, unread: Collection[str]) -> dict[str, _Field]:
    fields: dict[str, _Field] = {}
    keys = set(map(spelling, reading.keys))
    for _, scan in scanned:
        for name in scan.columns:
            if name not in unread:
                new = _Field(name, f"f{len(fields)}", spelling(name) in keys, set())
                fields.setdefault(name.lower(), new).stored_as.add(scan.stored_as.get(name, "text"))
            elif name not in reading.unread:
                reading.unread.append(name)
    return fields


def _insert(
    engine: Engine, table: str, batch: Scanned, fields: dict[str, _Field], with_filename: bool
) -> None:
    file, scan = batch[0]
    read = {name: sql for name, sql in scan.columns.items() if name.lower() in fields}
    if not read:
        return
    filename = literal(file.label)
    if len(batch) > 1:
        labels, paths = [file.label for file, _ in batch], [scan.path for _, scan in batch]
        filename = f"{literal(labels)}[list_position({literal(paths)}, filename)]"
    engine.run(
        render(
            "readers/stage.sql",
            table=table,
            scan=f"{scan.function}({path_list(scan.path for _, scan in batch)}, "
            f"{scan.arguments}, hive_partitioning = false)",
            fields=[(fields[name.lower()], sql) for name, sql in read.items()],
            filename=filename if with_filename else None,
            missing=_NEVER_LABELS,
        )
    )


def _typed(engine: Engine, table: str, fields: list[_Field], reading: Reading) -> dict[str, str]:
    sql, columns = {}, {}
    for field in fields:
        stored_as = field.stored_as - {"empty"}
        sql[field.name] = field.staged
        if field.is_key:
            sql[field.name] = _key_sql(engine, table, field.staged)
        elif stored_as == {"nested"}:
            sql[field.name] = nested_sql(engine, table, field.staged, reading.origin)
        else:
            columns[field.name] = Column(
                engine, table, field.staged, field.name, "rowid", stored_as == {"number"}
            )
    verdicts = {name: judge(column, reading) for name, column in columns.items()}
    marks = {verdict.decimal for verdict in verdicts.values() if verdict.decimal}
    if reading.decimal is None and len(marks) == 1:
        # One column that shows its decimal mark settles 1.234 in the others.
        shown = replace(reading, decimal=marks.pop())
        verdicts |= {
            name: judge(columns[name], shown) for name in verdicts if verdicts[name].is_in_doubt
        }
    for name, verdict in verdicts.items():
        if verdict.sql and verdict.keeps_labels:
            sql[name] = verdict.sql
            reading.warnings += [verdict.warning] if verdict.warning else []
    return sql


def _key_sql(engine: Engine, table: str, column: str) -> str:
    """Ids stay as written, unless all end in the .0 that a trip through floats leaves."""
    as_float = r"\d+\.0"
    first = engine.value(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL LIMIT 1")
    if re.fullmatch(as_float, first or "") and engine.value(
        f"SELECT bool_and(regexp_full_match({column}, {literal(as_float)})) FROM {table}"
    ):
        return f"{column}[:-3]"
    return column
