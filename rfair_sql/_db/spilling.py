"""Folders for the rows that do not fit in memory. DuckDB's own would let anyone read them."""

import atexit
from contextlib import suppress
from pathlib import Path

from rfair_sql._base.files import is_private, writing

_made: set[Path] = set()


def private(folder: Path) -> Path:
    folder = folder.absolute()
    with writing(folder), suppress(FileExistsError):
        folder.mkdir(mode=0o700)
        _made.add(folder)
    return folder


def protect(database: Path) -> None:
    """By default, DuckDB spills beside the file."""
    if is_private(database):
        private(Path(f"{database}.tmp"))


def remove(folder: Path) -> None:
    """DuckDB empties it on closing, but removes only a folder that it made."""
    if folder in _made:
        _made.discard(folder)
        with suppress(OSError):
            folder.rmdir()


@atexit.register
def _remove_all() -> None:
    for folder in list(_made):
        remove(folder)
