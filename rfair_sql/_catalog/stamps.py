"""A stamp stands for all that some expressions read. While it is the same, so are their values."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path

from rfair_sql._base.quoting import identifier
from rfair_sql._base.urls import is_url
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.steadiness import Steadiness, UnseenError
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import ROLES, Expression
from rfair_sql._expressions.parser import Node, nodes, parse, sql_of
from rfair_sql._io import path_list, view_sql

# A file system's clock may tick this slowly, so a file could change again within one tick.
_TICK_NANOSECONDS = 2_000_000_000
# An enum's labels and a column's collation decide how the same values sort.
_ORDERINGS = (
    "SELECT type_name || labels::VARCHAR FROM duckdb_types() WHERE NOT internal UNION ALL "
    "SELECT sql FROM duckdb_tables() WHERE sql ILIKE '%collate%' ORDER BY ALL"
)


class Stamps:
    """Makes those of one method. Where a change could not be seen, it raises `UnseenError`."""

    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self._engine, self._readings = engine, dataset.readings
        self._types = {role: engine.columns(f"FROM rfair_{role}") for role in ROLES}
        self._steadiness = Steadiness(engine, [n for each in self._types.values() for n in each])

    def of(self, expressions: Iterable[str], roles: Collection[str] = ()) -> list[object]:
        """Of expressions over these of the loaded tables, and whatever else they read."""
        read = self._steadiness.expanded(t for sql in expressions for t in Expression(sql).trees)
        found: list[object] = [read, self._types, self._engine.rows(_ORDERINGS)]
        for role in roles:
            columns = _among(self._types[role], read)
            found.append(self._of_files(role) or self._checksum(f"rfair_{role}", columns))
        for table in sorted(set(map(_name, _relations(read)))):
            types = self._engine.columns(f"FROM {table}")
            found += [types, self._checksum(table, types)]
        return found

    def _of_files(self, role: str) -> list[object] | None:
        """Of Parquet files that are read in place. None where only the rows can tell."""
        paths = self._readings[role].paths if role in self._readings else []
        view = view_sql(self._engine, f"rfair_{role}")
        if not (paths and view):
            return None
        if any(map(is_url, paths)):  # A checksum would fetch them once more.
            raise UnseenError
        read = self._steadiness.expanded([parse(view.partition(f"rfair_{role} AS ")[2])])
        scanned = [sql_of(files) for scan in _relations(read) for files in list(nodes(scan))[1:2]]
        if len(_relations(read)) > 1 or scanned != list(
            map(sql_of, Expression(path_list(paths)).trees)
        ):
            return None  # Someone has replaced the view.
        try:
            stats = [Path(path).stat() for path in paths]
        except OSError:
            raise UnseenError from None
        times = [(each.st_mtime_ns, each.st_ctime_ns) for each in stats]
        if time.time_ns() - max(map(max, times)) < _TICK_NANOSECONDS:
            return None
        return [read, times, [(each.st_ino, each.st_size) for each in stats]]

    def _checksum(self, table: str, columns: Collection[str]) -> object:
        return self._engine.rows(templates.render("checksum.sql", table=table, columns=columns))


def _among(columns: Collection[str], read: list[Node]) -> list[str]:
    """Those that the nodes may name."""
    paths = [[part.lower() for part in node.get("column_names", [""])] for node in read]
    takes_rows = any(node.get("class") in ("STAR", "POSITIONAL_REFERENCE") for node in read)
    if takes_rows or any(path[-1] in ROLES for path in paths):
        return list(columns)
    named = {"source_row"} | {part for path in paths for part in path}
    # In name.lower(), the parser takes the column for a schema.
    named |= {node.get(key, "").lower() for node in read for key in ("schema", "catalog")}
    return [name for name in columns if name.lower() in named]


def _relations(read: Iterable[Node]) -> list[Node]:
    return [node for node in read if node.get("type") in ("BASE_TABLE", "TABLE_FUNCTION")]


def _name(relation: Node) -> str:
    if relation["type"] == "TABLE_FUNCTION":
        raise UnseenError
    parts = (relation[f"{part}_name"] for part in ("catalog", "schema", "table"))
    return ".".join(map(identifier, filter(None, parts)))
