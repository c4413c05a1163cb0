"""Turns paths, globs and folders into the files that they name."""

import codecs
import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.inputs import PARQUET_NAMES
from rfair_sql._base.quoting import literal
from rfair_sql._io.reading import DataFile

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_FORMATS = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".zip": "zip",
}
# What a clone or a download leaves in the place of a file, by how it starts.
_STAND_INS = {
    (b"version https://git-lfs",): (
        "a Git LFS pointer, not the data",
        "Fetch it with: git lfs pull",
    ),
    (b"/annex/objects/",): ("a git-annex pointer, not the data", "Fetch it with: git annex get"),
    (b"<!doctype html", b"<html"): ("a web page, not the data", "Download the raw file"),
    (b"<?xml",): ("XML, which cannot be read", "Convert it to CSV or JSON"),
}
TABLE_LOGS = {
    "Delta Lake": "_delta_log/*",
    "Iceberg": "metadata/*.metadata.json",
    "Hudi": ".hoodie/*",
}


def format_of(path: Path) -> str | None:
    if re.search(PARQUET_NAMES, path.name):
        return "parquet"
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
    return _FORMATS.get(plain.suffix.lower())


def find_files(patterns: Sequence[str | os.PathLike[str]]) -> list[DataFile]:
    """The files in the order given; those of a glob or folder by name, with 2 before 10."""
    if not patterns:
        raise RFairError("The list of files is empty. Name at least one.")
    found: dict[Path, Path] = {}
    for pattern in patterns:
        for path in _expand(os.fspath(pattern)):
            found.setdefault(Path(os.path.abspath(path)), path)  # noqa: PTH100 - keeps links' names
    if len(found) > 1 or not Path(patterns[0]).expanduser().is_file():
        _require_no_table_log(found)
    for path in found.values():
        require_no_stand_in(path, str(path))
    root = os.path.commonpath([path.parent for path in found])
    return [
        DataFile(path, str(typed), path.relative_to(root).as_posix())
        for path, typed in found.items()
    ]


def _expand(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if pattern and path.is_file():
        return [path]
    if pattern and path.is_dir():
        return _files_under(path)
    if pattern and path.exists():
        raise RFairError(f"{pattern} is a pipe or a device. Save its content to a file first.")
    matches = by_name(map(Path, glob.glob(str(path), recursive=True) if pattern else []))  # noqa: PTH207
    named = set(path.parts)
    matches = [each for each in matches if not any(map(is_clutter, set(each.parts) - named))]
    files = [match for match in matches if match.is_file()]
    if files := files or [file for each in matches if each.is_dir() for file in _files_under(each)]:
        return files
    beside = [each.name for each in path.parent.glob("*") if format_of(each)]
    raise RFairError(f"Found no file '{pattern}'. {suggest(path.name, sorted(beside))}".strip())


def require_no_stand_in(path: Path, shown: str) -> None:
    with path.open("rb") as stream:
        start = stream.read(256).lstrip(codecs.BOM_UTF8).lstrip().lower()
    for opening, (kind, advice) in _STAND_INS.items():
        if start.startswith(opening):
            raise RFairError(f"{shown} is {kind}. {advice}.")


def _require_no_table_log(files: Iterable[Path]) -> None:
    for folder in sorted({folder for file in files for folder in file.parents}):
        for kind, log in TABLE_LOGS.items():
            if next(folder.glob(log), None):
                raise table_log_error(str(folder), kind)


def table_log_error(folder: str, kind: str) -> RFairError:
    return RFairError(
        f"{folder} is a table of {kind}, whose folder also holds the files that were "
        "replaced. Export its present version to Parquet, or pass it as an Arrow table "
        "or as the name of a view."
    )


def data_in(folder: Path) -> list[Path]:
    """The data files of a folder, and the folders in it that hold some."""
    return by_name(
        path
        for path in folder.iterdir()
        if not is_clutter(path.name) and any(map(format_of, [path, *path.glob("**/*")]))
    )


def _files_under(folder: Path) -> list[Path]:
    files = by_name(
        path
        for path in folder.rglob("*")
        if format_of(path)
        and path.is_file()
        and not any(map(is_clutter, path.relative_to(folder).parts))
    )
    _require_no_table_log(files)
    formats = sorted({str(format_of(file)) for file in files})
    if not formats:
        raise RFairError(f"The folder {folder} holds no Parquet, CSV, JSON or xlsx file.")
    if len(formats) > 1:
        raise RFairError(
            f"The folder {folder} mixes {' and '.join(formats)} files. Name the ones to read, "
            f"such as '{folder / ('*' + files[0].suffix)}'."
        )
    return files


def is_clutter(name: str) -> bool:
    """What Spark, macOS and an open spreadsheet leave beside data."""
    clutter = r"\.|~\$|__MACOSX$|_(SUCCESS|temporary|committed|started|(common_)?metadata)"
    return bool(re.match(clutter, name))


def by_name(paths: Iterable[Path]) -> list[Path]:
    """As the macros order them: page2 before page10, and page02 before page2."""

    def padded(name: str) -> str:
        return re.sub(r"[0-9]+", lambda number: number[0].lstrip("0").zfill(20), name)

    return sorted(paths, key=lambda path: (padded(str(path)), str(path)))


def path_list(paths: Iterable[Path | str]) -> str:
    """SQL for these very files: DuckDB would take a bracket in a name for a pattern."""
    return literal([glob.escape(str(path)) for path in paths])
