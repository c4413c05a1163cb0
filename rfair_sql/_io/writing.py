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
from rfair_sql._io.formulas import guarded, guarded_sql

_BATCH_ROWS = 10_000
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_SHEET_DIGITS = 15
_SHEET_TIMES = (datetime.datetime(1900, 3, 1), datetime.datetime(9999, 12, 31, 23, 59, 59))
"""Before March 1900, spreadsheets disagree on the day."""
_MAY_HOLD_TEXT = ("varchar", "enum", "blob", "union", "variant", "interval")
_JSON_UP_TO_NOT_FINITE = r"""((?:"(?:[^"\\]|\\.)*"|[^"])*?)(?:NaN|-?Infinity)"""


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
    columns = []
    for name, type_ in zip(relation.columns, relation.types, strict=True):
        column = identifier(name)
        cell = guarded_sql(f"{column}::VARCHAR") if type_.id in _MAY_HOLD_TEXT else column
        columns.append(f"{cell} AS {identifier(guarded(name))}")
    return relation.project(", ".join(columns))


def _write_json(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    """COPY needs a view, which DuckDB 1.4 cannot make in a read-only database. So it runs in
    another, and the cells cross over as JSON, since Arrow would change some of their types.
    """
    cells = [
        f"{_json_sql(name, str(type_))} AS {name}"
        for name, type_ in zip(map(identifier, relation.columns), relation.types, strict=True)
    ]
    with duckdb.connect() as connection:
        connection.register("cells", relation.project(", ".join(cells)).arrow(_BATCH_ROWS))
        connection.execute(
            f"COPY (SELECT COLUMNS(*)::JSON FROM cells) TO {literal(path)} "
            f"(FORMAT json, ARRAY {literal(path.suffix.lower() == '.json')})"
        )


def _json_sql(column: str, type_: str) -> str:
    """With null for NaN and infinity, which JSON cannot hold."""
    if type_ in ("FLOAT", "DOUBLE"):
        return f"to_json({_finite_sql(column)})::VARCHAR"
    text = f"to_json({column})::VARCHAR"
    if not re.search("FLOAT|DOUBLE", type_):
        return text
    # With one more at the end, each match starts where the last ended, and so never in a string.
    pattern = literal(_JSON_UP_TO_NOT_FINITE)
    return rf"regexp_replace({text} || 'NaN', {pattern}, '\1null', 'g')[:-5]"


def _finite_sql(column: str) -> str:
    return f"if(isfinite({column}), {column}, NULL)"


def _write_xlsx(relation: DuckDBPyRelation, path: Path, raw: bool) -> None:
    import xlsxwriter

    ((count,),) = relation.aggregate("count(*)").fetchall()
    if count > _SHEET_ROWS:
        raise RFairError(
            f"{path.name} would have {count:,} rows, and a sheet holds {_SHEET_ROWS:,}. "
            "Write .parquet or .csv."
        )
    cells = map(_sheet_sql, map(identifier, relation.columns), relation.types)
    values = [_SHEET_VALUES.get(type_.id, str) for type_ in relation.types]
    settings = {"tmpdir": path.parent, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, **settings}) as workbook:
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            _write_sheet_row(sheet, 0, tuple(relation.columns))
            for number, row in enumerate(_rows(relation.project(", ".join(cells))), 1):
                typed = (
                    value(cell) if isinstance(cell, str) else cell
                    for value, cell in zip(values, row, strict=True)
                )
                _write_sheet_row(sheet, number, tuple(typed))
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _sheet_sql(column: str, type_: Any) -> str:
    """All but fractions cross over as text, since Python cannot hold each value of DuckDB's."""
    if type_.id in ("float", "double"):
        return _finite_sql(column)
    return column if type_.id in ("decimal", "boolean") else f"{column}::VARCHAR"


def _sheet_time(text: str) -> datetime.datetime | str:
    """One that a sheet cannot hold, such as infinity, stays text."""
    first, last = _SHEET_TIMES
    try:
        time = datetime.datetime.fromisoformat(text)
    except ValueError:
        return text
    return time if first <= time <= last and not text.endswith("(BC)") else text


def _write_sheet_row(sheet: Any, number: int, row: tuple[object, ...]) -> None:
    for column, value in enumerate(row):
        is_long_id = isinstance(value, int | Decimal) and abs(value) >= 10**_SHEET_DIGITS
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


_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_TIMES = ("date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns")
_SHEET_VALUES: dict[str, Callable[[str], object]] = {
    **{sign + name: int for name in _INTEGERS for sign in ("", "u")},
    **dict.fromkeys(_TIMES, _sheet_time),
}
_WRITERS: dict[str, Callable[[DuckDBPyRelation, Path, bool], None]] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".json": _write_json,
    ".jsonl": _write_json,
    ".xlsx": _write_xlsx,
}
