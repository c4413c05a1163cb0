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
from typing import IO, Self

from rfair_sql._base.errors import RFairError
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._io import limits
from rfair_sql._io.files import read_files
from rfair_sql._io.locations.paths import by_name, format_of
from rfair_sql._io.locations.unpacking import open_member, require_unpacked_size, unpacking
from rfair_sql._io.reading import DataFile, Reading, Request

_TAR = re.compile(r"(?i)\.(tar|tar\.gz|tgz)$")
_Member = tuple[str, int, IO[bytes]]
"""The name, size and content of a file."""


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
        def is_taken(path: str) -> bool:
            name = PurePosixPath(path).name
            return not _is_hidden(path) and bool(format_of(Path(name))) and is_wanted(name)

        total = 0
        for path, size, packed in _members(self.archive, is_taken):
            # Only the last part of a name is used, so no member can land outside the folder.
            target = self._folder / PurePosixPath(path).name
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


def _members(path: Path, is_taken: Callable[[str], bool]) -> Iterator[_Member]:
    """In one pass."""
    if _TAR.search(path.name):
        with path.open("rb") as stream:
            yield from _tar_members(stream, is_taken)
        return
    with zipfile.ZipFile(path) as archive:
        for member in (each for each in archive.infolist() if not each.is_dir()):
            if _TAR.search(member.filename) and not _is_hidden(member.filename):
                with open_member(archive, member, str(path)) as packed:
                    yield from _tar_members(packed, is_taken)
            elif is_taken(member.filename):
                with open_member(archive, member, str(path)) as packed:
                    yield member.filename, member.file_size, packed


def _tar_members(stream: IO[bytes], is_taken: Callable[[str], bool]) -> Iterator[_Member]:
    # Yelp's .tar is gzipped, so the content decides and not the name. As a stream, `r|*`, tarfile
    # would skip gzip's checksum, which comes last: `ignore_zeros` reads on to there.
    with tarfile.open(fileobj=stream, mode="r:*", ignore_zeros=True, tarinfo=_Header) as archive:
        end = 0
        for member in archive:
            end = archive.offset
            if member.isfile() and is_taken(member.name) and (file := archive.extractfile(member)):
                yield member.name, member.size, file
        # tarfile takes a cut between two files for the end, which is a whole block of zeros.
        if archive.offset == end:
            raise EOFError("it has no end mark")


class _Header(tarfile.TarInfo):
    """tarfile passes over a damaged header in silence, and its file would be missing."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.InvalidHeaderError as error:  # type: ignore[attr-defined]
            raise tarfile.ReadError(str(error)) from error


def _is_hidden(name: str) -> bool:
    return PurePosixPath(name).name.startswith(".")  # As are the twins that macOS adds.
