"""Says which option would find a column that a file seems to lack."""

from contextlib import suppress
from pathlib import Path

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.headers import looks_numeric
from rfair_sql._io.formats.cells import as_json_lines
from rfair_sql._io.formats.json_repair import path_to
from rfair_sql._io.formats.text import text_file
from rfair_sql._io.locations.paths import format_of
from rfair_sql._io.locations.unpacking import unzipped
from rfair_sql._io.reading import Context, DataFile, Reading, scratch_folder

_SEARCHED_ROWS = 20


def hint_for(reading: Reading, missing: str, columns: list[str]) -> str | None:
    if not reading.paths or reading.options["columns"]:
        return None
    file = DataFile(Path(reading.paths[0]), reading.origin, "")
    with (
        suppress(RFairError, RecursionError),
        scratch_folder() as scratch,
        duckdb.connect() as connection,
    ):
        context = Context(Engine(connection), reading.options, frozenset(), scratch, [])
        file = unzipped(file, context)
        is_json = format_of(file.path) == "json"
        lines = file if is_json else as_json_lines(file, context, most_rows=_SEARCHED_ROWS)
        if path := path_to(missing, text_file(lines, context), context):
            return f"If the reviews are nested, give records='{path}' (--records '{path}')."
        if is_json or format_of(file.path) == "parquet":
            return None
        if any(map(looks_numeric, columns)):
            return "If the file has no header, name its columns with columns (--columns)."
        if len(set(columns) - {"filename", "source_row"}) == 1:
            return "If the file has an unusual separator, give delimiter (--delimiter)."
    return None
