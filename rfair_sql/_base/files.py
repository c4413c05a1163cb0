"""The one way that a file is written: whole or not at all, and at no cost to any other."""

import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._base.inputs import TABLE_SUFFIXES, Input, allowed_mode

CONFIG_HEADING = "# Options of rfair"
_TEXT = rb"[^\0]*\Z"
_REPORT = "a report of ours", rb"(?is)<!doctype html>.*<footer>\s*Made [^<]*with rfair-sql "
# By suffix, what an output may replace, and how the two ends of such a file read.
_KINDS = {
    ".parquet": ("a Parquet file", rb"PAR1"),
    ".xlsx": ("a workbook", rb"PK"),
    ".csv": ("text", _TEXT),
    ".tsv": ("text", _TEXT),
    ".json": ("a JSON array", rb"(\xef\xbb\xbf)?\s*\["),
    ".jsonl": ("lines of JSON", rb"(\xef\xbb\xbf)?\s*\{"),
    ".html": _REPORT,
    ".htm": _REPORT,
    ".toml": ("a config that rfair saved", CONFIG_HEADING.encode()),
}
_END_BYTES = 1024


def check_page(path: str | os.PathLike[str], inputs: Collection[Input] = ()) -> None:
    check_destination(path, inputs)
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise RFairError(
            f"A report is a web page, so end {path} in .html. A browser prints it to PDF."
        )


def check_destination(
    path: str | os.PathLike[str], inputs: Collection[Input] = (), *, table: bool = False
) -> None:
    """Refuses a path that cannot be written, or where a file would do harm.

    With `table`, also one of no known table format.
    """
    path = Path(path).expanduser()
    if table and path.suffix.lower() not in TABLE_SUFFIXES:
        raise RFairError(
            f"Cannot tell what format {path} should have. End it in {', '.join(TABLE_SUFFIXES)}."
        )
    if not os.path.isdir(path.parent):  # noqa: PTH112 - Path.is_dir raises on a name too long
        raise RFairError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise RFairError(f"Cannot write {path}: its folder is read-only. Choose another.")
    if os.path.exists(path):  # noqa: PTH110
        _require_replaceable(path, inputs)
    places = {path.absolute(), Path(os.path.realpath(path))}
    for each in inputs:
        if any(each.would_read(place) for place in places if place.parent.is_dir()):
            raise RFairError(
                f"Will not write {path}: the next run would read it with the inputs in "
                f"{each.folder}. Choose another folder."
            )


def _require_replaceable(path: Path, inputs: Collection[Input]) -> None:
    if not path.is_file():
        raise RFairError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if any(path.samefile(file) for each in inputs for file in each.files()):
        raise RFairError(f"Will not write over {path}, which is an input. Choose another name.")
    if (suffix := path.suffix.lower()) not in _KINDS or not path.stat().st_size:
        return
    kind, signature = _KINDS[suffix]
    is_other = path.resolve().suffix.lower() not in (suffix, "")  # It is a link.
    with writing(path), path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(len(start), path.stat().st_size - _END_BYTES))
        if is_other or not re.match(signature, start + file.read()):
            raise RFairError(
                f"Will not write over {path}, which is not {kind}. Choose another name, or "
                "delete it first."
            )


@contextmanager
def whole_file(
    path: str | os.PathLike[str], *, inputs: Collection[Input] = (), replace: bool = True
) -> Iterator[Path]:
    """Yields a path of the same name to write to, and moves it into place if the block succeeds.

    A table is no more readable than its inputs. Without `replace`, a file that another program has
    put there meanwhile stays.
    """
    check_destination(path, inputs)
    target = Path(path).expanduser().resolve()
    # Beside the target, as only a move within one file system is atomic.
    with (
        writing(path),
        tempfile.TemporaryDirectory(prefix=".rfair-", dir=target.parent) as folder,
    ):
        draft = Path(folder, Path(path).name)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if not replace:
            with suppress(OSError):  # Some file systems have no links, and make do with the move.
                target.hardlink_to(draft)
            if target.exists():
                return
        if target.exists():
            give_access_of(target, draft)
        if draft.suffix.lower() in TABLE_SUFFIXES:
            restrict(draft, allowed_mode(draft, inputs))
        draft.replace(target)


def is_private(file: Path) -> bool:
    return not file.stat().st_mode & stat.S_IROTH


def give_access_of(model: Path, file: Path) -> None:
    with suppress(PermissionError):  # Some file systems have no modes.
        shutil.copymode(model, file)
    if (group := model.stat().st_gid) != file.stat().st_gid:
        try:
            os.chown(file, -1, group)
        except OSError:  # The group's rights would go to another group.
            restrict(file, 0o707)


def restrict(file: Path, allowed: int) -> None:
    """Takes from a file's mode all other bits."""
    status = file.stat()
    if (mode := stat.S_IMODE(status.st_mode)) & 0o777 & ~allowed and os.name != "nt":
        if os.geteuid() not in (0, status.st_uid):
            raise RFairError(
                f"Others can read {file} who cannot read the input, and only its owner can change "
                "that. Name another file."
            )
        with suppress(PermissionError):  # Some file systems have no modes.
            file.chmod(mode & allowed)


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise RFairError(
                f"Cannot write {path}: the disk is full. Free some space, or choose another path."
            ) from error
        raise RFairError(f"Cannot write {path}: {error.strerror or error}.") from error
