"""The files that SQL reads: those that it names, or that its views and macros do."""

import glob
import os
import re
from collections.abc import Iterable

from rfair_sql._base.inputs import Input
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine

# Options are fragments that need not parse, so this goes by tokens, and errs towards more files.
_TOKEN = re.compile(
    r"""--.*|/\*(?s:.*?)\*/|(?P<reader>(?i:read_\w+|\w+_scan)\(\s*\[?)?"""
    r"""(?:'(?P<text>(?:[^']|'')*)'|"(?P<name>(?:[^"]|"")*)"|\$\$(?P<long>(?s:.*?))\$\$)"""
    r"""|(?P<word>[\w.]+)"""
)
_GLOB_OF_FILES = re.compile(r"\w/|\.\w+$")


def inputs_of_sql(engine: Engine, texts: Iterable[str]) -> list[Input]:
    definitions = _definitions(engine)
    pending, found = list(texts), []
    while pending:
        for token in _TOKEN.finditer(pending.pop()):
            value = token["long"] or token["word"] or (token["name"] or "").replace('""', '"')
            value = value or (token["text"] or "").replace("''", "'")
            for name in {value.lower(), *value.lower().split(".")}:
                pending += definitions.pop(name, [])
            if _is_path(value, is_read=bool(token["reader"])):
                found.append(Input.at(value))
            elif "'" in value:  # It may be SQL itself, as for query().
                pending.append(value)
    return found


def _is_path(value: str, *, is_read: bool) -> bool:
    path = os.path.expanduser(value.replace("\0", ""))  # noqa: PTH111
    if is_read and "://" not in value:
        return bool(value)
    is_glob = glob.escape(value) != value and bool(_GLOB_OF_FILES.search(value))
    return is_glob or ("." in value and os.path.isfile(path))  # noqa: PTH113


def _definitions(engine: Engine) -> dict[str, list[str]]:
    """The SQL of each view and macro, by name, in any attached database."""
    rows = engine.rows(
        "SELECT lower(name), list(sql) FROM ("
        "SELECT view_name AS name, sql FROM duckdb_views() WHERE NOT internal UNION ALL "
        "SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal"
        ") WHERE sql IS NOT NULL GROUP BY ALL"
    )
    return {name: texts for name, texts in rows if name not in templates.macros()}
