"""Parquet, which is read where it is."""

import os
from collections.abc import Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._db.engine import Engine
from rfair_sql._readers.paths import path_list
from rfair_sql._readers.reading import DataFile

# In `source_row`, each file has a range of its own, so that numbering needs no count of rows.
ROWS_PER_FILE = 10**12


def parquet_select(engine: Engine, files: Sequence[DataFile], *, with_filename: bool) -> str:
    for file in files:
        _require_whole(file)
    scan = (
        f"read_parquet({path_list(file.path for file in files)}, "
        f"union_by_name = {literal(len(files) > 1)}, hive_types_autocast = false"
    )
    own = {name.lower() for name in engine.columns(f"FROM {scan})")}
    path, columns = "filename", ["*"]
    if "filename" in own:
        path, columns = "_rfair_path", ["* EXCLUDE (_rfair_path)"]
        scan += f", filename = '{path}'"
    elif with_filename:
        folder = str(files[0].path)[: -len(files[0].label)]
        columns.append(f"substr({path}, {len(folder) + 1}) AS filename")
    if "source_row" not in own:
        columns.append(f"{_row_number(files, path, own)} AS source_row")
    return f"SELECT {', '.join(columns)} FROM {scan}) AS _rfair_file"


def parquet_columns(engine: Engine, files: Sequence[DataFile]) -> dict[str, set[str]]:
    """The names of each file's columns."""
    shown = {str(file.path): file.shown for file in files}
    rows = engine.rows(
        "SELECT file_name, list(lower(name)) "
        f"FROM parquet_schema({path_list(file.path for file in files)}) "
        "WHERE type IS NOT NULL GROUP BY ALL ORDER BY file_name"
    )
    return {shown.get(path, path): set(names) for path, names in rows}


def _row_number(files: Sequence[DataFile], path: str, own: set[str]) -> str:
    if "file_row_number" in own:  # It hides the virtual column.
        return "row_number() OVER ()"
    if len(files) == 1:
        return "file_row_number + 1"
    # Not file_index, which changes when a filter prunes files.
    place = f"list_position({literal([file.path for file in files])}, _rfair_file.{path})"
    return f"({place} - 1) * {ROWS_PER_FILE} + file_row_number + 1"


def _require_whole(file: DataFile) -> None:
    with file.path.open("rb") as stream:
        start = stream.read(4)
        stream.seek(max(0, stream.seek(0, os.SEEK_END) - 4))
        end = stream.read()
    if not start.startswith(b"PAR"):
        raise RFairError(f"{file.shown} is empty, or is not Parquet. Check how it was saved.")
    if start != end:
        raise RFairError(f"{file.shown} is cut off. Fetch or write it again.")
