"""Reads runs and qrels into a table, and checks what their lines say together."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import counted, listed
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._io.formats.run_tables import is_table, named_fields
from rfair_sql._io.formats.trec_lines import FIELDS, stream
from rfair_sql._io.locations.remote import find_sources
from rfair_sql._io.locations.unpacking import unzipped
from rfair_sql._io.reading import Context, DataFile, Reading, Request, scratch_folder
from rfair_sql._options.loading import StrPath


@dataclass(frozen=True)
class TrecFiles:
    """A source. Its table has a column per field, `filename` and `line`."""

    patterns: Sequence[StrPath]
    kind: Literal["run", "qrels"]

    def read(self, engine: Engine, request: Request, reading: Reading) -> None:
        with scratch_folder() as scratch, progress("Reading"):
            context = Context(engine, reading.options, frozenset(), scratch, reading.warnings)
            files, reading.paths = find_sources(engine, self.patterns, context, in_place=False)
            reading.origin = listed([file.shown for file in files])
            self._create(engine, request.name, files, context)
        check = _check_run if self.kind == "run" else _check_qrels
        reading.warnings += check(engine, request.name, {file.label: file.shown for file in files})

    def _create(self, engine: Engine, table: str, files: list[DataFile], context: Context) -> None:
        last = 0
        for file in files:
            with self._lines(unzipped(file, context), context) as lines:
                select = f"SELECT query_id, candidate_id, utility, line FROM {lines}"
                if self.kind == "run":
                    # Two runs answer the same queries, and their rankings must stay apart.
                    prefix = f"{file.label} " if len(files) > 1 else ""
                    select = _run_sql(engine, lines, file, prefix)
                engine.run(
                    f"{f'INSERT INTO {table}' if last else f'CREATE TABLE {table} AS'} SELECT *, "
                    f"{literal(file.label)} AS filename, line + {last} AS source_row "
                    f"FROM ({select})"
                )
            last = engine.value(f"SELECT max(source_row) FROM {table}")
        if self.kind == "run":
            _settle_rankings(engine, table, context)

    @contextmanager
    def _lines(self, file: DataFile, context: Context) -> Iterator[str]:
        """The name of a relation that can be read once, or often if it has a `number`."""
        with ExitStack() as stack:
            if is_table(file, replace(context, warnings=[])):
                lines = named_fields(file, FIELDS[self.kind][0], context)
            else:
                lines = stack.enter_context(stream(file, self.kind, context))
                lines = lines.read_all() if "number" in lines.schema.names else lines
            yield stack.enter_context(context.probe.registered(lines))


def _run_sql(engine: Engine, lines: str, file: DataFile, prefix: str) -> str:
    given = list(engine.columns(f"FROM {lines}"))
    if "number" in given:
        if not (field := engine.value(templates.render("io/trec_third_field.sql", lines=lines))):
            raise RFairError(
                f"The third field of {file.shown} could be a rank or a score. Give the file a "
                "header that says which, as in: query_id, doc_id, score."
            )
        lines = f"(SELECT * RENAME (number AS {field}) FROM {lines})"
        given.append(field)
    name = re.sub(r"(?i)(\.(run|txt|trec|res|[ct]sv|jsonl?|parquet|gz|zst|zip))+$", "", file.label)
    return templates.render("io/trec_run.sql", lines=lines, given=given, prefix=prefix, name=name)


def _settle_rankings(engine: Engine, table: str, context: Context) -> None:
    def varies(column: str) -> bool:
        differs = f"min({column}) != max({column})"
        return bool(engine.rows(f"SELECT 1 FROM {table} GROUP BY filename HAVING {differs}"))

    if varies("sample"):
        engine.run(templates.render("io/trec_free_field.sql", lines=table))
    if varies("name"):
        engine.run(f"UPDATE {table} SET ranking_id = name || ' ' || ranking_id")
    identical = f"FROM {table} WHERE candidate_id = query_id"
    if context.options["ignore_identical_ids"]:
        left_out = counted(engine.value(f"DELETE {identical}"), "document")
        context.warnings.append(f"Left out {left_out} whose id is that of the query.")
    elif engine.value(
        f"SELECT (SELECT count(*) {identical}) > greatest(1, count(DISTINCT ranking_id) / 2) "
        f"FROM {table}"
    ):
        context.warnings.append(
            "Most queries retrieve a document that has their own id. trec_eval counts it, and "
            "BEIR leaves it out. To do as BEIR does, pass ignore_identical_ids."
        )


def _check_run(engine: Engine, table: str, shown: dict[str, str]) -> list[str]:
    """Raises on a document that is twice in a ranking. Returns the warnings."""
    _refuse_repeats(engine, table, shown)
    for is_sorted in (True, False):  # Most files are in order of rank, and need no sort.
        (order,) = engine.records(
            templates.render("io/trec_order.sql", table=table, is_sorted=is_sorted)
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
        "GROUP BY filename, ranking_id, query_id, candidate_id HAVING count(*) > 1 "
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
