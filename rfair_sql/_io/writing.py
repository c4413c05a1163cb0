"""Writes tables to files and streams: whole or not at all, and never over an input."""

import datetime
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

import duckdb
from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._base.files import check_destination, whole_file, writing
from rfair_sql._base.inputs import Input
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.words import harmless
from rfair_sql._db.engine import translated_errors

_BATCH_ROWS = 10_000
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_SHEET_DIGITS = 15
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER_OR_PLAIN_ID = r"[+\-]([\w\-]*|\d*\.\d*([eE][+\-]?\d+)?)"


def write_file(
    relation: DuckDBPyRelation,
    path: str | os.PathLike[str],
    *,
    raw: bool = False,
    inputs: Collection[Input] = (),
) -> None:
    """Writes in the format that the extension names. `raw` leaves formulas in CSV unguarded."""
    check_destination(path, inputs, table=True)
    with whole_file(path, inputs=inputs) as draft, translated_errors():
        _WRITERS[draft.suffix.lower()](relation, draft, raw)


def write_stream(
    relation: DuckDBPyRelation, stream: TextIO, *, format: str, raw: bool = False
) -> None:
    """Writes the text that `write_file` would put in a .csv or .json file."""
    require_choice("format", format, ["csv", "json"])
    with tempfile.TemporaryDirectory(prefix="rfair-") as folder:
        spool = Path(folder, f"table.{format}")
        with writing(spool), translated_errors():
            _WRITERS[spool.suffix](relation, spool, raw)
        stream.flush()
        if stream.isatty():
            with spool.open(encoding="utf-8") as text:
                stream.writelines(harmless(line, keep="\t\n") for line in text)
        # As bytes where possible, so that data is UTF-8 whatever the locale.
        elif hasattr(stream, "buffer"):
            with spool.open("rb") as content:
                shutil.copyfileobj(content, stream.buffer)
        else:
            with spool.open(encoding="utf-8", newline="") as text:
                shutil.copyfileobj(text, stream)
        stream.flush()


def _write_parquet(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    relation.write_parquet(str(path), compression="zstd")


def _write_csv(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    if not raw:
        relation = _without_formulas(relation)
    relation.write_csv(str(path), header=True, sep="\t" if path.suffix.lower() == ".tsv" else ",")


def _without_formulas(relation: DuckDBPyRelation) -> DuckDBPyRelation:
    def guarded(text: str) -> str:
        return (
            f"CASE WHEN regexp_matches({text}, {literal(_FORMULA)}) "
            f"AND NOT regexp_full_match({text}, {literal(_NUMBER_OR_PLAIN_ID)}) "
            f"THEN '''' || {text} ELSE {text} END"
        )

    columns = []
    for name, type_ in zip(relation.columns, relation.types, strict=True):
        column = identifier(name)
        cell = guarded(f"{column}::VARCHAR") if type_.id in ("varchar", "enum") else column
        guarded_name = f"'{name}" if re.match(_FORMULA, name) else name
        columns.append(f"{cell} AS {identifier(guarded_name)}")
    return relation.project(", ".join(columns))


def _write_json(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    """COPY needs a view, which DuckDB 1.4 cannot make in a read-only database. So it runs in
    another, and the cells cross over as JSON, since Arrow would change some of their types.
    """
    cells = [
        f"to_json({sql})::VARCHAR AS {name}" for name, sql in _finite_columns(relation).items()
    ]
    with duckdb.connect() as connection:
        connection.register("cells", relation.project(", ".join(cells)).arrow(_BATCH_ROWS))
        connection.execute(
            f"COPY (SELECT COLUMNS(*)::JSON FROM cells) TO {literal(path)} "
            f"(FORMAT json, ARRAY {literal(path.suffix.lower() == '.json')})"
        )


def _finite_columns(relation: DuckDBPyRelation) -> dict[str, str]:
    """SQL for each column, with NULL for NaN and infinity, which JSON and xlsx cannot hold."""
    return {
        name: f"if(isfinite({name}), {name}, NULL)" if type_.id in ("float", "double") else name
        for name, type_ in zip(map(identifier, relation.columns), relation.types, strict=True)
    }


def _write_xlsx(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    import xlsxwriter

    ((count,),) = relation.aggregate("count(*)").fetchall()
    if count > _SHEET_ROWS:
        raise RFairError(
            f"{path.name} would have {count:,} rows, and a sheet holds {_SHEET_ROWS:,}. "
            "Write .parquet or .csv."
        )
    cells = [
        f"{value}::VARCHAR" if type_.id == "timestamp with time zone" else value
        for value, type_ in zip(_finite_columns(relation).values(), relation.types, strict=True)
    ]
    settings = {"tmpdir": path.parent, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, **settings}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            _write_sheet_row(sheet, 0, tuple(relation.columns))
            for number, row in enumerate(_rows(relation.project(", ".join(cells))), 1):
                _write_sheet_row(sheet, number, row)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_sheet_row(sheet: Any, number: int, row: tuple[object, ...]) -> None:
    for column, value in enumerate(row):
        is_long_id = isinstance(value, int) and abs(value) >= 10**_SHEET_DIGITS
        if isinstance(value, int | float | Decimal | datetime.date | None) and not is_long_id:
            sheet.write(number, column, value)
        elif len(str(value)) <= _CELL_CHARACTERS:
            sheet.write_string(number, column, str(value))
        else:
            raise RFairError(
                f"Row {number} has a text longer than the {_CELL_CHARACTERS:,} characters that a "
                "cell holds. Write .parquet or .csv."
            )


def _rows(relation: DuckDBPyRelation) -> Iterator[tuple[Any, ...]]:
    for batch in relation.arrow(_BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


_WRITERS: dict[str, Callable[[DuckDBPyRelation, Path, bool], None]] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".json": _write_json,
    ".jsonl": _write_json,
    ".xlsx": _write_xlsx,
}
