"""Files at URLs, through fsspec: Parquet is read by ranges, and the rest is fetched whole."""

import fnmatch
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rfair_sql._base.errors import RFairError
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._db.engine import Engine
from rfair_sql._io.locations import paths
from rfair_sql._io.reading import SIGNED, Context, DataFile


def find_sources(
    engine: Engine, patterns: Sequence[Any], context: Context, *, in_place: bool = True
) -> tuple[list[DataFile], list[str]]:
    """The files that paths or URLs name, ready to be read, and where each of them lies."""
    if not any(map(is_url, patterns)):
        found = paths.find_files(patterns)
        return found, [str(file.path) for file in found]
    if not all(map(is_url, patterns)):
        raise RFairError("Some of the files are local and some are at URLs. Give one kind.")
    if find_spec("fsspec") is None:
        first = without_credentials(patterns[0])
        raise RFairError(f"To read {first}, run: pip install aiohttp fsspec s3fs")
    from rfair_sql._io.locations import remote_system as system

    objects = {each.url: each for pattern in patterns for each in _expand(pattern)}
    shown = [each.shown for each in objects.values()]
    root = os.path.commonprefix(shown).rpartition("/")[0]  # noqa: RUF071 - cut at a slash
    files = []
    for each, name in zip(objects.values(), _told_apart(shown), strict=True):
        file = DataFile(Path(each.shown), name, name.removeprefix(f"{root}/"))
        if in_place and paths.format_of(file.path) == "parquet":
            files.append(replace(file, url=system.offered(engine, each, file.label)))
        else:
            files.append(replace(file, path=context.scratch_file("".join(file.path.suffixes[-2:]))))
            each.download(files[-1].path)
            paths.require_no_stand_in(files[-1].path, name)
    return files, shown


def _told_apart(names: Sequence[str]) -> list[str]:
    """Numbers the URLs that differ only in what is hidden.

    A hash of that could be guessed, and would change whenever a URL is signed anew.
    """
    counts, seen, told = Counter(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        told.append(f"{name} ({seen[name]})" if counts[name] > 1 else name)
    return told


def can_stay(engine: Engine, files: Iterable[DataFile]) -> bool:
    """Whether a view can stand on them. A saved one would outlive the credentials of a URL."""
    return not (engine.files() and any(file.location.startswith(SIGNED) for file in files))


def reach(engine: Engine, stored: Collection[str]) -> None:
    """Lets the views read their URLs, as the files are now."""
    if any(map(is_url, stored)) and find_spec("fsspec"):
        from rfair_sql._io.locations.remote_system import forget, register

        register(engine)
        forget(stored)


def _expand(pattern: str) -> list[Any]:
    from rfair_sql._io.locations.remote_system import Store

    store = Store(pattern)
    if store.is_web:
        return [store.object(store.path)]
    is_glob = bool(re.search(r"[*?\[]", store.path))
    listed = store.list(store.path) or store.list(f"{store.path.rstrip('/')}/**", only_data=True)
    named = set(store.path.split("/"))
    names = [
        name for name in listed if not any(map(paths.is_clutter, set(name.split("/")) - named))
    ]
    if not names:
        raise RFairError(f"Found no file '{store.shown}'. Check the bucket and the path.")
    if is_glob or names != [store.path]:
        _require_no_table_log(store, names)
    formats = sorted({str(paths.format_of(Path(name))) for name in names})
    if len(formats) > 1 and not is_glob:
        raise RFairError(
            f"The folder {store.shown} mixes {' and '.join(formats)} files. Name the ones to "
            "read with a glob."
        )
    in_order = paths.by_name(map(Path, names))
    by_path = {Path(name): name for name in names}
    return [store.object(by_path[path], listed[by_path[path]]) for path in in_order]


def _require_no_table_log(store: Any, names: Iterable[str]) -> None:
    """Any folder above a file may be a table's."""
    start = re.sub(r"[^/]*[*?\[].*", "", store.path).rstrip("/")
    folders = {name[: slash.start()] for name in names for slash in re.finditer("(?<=.)/", name)}
    for folder in sorted(folders):
        # Those that the search went through are listed already. Those above it may be vast.
        listed = store.names_in(folder) if len(folder) > len(start) else None
        for kind, log in paths.TABLE_LOGS.items():
            name, entries = log.split("/")
            is_there = store.shows(f"{folder}/{name}") if listed is None else name in listed
            if is_there and fnmatch.filter(store.names_in(f"{folder}/{name}"), entries):
                raise paths.table_log_error(without_credentials(store.url_of(folder)), kind)
