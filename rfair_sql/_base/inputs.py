"""The files that a call reads, or would read once they were there; and who else may read them."""

import glob
import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".json", ".jsonl", ".xlsx")
PARQUET_NAMES = r"(?i)\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|brotli|lz4))?$"
"""A codec in the name is that of the pages: the file is plain Parquet."""
TABLE_NAMES = rf"{PARQUET_NAMES}|({'|'.join(map(re.escape, TABLE_SUFFIXES))})(\.gz|\.zst)?$"


@dataclass(frozen=True)
class Input:
    """The files that an absolute glob matches, and in whose names each of `names` is found."""

    pattern: str
    names: tuple[str, ...] = ()

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Self:
        """A file, a folder or a glob, as a user gives it."""
        typed = os.path.expanduser(path)  # noqa: PTH111 - Path's raises on an unknown user
        if os.path.isdir(typed):  # noqa: PTH112 - and these on a name too long
            return cls.under(Path(typed), "**/*", TABLE_NAMES)
        if os.path.exists(typed):  # noqa: PTH110
            return cls(glob.escape(str(Path(typed).absolute())))
        return cls.under(Path(), typed)

    @classmethod
    def under(cls, folder: Path, pattern: str, *names: str) -> Self:
        return cls(str(Path(glob.escape(str(folder.absolute())), pattern)), names)

    @property
    def folder(self) -> Path:
        """The one that holds all of its files."""
        fixed = re.match(r"(\[[*?\[]\]|[^*?\[])*", self.pattern)
        assert fixed
        return Path(re.sub(r"\[(.)\]", r"\1", fixed[0]) + "x").parent

    def files(self) -> list[Path]:
        found = [each for each in _matches(self.pattern) if self._takes(each.name)]
        return [each for each in found if each.is_file()]

    def would_read(self, path: Path) -> bool:
        """Of a file that need not exist, in a folder that does."""
        folders, name = os.path.split(self.pattern + "/*" * self.pattern.endswith("**"))
        if path.name.startswith(".") or not self._takes(path.name):
            return False
        if fnmatch(path.name, name) and any(map(path.parent.samefile, _matches(f"{folders}/"))):
            return True
        # A glob that matches only folders stands for the tables in them.
        above = [each for each in path.parents if fnmatch(each.name, name)]
        matches = _matches(self.pattern) if above and not self.names else []
        return all(map(Path.is_dir, matches)) and any(
            self.at(each).would_read(path) for each in matches
        )

    def _takes(self, name: str) -> bool:
        return all(re.search(each, name) for each in self.names)


def allowed_mode(target: Path, inputs: Iterable[Input]) -> int:
    """The bits of a file's mode that let nobody read it who cannot read all of the inputs."""
    group, around = target.stat().st_gid, set(target.resolve().parents)
    files = {file.resolve() for each in inputs for file in each.files()}
    # A folder that hides an input hides it from the target's readers only if that lies outside.
    folders = {folder for file in files for folder in file.parents} - around
    allowed = 0o777
    for paths, by_others in (files, stat.S_IROTH), (folders, stat.S_IXOTH):
        for status in map(Path.stat, paths):
            if not status.st_mode & by_others:
                is_shared = status.st_mode & by_others << 3 and status.st_gid == group
                allowed &= 0o770 if is_shared else 0o700
    return allowed


def _matches(pattern: str) -> list[Path]:
    found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207
    return [each for each in found if each.exists()]
