"""Paths in a config file, which are relative to its folder."""

import glob
import os
import re
from pathlib import Path
from typing import Any

from rfair_sql._base.shipped import shipped
from rfair_sql._base.urls import is_url

PATHS = ("FILE", "FOLDER", "NAME|FOLDER")
"""The metavars of the paths that are no source."""


def read(parameter: Any, text: str, folder: Path) -> str:
    """A value of the file, as it would be typed in the working directory."""
    if not _is_relative_path(parameter, text, folder):
        return text
    is_glob = is_source(parameter) and glob.escape(text) != text and not (folder / text).exists()
    return os.path.normpath(Path(glob.escape(str(folder)) if is_glob else folder, text))


def saved(parameter: Any, text: str, folder: Path) -> str:
    """A value that was typed, as the file holds it."""
    was_read = Path(text).is_relative_to(folder) and _is_relative_path(parameter, ".", folder)
    if not (was_read or _is_relative_path(parameter, text, Path.cwd())):
        return text
    return Path(os.path.relpath(text, folder)).as_posix()


def is_source(parameter: Any) -> bool:
    return bool(parameter.metavar == "PATH" or parameter.name == "reviews")


def _is_relative_path(parameter: Any, text: str, folder: Path) -> bool:
    if not text or is_url(text) or Path(text).expanduser().is_absolute():
        return False
    if parameter.metavar == "NAME|FOLDER":  # A dump's folder is often named after its preset.
        is_shipped = text in (each.name for each in shipped("datasets").iterdir())
        return not is_shipped and (folder / text).is_dir()
    if is_source(parameter):  # A plain word may name a table or a query of --db.
        return bool(re.search(r"[./\\*]", text)) or (folder / text).exists()
    return parameter.metavar in PATHS
