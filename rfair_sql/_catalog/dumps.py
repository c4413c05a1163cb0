"""Finds the reviews, items and reviewers among the files of a dump, as a preset describes them."""

import filecmp
import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rfair_sql._base.errors import RFairError
from rfair_sql._base.inputs import TABLE_NAMES, Input
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._io import data_in
from rfair_sql._io.formats.trec import TrecFiles
from rfair_sql._io.locations.archives import PackedFiles, Unpacked, is_archive
from rfair_sql._io.locations.paths import by_name, format_of
from rfair_sql._options.loading import Source, StrPath

_ENDINGS = r"(\.[a-z]+)+$"


@dataclass(frozen=True)
class Part:
    """What a preset says of the reviews, the items or the reviewers."""

    files: str | None = None
    """A pattern for the names of their files in the dump's folder."""
    subset: str | None = None
    """A pattern for what a file's name gains when the file holds a part of another."""
    format: str | None = None
    unread: list[str] = field(default_factory=list)
    optional: list[str] = field(default_factory=list)
    typed: list[str] = field(default_factory=list)
    """The columns that the preset's SQL takes to be numbers or dates."""

    def matches(self, name: str) -> bool:
        return bool(self.files and re.search(self.files, name))


def sources_in(source: Source, parts: Mapping[str, Part], preset: str) -> dict[str, Any]:
    """What to read for each role."""
    patterns: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(each, str | os.PathLike) for each in patterns):
        return {"reviews": source}
    if parts["reviews"].format == "trec":
        runs = [run for each in patterns for run in _runs(each, parts["reviews"])]
        return {"reviews": TrecFiles(runs, "run")}
    if urls := [without_credentials(each) for each in patterns if is_url(each)]:
        if not all(format_of(Path(url)) for url in urls):
            raise RFairError(
                f"The preset {preset} looks into local dumps only. At a URL, name the files of the "
                "reviews, with their ending, and give items and reviewers their own."
            )
        return {"reviews": source}
    path = Path(patterns[0]).expanduser() if len(patterns) == 1 else None
    if path and is_archive(path):
        return _in_archive(path, parts, preset)
    if path and path.is_dir():
        return _in_folder(path, parts, preset)
    _require_no_subsets([file for each in patterns for file in _matches(each)], parts["reviews"])
    return {"reviews": source}


def inputs_in(source: Source, parts: Mapping[str, Part]) -> list[Input]:
    found = []
    for each in source if isinstance(source, list | tuple) else [source]:
        if not isinstance(each, str | os.PathLike) or is_url(each):
            continue
        path, names = Path(each).expanduser(), [part.files for part in parts.values() if part.files]
        if not path.is_dir():
            found.append(Input.at(each))
        elif parts["reviews"].format == "trec":
            found += [Input.under(path, "**/*", name) for name in names]
        else:
            found += [Input.under(path, "*", name, TABLE_NAMES) for name in names]
    return found


def _in_folder(folder: Path, parts: Mapping[str, Part], preset: str) -> dict[str, Any]:
    archives = [path for path in folder.iterdir() if path.name[0] != "." and is_archive(path)]
    found = _by_role([path for path in data_in(folder) if path not in archives], parts)
    if not found and len(archives) == 1:
        return _in_archive(archives[0], parts, preset)
    if (found or archives) and "reviews" not in found:
        raise _no_reviews(folder, preset)
    return found or {"reviews": folder}


def _in_archive(archive: Path, parts: Mapping[str, Part], preset: str) -> dict[str, Any]:
    unpacked = Unpacked(archive, lambda name: any(part.matches(name) for part in parts.values()))
    found = _by_role(unpacked.files, parts)
    if "reviews" not in found:
        raise _no_reviews(archive, preset)
    return {role: PackedFiles(unpacked, files) for role, files in found.items()}


def _by_role(entries: list[Path], parts: Mapping[str, Part]) -> dict[str, list[Path]]:
    found = {}
    for role, part in parts.items():
        if matches := [entry for entry in entries if part.matches(entry.name)]:
            _require_no_copies(matches)
            _require_no_subsets(matches, part)
            found[role] = matches
            entries = [entry for entry in entries if entry not in matches]
    return found


def _runs(pattern: StrPath, part: Part) -> Sequence[StrPath]:
    """A run has no telling extension, so a folder's files are chosen here."""
    if is_url(pattern) or not (folder := Path(pattern).expanduser()).is_dir():
        return [pattern]
    runs = by_name(
        path
        for path in folder.rglob("*")
        if path.is_file()
        and part.matches(path.name)
        and not any(each.startswith(".") for each in path.relative_to(folder).parts)
    )
    if not runs:
        raise RFairError(f"The folder {folder} holds no run. Name the file.")
    _require_no_copies(runs, endings=r"(\.(gz|zst|zip))$")
    return runs


def _matches(pattern: StrPath) -> list[Path]:
    return [Path(each) for each in glob.glob(os.path.expanduser(pattern))]  # noqa: PTH111, PTH207


def _no_reviews(dump: Path, preset: str) -> RFairError:
    return RFairError(f"The preset {preset} finds no file of reviews in {dump}. Name that file.")


def _require_no_copies(paths: list[Path], endings: str = _ENDINGS) -> None:
    """A dump that was unpacked, converted or downloaded again in its folder would be read twice."""
    by_stem: dict[Path, Path] = {}
    for path in paths:
        first = by_stem.setdefault(path.parent / re.sub(endings, "", path.name), path)
        earlier = path.with_name(re.sub(r" ?\(\d+\)(?=\.|$)", "", path.name) or path.name)
        if earlier != path and earlier in paths and filecmp.cmp(earlier, path):
            first = earlier
        if first != path:
            raise RFairError(
                f"{first} and {path.name} look like copies of one file. Move one of them away."
            )


def _require_no_subsets(paths: list[Path], part: Part) -> None:
    by_stem = {re.sub(_ENDINGS, "", path.name): path for path in paths}
    for stem, path in by_stem.items() if part.subset else ():
        if (whole := by_stem.get(re.sub(part.subset or "", "", stem), path)) != path:
            raise RFairError(
                f"{path} is a subset of {whole.name}, so its reviews would count twice. Name the "
                "one to read, or move the other away."
            )
