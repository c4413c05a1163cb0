"""Reads TREC's runs and qrels: fields parted by any white space, with no header."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import counted, listed
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._options.loading import ReadOptions, StrPath
from rfair_sql._readers import limits
from rfair_sql._readers.paths import find_files, format_of, unzipped
from rfair_sql._readers.reading import BadRows, Context, DataFile, Reading, Request
from rfair_sql._readers.text import TextFile, text_file

_FIELDS = {
    "run": ("query_id", "sample", "candidate_id", "rank", "score", "name"),
    "qrels": ("query_id", "iteration", "candidate_id", "utility"),
}
_NUMBERS = ("rank", "score", "utility")
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_BLOCK_CHARACTERS = 2**22


@dataclass(frozen=True)
class TrecFiles:
    """A source. Its table has a column per field, `filename` and `line`."""

    patterns: Sequence[StrPath]
    kind: Literal["run", "qrels"]

    def read(self, engine: Engine, request: Request, reading: Reading) -> None:
        files = find_files(self.patterns)
        reading.paths = [str(file.path) for file in files]
        reading.origin = listed([file.shown for file in files])
        with tempfile.TemporaryDirectory(prefix="rfair-") as scratch, progress("Reading"):
            context = Context(engine, reading.options, frozenset(), Path(scratch), reading.warnings)
            try:
                self._create(engine, request.name, files, context)
            except OSError as error:
                raise RFairError(f"Cannot read {error.filename}: {error.strerror}.") from error
        check = _check_run if self.kind == "run" else _check_qrels
        reading.warnings += check(engine, request.name, {file.label: file.shown for file in files})

    def _create(self, engine: Engine, table: str, files: list[DataFile], context: Context) -> None:
        rows = 0
        for file in files:
            plain = unzipped(file, context) if format_of(file.path) == "zip" else file
            before = rows
            for block in _read_ahead(_blocks(plain, self.kind, context)):
                with engine.registered(block) as name:
                    verb = f"INSERT INTO {table}" if rows else f"CREATE TABLE {table} AS"
                    engine.run(f"{verb} {self._select(name, file, rows, is_alone=len(files) == 1)}")
                rows += len(block)
            if rows == before:
                raise RFairError(f"{file.shown} is empty. Fetch it again, or leave it out.")

    def _select(self, block: str, file: DataFile, earlier_rows: int, *, is_alone: bool) -> str:
        # Two runs answer the same queries, and their rankings must stay apart.
        prefix = literal("" if is_alone else f"{file.label} ")
        ranking = f"concat({prefix}, query_id, ' ', sample) AS ranking_id, "
        return (
            f"SELECT {ranking if self.kind == 'run' else ''}* EXCLUDE (place), "
            f"{literal(file.label)} AS filename, place + {earlier_rows} AS source_row FROM {block}"
        )


def read_qrels(patterns: Sequence[StrPath], options: ReadOptions) -> tuple[pa.Table, list[str]]:
    """The judgments and the warnings on them. The audit's own database may be read-only."""
    reading = Reading("the judgments", options)
    with duckdb.connect() as connection:
        request = Request("qrels", wanted=(), unread=(), with_filename=True)
        TrecFiles(patterns, "qrels").read(Engine(connection), request, reading)
        return pa.table(connection.table("qrels")), reading.warnings


def _blocks(file: DataFile, kind: str, context: Context) -> Iterator[pa.Table]:
    """The sound lines of a file, as tables that are not empty."""
    names, bad_rows, first_line = _FIELDS[kind], BadRows(file, context), 1
    for lines in _lines(text_file(file, context)):
        lines = pc.ascii_trim_whitespace(lines)
        fields = pc.ascii_split_whitespace(lines)
        block = pa.table({"fields": fields, "line": first_line + np.arange(len(lines))})
        first_line += len(lines)
        is_whole = pc.equal(pc.list_value_length(fields), len(names))
        faults = {
            row["line"]: f"it has {counted(len(row['fields']), 'field')}, where a line of "
            f"{'a run' if kind == 'run' else kind} has {len(names)}: {' '.join(names)}"
            for row in _rows(block, pc.and_not(pc.not_equal(lines, ""), is_whole), context)
        }
        block = block if pc.all(is_whole).as_py() else block.filter(is_whole)
        columns = {name: pc.list_element(block["fields"], at) for at, name in enumerate(names)}
        block = pa.table(columns | {"line": block["line"]})
        for name in (name for name in names if name in _NUMBERS):
            block, words = _with_numbers(block, name, context)
            faults |= {row["line"]: f"the {name} is '{row[name]}', not a number" for row in words}
        for line in sorted(faults):
            bad_rows.add(line, faults[line])
        if kind == "run":  # trec_eval compares scores in single precision.
            block = block.rename_columns({"score": "exact_score"})
            block = block.append_column("score", pc.cast(block["exact_score"], pa.float32()))
        if len(block):
            yield block.append_column("place", pa.array(1 + np.arange(len(block))))
    bad_rows.report()


