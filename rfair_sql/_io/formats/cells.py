"""Copies a table whose cells hold the reviews into JSON Lines, where `records` can find them."""

import json
from dataclasses import replace
from typing import Any

from rfair_sql._base.quoting import identifier
from rfair_sql._io.cleaning.column import MISSING
from rfair_sql._io.cleaning.headers import spelling
from rfair_sql._io.formats.csv import scan_csv
from rfair_sql._io.formats.json_repair import parse_line
from rfair_sql._io.formats.parquet import parquet_select
from rfair_sql._io.formats.text import text_file
from rfair_sql._io.formats.xlsx import scan_xlsx
from rfair_sql._io.locations.paths import format_of, path_list
from rfair_sql._io.reading import BadRows, Context, DataFile

_BATCH_ROWS = 100


def as_json_lines(file: DataFile, context: Context, *, most_rows: int | None = None) -> DataFile:
    path, bad_rows = context.scratch_file(".jsonl"), BadRows(file, context, unit="data row")
    column = (context.options["records"] or "").split(".")[0]
    limit = f" LIMIT {most_rows}" if most_rows else ""
    with path.open("w", encoding="utf-8", errors="replace") as copy:
        for select in _selects(file, context):
            batches = context.probe.connection.sql(select + limit).arrow(_BATCH_ROWS)
            for number, row in enumerate((row for each in batches for row in each.to_pylist()), 1):
                row = {
                    column if spelling(name) == spelling(column) else name: _opened(cell)
                    for name, cell in row.items()
                }
                if isinstance(text := row.get(column), str):
                    row[column] = None
                    if text.strip().lower() not in [*MISSING, "[]", "{}"]:
                        bad_rows.add(number, f"its {column} is not JSON records, or is cut off")
                copy.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")
    bad_rows.report()
    return replace(file, path=path, url=None)


def _selects(file: DataFile, context: Context) -> list[str]:
    if format_of(file.path) == "parquet":
        return [parquet_select(context.probe, [file], with_filename=False, with_source_row=False)]
    if format_of(file.path) == "xlsx":
        scans = [scan for _, scan in scan_xlsx(file, context)]
    else:
        scans = [scan_csv(text_file(file, context), context)]
    return [
        f"SELECT {', '.join(f'{sql} AS {identifier(name)}' for name, sql in scan.columns.items())} "
        f"FROM {scan.over(path_list([scan.path]))}"
        for scan in scans
        if scan.columns
    ]


def _opened(cell: Any) -> Any:
    """The object or the records that a text spells, in JSON or as Python prints them."""
    if not (isinstance(cell, str) and cell.lstrip().startswith(("[", "{"))):
        return cell
    try:
        value = parse_line(cell.strip())
    except (ValueError, RecursionError):
        return cell
    parts = value if isinstance(value, list) else [value]
    return value if any(isinstance(part, dict) for part in parts) else cell
