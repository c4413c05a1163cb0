"""Whether an expression gives the same values again, as long as its columns hold the same."""

import re
from collections.abc import Collection, Iterable
from functools import cache, cached_property

from rfair_sql._db.engine import Engine
from rfair_sql._expressions.parser import Node, ask, branches, parse

# These read the clock or the session, whatever DuckDB says of them. Some parse as columns.
_OF_THE_MOMENT = re.compile(r"current_\w+|localtime(stamp)?|(session_)?user|getvariable|age")


class UnseenError(Exception):
    """The values could change, and nothing would show it."""


class Steadiness:
    """It looks the macros up once, so it serves one method."""

    def __init__(self, engine: Engine, columns: Collection[str]) -> None:
        self._engine, self._columns = engine, {name.lower() for name in columns}

    def expanded(self, trees: Iterable[Node]) -> list[Node]:
        """Every node of these trees and of the macros that they call, or else `UnseenError`."""
        found, called = list(branches(list(trees))), set()
        for node in found:  # It grows by the body of each macro.
            column = ".".join(node.get("column_names", ())).lower()
            is_keyword = _OF_THE_MOMENT.fullmatch(column) and column not in self._columns
            if is_keyword or node.get("sample"):
                raise UnseenError
            if (name := node.get("function_name", "").lower()) and name not in called:
                called.add(name)
                is_known = name in self._macros or name in _steady_built_ins()
                if not is_known or _OF_THE_MOMENT.fullmatch(name):
                    raise UnseenError
                for parameters, body in self._macros.get(name, ()):
                    found += [{"parameters": parameters}, *branches(parse(f"SELECT {body}"))]
        return found

    @cached_property
    def _macros(self) -> dict[str, list[tuple[list[str], str]]]:
        return dict(
            self._engine.rows(
                "SELECT lower(function_name), list_sort(list((parameters, macro_definition))) "
                "FROM duckdb_functions() WHERE function_type = 'macro' GROUP BY ALL"
            )
        )


@cache
def _steady_built_ins() -> frozenset[str]:
    """Those of a database that has no UDFs, which are Python and may do anything."""
    listed = "SELECT list(function_name) FROM duckdb_functions() WHERE stability = ?"
    return frozenset([*ask(listed, "CONSISTENT"), "error", "unnest", "row_number", "read_parquet"])
