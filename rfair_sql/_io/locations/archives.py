"""Reads a dump from the zip or tar that it was downloaded as, which may hold another."""

import re
import shutil
import tarfile
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from rfair_sql._base.errors import RFairError
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._io import limits
from rfair_sql._io.files import read_files
from rfair_sql._io.locations.paths import by_name, format_of
from rfair_sql._io.locations.unpacking import require_unpacked_size, unpacking
from rfair_sql._io.reading import DataFile, Reading, Request

_TAR = re.compile(r"(?i)\.(tar|tar\.gz|tgz)$")


def is_archive(path: Path) -> bool:
    """A tar, or a zip of more than the one data file that any reader takes."""
    if not path.is_file() or path.suffix.lower() != ".zip" or not zipfile.is_zipfile(path):
        return path.is_file() and bool(_TAR.search(path.name))
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not _is_hidden(name)]
    return any(map(_TAR.search, names)) or sum(bool(format_of(Path(each))) for each in names) > 1


class Unpacked:
    """Those data files of an archive whose names are wanted, for as long as this object lives."""

    def __init__(self, archive: Path, is_wanted: Callable[[str], bool]) -> None:
        self.archive = archive
        scratch = Path(tempfile.mkdtemp(prefix="rfair-"))
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        self._folder = scratch / archive.name
        self._folder.mkdir()
        try:
            with unpacking(str(archive)), progress(f"Unpacking {archive}"):
                self._unpack(is_wanted)
        except OSError as error:
            raise RFairError(
                f"Cannot unpack {archive} into {scratch.parent}: {error.strerror or error}. "
                "Unpack it yourself, or set TMPDIR."
            ) from error

    @property
    def files(self) -> list[Path]:
        return by_name(self._folder.iterdir())

    def _unpack(self, is_wanted: Callable[[str], bool]) -> None:
        total = 0
        for path, size, packed in _members(self.archive):
            # Only the last part of a name is used, so no member can land outside the folder.
            target = self._folder / PurePosixPath(path).name
            if _is_hidden(path) or not format_of(target) or not is_wanted(target.name):
                continue
            if target.exists():
                raise RFairError(
                    f"{self.archive} holds two files named {target.name}. Unpack it, and name the "
                    "folder to read."
                )
            total += size
            whole = DataFile(self.archive, str(self.archive), self.archive.name)
            require_unpacked_size(whole, total, limits.ZIP_BYTES)
            with target.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)


@dataclass(frozen=True)
class PackedFiles:
    """A source: some files of an archive."""

    unpacked: Unpacked
    files: list[Path]

    def read(self, engine: Engine, request: Request, reading: Reading) -> None:
        """The reading's paths are the archive, and then each file as if that were a folder."""
        copied = replace(reading, options=reading.options | {"copy": True})
        read_files(engine, self.files, request, copied)
        archive = self.unpacked.archive.absolute()
        vars(reading).update(vars(copied))
        reading.paths = [str(archive), *(str(archive / file.name) for file in self.files)]
        reading.origin = f"{', '.join(file.name for file in self.files)} in {self.unpacked.archive}"


def read_again(engine: Engine, request: Request, reading: Reading) -> None:
    """Reads the files of an earlier reading, from their archive if they were in one."""
    archive, *members = map(Path, reading.paths)
    if members and members[0].parent == archive:
        unpacked = Unpacked(archive, {member.name for member in members}.__contains__)
        PackedFiles(unpacked, unpacked.files).read(engine, request, reading)
    else:
        read_files(engine, reading.paths, request, reading)


def _members(path: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """The name, size and content of each file, in one pass."""
    if _TAR.search(path.name):
        with path.open("rb") as stream:
            yield from _tar_members(stream)
        return
    with zipfile.ZipFile(path) as archive:
        for member in (each for each in archive.infolist() if not each.is_dir()):
            with archive.open(member) as packed:
                if _TAR.search(member.filename) and not _is_hidden(member.filename):
                    yield from _tar_members(packed)
                else:
                    yield member.filename, member.file_size, packed


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes]]]:
    # Yelp's .tar is gzipped, so the content decides and not the name.
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            if member.isfile() and (packed := archive.extractfile(member)):
                yield member.name, member.size, packed
        # tarfile takes a cut between two files for the end, which is a whole block of zeros.
        if archive.fileobj.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it has no end mark")


def _is_hidden(name: str) -> bool:
    return PurePosixPath(name).name.startswith(".")  # As are the twins that macOS adds.