def _read_ahead(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Parses the next block while DuckDB stores this one."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = worker.submit(next, blocks, None)
            yield block


def _lines(text: TextFile) -> Iterator[pa.Array]:
    with text.open() as stream:
        count = 0
        while block := stream.read(_BLOCK_CHARACTERS):
            block += (rest := stream.readline(limits.LINE_BYTES))
            block = re.sub(r"\r\n?", "\n", block) if "\r" in block else block
            lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
            count += len(lines)
            if len(rest) == limits.LINE_BYTES:
                raise text.too_long(count)
            yield lines


def _with_numbers(
    block: pa.Table, name: str, context: Context
) -> tuple[pa.Table, list[dict[str, Any]]]:
    """The rows where a field is a number, with it cast, and the others."""
    place = block.column_names.index(name)
    with suppress(pa.ArrowInvalid):
        numbers = pc.cast(block[name], pa.float64())
        if not pc.any(pc.is_nan(numbers)).as_py():
            return block.set_column(place, name, numbers), []
    is_number = pc.match_substring_regex(block[name], _NUMBER)
    sound = block.filter(is_number)
    sound = sound.set_column(place, name, pc.cast(sound[name], pa.float64()))
    return sound, _rows(block, pc.invert(is_number), context)


def _rows(block: pa.Table, is_bad: pa.Array, context: Context) -> list[dict[str, Any]]:
    """The bad rows or, where the first will stop the read, only that."""
    bad = block.filter(is_bad)
    return list((bad if context.options["skip_bad_rows"] else bad[:1]).to_pylist())


def _check_run(engine: Engine, table: str, shown: dict[str, str]) -> list[str]:
    """Raises on a document that is twice in a ranking. Returns the warnings."""
    _refuse_repeats(engine, table, shown)
    for is_sorted in (True, False):  # Most files are in order of rank, and need no sort.
        (order,) = engine.records(
            templates.render("readers/trec_order.sql", table=table, is_sorted=is_sorted)
        )
        if order["is_in_order"]:
            break
    if not order["rankings"]:
        return []
    return [
        f"The rank disagrees with the score in {counted(order['rankings'], 'ranking')}, as at line "
        f"{order['line']} of {shown[order['filename']]}. The preset orders as trec_eval does: by "
        'score, then by document id, both descending. To follow the rank, pass order_by="rank".'
    ]


def _refuse_repeats(engine: Engine, table: str, shown: dict[str, str]) -> None:
    key = "hash(ranking_id, candidate_id)"
    hashes = np.sort(engine.arrays(f"SELECT {key} AS key FROM {table}")["key"])
    if np.diff(hashes).all():  # Much quicker than to group every row.
        return
    if twice := engine.rows(
        f"SELECT filename, min(line, 2), candidate_id, query_id FROM {table} "
        "GROUP BY filename, query_id, sample, candidate_id HAVING count(*) > 1 "
        "ORDER BY min(source_row) ASC LIMIT 1"
    ):
        label, (first, again), document, query = twice[0]
        raise RFairError(
            f"{shown[label]}, line {again}: the document {document} is twice in the ranking for "
            f"query {query}, here and on line {first}. Keep one of the two."
        )


def _check_qrels(engine: Engine, table: str, shown: dict[str, str]) -> list[str]:
    """Raises on two grades for one document, and lifts those below 0. Returns the warnings."""
    if conflict := engine.rows(
        f"SELECT arg_max(filename, source_row), arg_max(line, source_row) AS again, query_id, "
        f"candidate_id, arg_min(line, source_row) FROM {table} GROUP BY query_id, candidate_id "
        "HAVING min(utility) < max(utility) ORDER BY again ASC LIMIT 1"
    ):
        label, again, query, document, first = conflict[0]
        raise RFairError(
            f"{shown[label]}, line {again}: the document {document} has another grade for query "
            f"{query} on line {first}. Keep one of the two."
        )
    below = engine.value(f"UPDATE {table} SET utility = 0 WHERE utility < 0")
    note = f"Grades below 0 count as 0, as in trec_eval. The qrels have {below:,}."
    return [note] if below else []
