"""Unpacks a zip of one data file, and says why any archive cannot be unpacked."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from rfair_sql._base.errors import RFairError
from rfair_sql._io import limits
from rfair_sql._io.locations.paths import format_of, is_clutter
from rfair_sql._io.reading import Context, DataFile

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)
_ENCRYPTED = 0x1
_METHODS = {9: "Deflate64, as Windows packs large files", 93: "Zstandard", 95: "XZ", 98: "PPMd"}


def unzipped(file: DataFile, context: Context) -> DataFile:
    """The one data file of a zip, unpacked into the scratch folder. Any other file as it is."""
    if format_of(file.path) != "zip":
        return file
    with unpacking(file.shown), zipfile.ZipFile(file.path) as archive:
        member = _only_data_file(archive, file)
        require_unpacked_size(file, member.file_size, limits.ZIP_BYTES)
        target = context.scratch_file("".join(Path(member.filename).suffixes[-2:]))
        with open_member(archive, member, file.shown) as packed, target.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return replace(file, path=target, shown=f"{member.filename} in {file.shown}")


@contextmanager
def unpacking(shown: str) -> Iterator[None]:
    """Says which archive it is that could not be unpacked."""
    try:
        yield
    except (*_DAMAGE, NotImplementedError) as error:
        if getattr(error, "errno", None):  # The disk's fault. Those of gzip and bzip2 have none.
            raise
        reason = str(error).partition(":\n")[0]
        raise RFairError(
            f"Cannot unpack {shown}: it is cut off or damaged ({reason}). Fetch it again."
        ) from error


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, shown: str) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise RFairError(
            f"{shown} is locked with a password. Unpack it yourself, and name what it holds."
        )
    try:
        return archive.open(member)
    except NotImplementedError as error:
        method = _METHODS.get(member.compress_type, f"the method {member.compress_type}")
        raise RFairError(
            f"{shown} is compressed with {method}, which cannot be read. Unpack it yourself, as "
            "with Explorer or 7-Zip, and name what it holds."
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
