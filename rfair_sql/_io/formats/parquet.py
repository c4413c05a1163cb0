"""Parquet, which is read where it is."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._db.engine import Engine
from rfair_sql._io.locations.paths import path_list
from rfair_sql._io.reading import DataFile

# In `source_row`, each file has a range of its own, so that numbering needs no count of rows.
# The macros have the same in `fragments.jinja`.
ROWS_PER_FILE = 10**12
_NO_VALUE = ("NULL", "__HIVE_DEFAULT_PARTITION__")


def parquet_select(
    engine: Engine, files: Sequence[DataFile], *, with_filename: bool, with_source_row: bool = True
) -> str:
    for file in files:
        if file.url is None:
            _require_whole(file)
    scan = (
        f"read_parquet({path_list(file.location for file in files)}, "
        f"union_by_name = {literal(len(files) > 1)}, hive_partitioning = false"
    )
    own = {name.lower() for name in engine.columns(f"FROM {scan})")}
    path, columns = "filename", ["*"]
    if "filename" in own:
        path, columns = "_rfair_path", ["* EXCLUDE (_rfair_path)"]
        scan += f", filename = '{path}'"
    # Not file_index, which changes when a filter prunes files.
    place = f"list_position({literal([file.location for file in files])}, _rfair_file.{path})"
    partitions = [_partitions(file) for file in files]
    for name in sorted({name for each in partitions for name in each}):
        if name.lower() not in own:
            values = literal([each.get(name) for each in partitions])
            columns.append(f"({values}::VARCHAR[])[{place}] AS {identifier(name)}")
    if with_filename and "filename" not in own:
        folder = files[0].location[: -len(files[0].label)]
        if all(file.location == folder + file.label for file in files):
            columns.append(f"substr({path}, {len(folder) + 1}) AS filename")
        else:
            columns.append(f"{literal([file.label for file in files])}[{place}] AS filename")
    if with_source_row and "source_row" not in own:
        columns.append(f"{_row_number(files, place, own)} AS source_row")
    return f"SELECT {', '.join(columns)} FROM {scan}) AS _rfair_file"


def parquet_columns(engine: Engine, files: Sequence[DataFile]) -> dict[str, set[str]]:
    """The names of each file's columns."""
    shown = {file.location: file.shown for file in files}
    rows = engine.rows(
        "SELECT file_name, list(lower(name)) "
        f"FROM parquet_schema({path_list(file.location for file in files)}) "
        "WHERE type IS NOT NULL GROUP BY ALL ORDER BY file_name"
    )
    return {shown.get(path, path): set(names) for path, names in rows}


def _partitions(file: DataFile) -> dict[str, str | None]:
    """Folders such as year=2020, within the dump or right above it. DuckDB would take any."""
    within = len(Path(file.label).parts) - 1
    folders = file.path.parent.parts[::-1]
    above = takewhile(lambda folder: "=" in folder, folders[within:])
    pairs = [folder.split("=", 1) for folder in [*folders[:within], *above] if "=" in folder[1:]]
    return {name: None if value in _NO_VALUE else unquote(value) for name, value in pairs[::-1]}


def _row_number(files: Sequence[DataFile], place: str, own: set[str]) -> str:
    if "file_row_number" in own:  # It hides the virtual column.
        return "row_number() OVER ()"
    if len(files) == 1:
        return "file_row_number + 1"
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
