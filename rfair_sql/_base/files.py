"""Files that are written whole or not at all, and never over an input; and those that we ship."""

import errno
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rfair_sql._base.errors import RFairError

PACKAGE = Path(__file__).parent.parent
TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".json", ".jsonl", ".xlsx")


def shipped(folder: str) -> Path:
    """`sql/` or `datasets/`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


def check_page(path: str | os.PathLike[str], inputs: Collection[str] = ()) -> None:
    check_destination(path, inputs)
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise RFairError(
            f"A report is a web page, so end {path} in .html. A browser prints it to PDF."
        )


def check_destination(
    path: str | os.PathLike[str], inputs: Collection[str | Path] = (), *, table: bool = False
) -> None:
    """Refuses a path that cannot be written. With `table`, also one of no known table format."""
    path = Path(path).expanduser()
    if table and path.suffix.lower() not in TABLE_SUFFIXES:
        raise RFairError(
            f"Cannot tell what format {path} should have. End it in {', '.join(TABLE_SUFFIXES)}."
        )
    if not os.path.isdir(path.parent):  # noqa: PTH112 - Path.is_dir raises on a name too long
        raise RFairError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path.parent, os.W_OK):
        raise RFairError(f"Cannot write {path}: its folder is read-only. Choose another.")
    if not os.path.exists(path):  # noqa: PTH110
        return
    if not path.is_file():
        raise RFairError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if any(os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise RFairError(f"Will not write over {path}, which is an input. Choose another name.")


@contextmanager
def whole_file(
    path: str | os.PathLike[str], *, inputs: Collection[str | Path] = (), replace: bool = True
) -> Iterator[Path]:
    """Yields a path of the same name to write to, and moves it into place if the block succeeds.

    Without `replace`, a file that another program has put there meanwhile stays.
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
            shutil.copymode(target, draft)
        draft.replace(target)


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
