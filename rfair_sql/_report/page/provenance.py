"""Says exactly which data a report was made from."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from rfair_sql._base import words
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._io import Reading, stamps
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report.text.tables import Table

# An input of more bytes than this is known by its size and time, since hashing it would be slow.
_MOST_HASHED = 256 * 2**20
_MOST_FILES = 20


def today() -> str:
    return f"{datetime.now(UTC):%Y-%m-%d}"


def inputs(measurement: Measurement) -> Table:
    """File names without their folders, which say more of the auditor than of the data."""
    rows = []
    for role, reading in measurement.catalog.dataset.inputs.items():
        counted = "sum(_rfair_impressions)" if role == "impressions" else "count(*)"
        count = measurement.engine.value(f"SELECT {counted} FROM rfair_{role}")
        rows += _rows(role, count, _files(reading))
    if (log := measurement.searches.log) is not None:
        count = measurement.engine.value(f"SELECT count(*) FROM {measurement.table('query_rows')}")
        is_file = isinstance(log, str) and (is_url(log) or Path(log).is_file())
        paths = [without_credentials(str(log))] if is_file else []
        rows += _rows("queries", count, _files(Reading("", paths=paths, stamps=stamps(paths))))
    return Table(["Input", "File", "Rows", "Identity"], rows, text_columns=(0, 1, 3))


def _rows(role: str, count: int, files: list[tuple[str, str]]) -> list[list[str]]:
    (name, identity), *rest = files or [("a table", words.MISSING)]
    return [[role.capitalize(), name, f"{count:,}", identity], *(["", n, "", i] for n, i in rest)]


def _files(reading: Reading) -> list[tuple[str, str]]:
    paths = list(map(Path, reading.paths))
    is_remote = any(map(is_url, reading.paths))
    is_small = sum(path.stat().st_size for path in paths if path.is_file()) <= _MOST_HASHED
    loaded = dict(zip(paths, reading.stamps, strict=False))
    found = [
        (
            path.name,
            "At a URL, and not hashed"
            if is_remote
            else _identity(path, loaded.get(path), is_small),
        )
        for path in paths[:_MOST_FILES]
    ]
    rest = len(paths) - _MOST_FILES
    return found + [(f"and {words.counted(rest, 'other file')}", words.MISSING)] * (rest > 0)


def _identity(path: Path, when_loaded: list[int] | None, is_small: bool) -> str:
    if not path.is_file():
        return "Not there now"
    if is_small:
        with path.open("rb") as file:
            identity = f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
    else:
        modified = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        identity = f"{path.stat().st_size:,} bytes, modified {modified:%Y-%m-%d %H:%M:%S} UTC"
    if when_loaded is None:
        return f"{identity}, as the file is now"
    return identity + ", but changed since it was loaded" * (stamps([str(path)]) != [when_loaded])
