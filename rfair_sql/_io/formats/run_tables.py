"""Runs and qrels whose fields have names: the tables of BEIR and ranx, and ranx's keyed JSON."""

import json
import re
from collections.abc import Collection

import duckdb
import pyarrow as pa

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.headers import spelling
from rfair_sql._io.files import read_files
from rfair_sql._io.formats.text import text_file
from rfair_sql._io.locations.paths import format_of
from rfair_sql._io.reading import Context, DataFile, Reading, Request

NAMES = {
    "query_id": ("query_id", "q_id", "qid", "topic_id", "topic", "user_id", "user", "query"),
    "candidate_id": (
        *("candidate_id", "doc_id", "docid", "docno", "corpus_id", "pid", "item_id", "item"),
    ),
    "utility": ("utility", "relevance", "rel", "label", "grade", "rating", "score"),
    "score": ("score",),
    "rank": ("rank",),
    "sample": ("sample",),
    "name": ("name", "run_id", "run", "system", "tag"),
}
"""What other tools call each field, the likeliest first."""


def column_for(field: str, columns: Collection[str]) -> str | None:
    spelt = {spelling(column): column for column in columns}
    return next((spelt[name] for name in NAMES.get(field, ()) if name in spelt), None)


def is_table(file: DataFile, context: Context) -> bool:
    if format_of(file.path) in ("parquet", "json", "xlsx"):
        return True
    return _has_ids(re.findall(r"[\w-]+", text_file(file, context).head.partition("\n")[0]))


def named_fields(file: DataFile, fields: Collection[str], context: Context) -> pa.Table:
    """Those of the fields that the file has, and `line`, which counts its records."""
    with duckdb.connect() as connection:
        engine = Engine(connection)
        if keyed := _keyed(file, context):
            connection.register("given", keyed)
        else:
            ids = [*NAMES["query_id"], *NAMES["candidate_id"]]
            reading = Reading(file.shown, context.options, keys=ids)
            read_files(engine, [file.path], Request("given", (), (), with_filename=False), reading)
            context.warnings += reading.warnings
        columns = engine.columns("FROM given")
        found = {field: name for field in fields if (name := column_for(field, columns))}
        if not _has_ids(columns) or not found.keys() & {"rank", "score", "utility"}:
            raise RFairError(
                f"{file.shown} needs the columns query_id, doc_id and score, and has "
                f"{', '.join(name for name in columns if name != 'source_row')}. Rename them."
            )
        cells = [
            f"try_cast({identifier(name)} AS {_type_of(field)}) AS {field}"
            for field, name in found.items()
        ]
        select = f"SELECT {', '.join(cells)}, source_row AS line FROM given"
        for field in found:
            is_bad = f"{field} IS NULL" + f" OR isnan({field})" * (_type_of(field) == "DOUBLE")
            if row := engine.value(f"SELECT min(line) FROM ({select}) WHERE {is_bad}"):
                raise RFairError(f"{file.shown} has no valid {found[field]} in data row {row}.")
        return pa.table(connection.sql(select))


def _type_of(field: str) -> str:
    return "DOUBLE" if field in ("rank", "score", "utility") else "VARCHAR"


def _has_ids(columns: Collection[str]) -> bool:
    return bool(column_for("query_id", columns) and column_for("candidate_id", columns))


def _keyed(file: DataFile, context: Context) -> pa.Table | None:
    """`{"query": {"document": score}}`. As pairs, a key that repeats loses nothing."""
    if format_of(file.path) != "json":
        return None
    with text_file(file, context).open() as stream:
        try:
            queries = json.load(stream, object_pairs_hook=tuple)
        except (ValueError, RecursionError):
            return None
    is_keyed = isinstance(queries, tuple) and all(isinstance(each, tuple) for _, each in queries)
    if not is_keyed or _has_ids(dict(queries)):  # pandas writes a table so, by column.
        return None
    rows = [(query, name, str(score)) for query, scores in queries for name, score in scores]
    columns = dict(zip(("query_id", "doc_id", "score"), zip(*rows, strict=True), strict=False))
    return pa.table(columns | {"source_row": range(1, len(rows) + 1)})
