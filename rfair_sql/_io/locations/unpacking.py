"""Unpacks a zip of one data file, and says why any archive cannot be unpacked."""

import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from rfair_sql._base.errors import RFairError
from rfair_sql._io import limits
from rfair_sql._io.locations.paths import format_of, is_clutter
from rfair_sql._io.reading import Context, DataFile


def unzipped(file: DataFile, context: Context) -> DataFile:
    """The one data file of a zip, unpacked into the scratch folder. Any other file as it is."""
    if format_of(file.path) != "zip":
        return file
    with unpacking(file.shown), zipfile.ZipFile(file.path) as archive:
        member = _only_data_file(archive, file)
        require_unpacked_size(file, member.file_size, limits.ZIP_BYTES)
        target = context.scratch_file("".join(Path(member.filename).suffixes[-2:]))
        with archive.open(member) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return replace(file, path=target, shown=f"{member.filename} in {file.shown}")


@contextmanager
def unpacking(shown: str) -> Iterator[None]:
    """Says which archive it is that could not be unpacked."""
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise RFairError(
            f"Cannot unpack {shown}: it is cut off, damaged or locked ({error})."
        ) from error


def _only_data_file(archive: zipfile.ZipFile, file: DataFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(is_clutter, Path(member.filename).parts))
    ]
    members = [each for each in members if format_of(Path(each.filename))] or members
    if len(members) != 1 or format_of(Path(members[0].filename)) == "zip":
        names = ", ".join(member.filename for member in members[:5]) or "nothing"
        raise RFairError(
            f"{file.shown} should hold one data file, but holds {names}. Unpack it, and name the "
            "files to read."
        )
    return members[0]


def require_unpacked_size(file: DataFile, size: int, limit: int) -> None:
    if size > limit:
        raise RFairError(
            f"{file.shown} unpacks to {size / 2**30:,.1f} GiB, past the limit of "
            f"{limit / 2**30:g} GiB. Save its data as CSV or Parquet, outside any archive."
        )
