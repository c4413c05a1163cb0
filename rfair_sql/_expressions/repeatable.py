"""Whether SQL gives the same values again, for as long as the loaded tables stay as they are."""

import re
from functools import cache

from rfair_sql._db import templates
from rfair_sql._expressions.expression import Expression
from rfair_sql._expressions.parser import ask

# These read the clock, and DuckDB does not call them volatile. The first parse as columns.
_CLOCK_WORDS = re.compile(r"current_(date|time|timestamp)|localtime(stamp)?")
_CLOCK_FUNCTIONS = re.compile(r"(get_|txid_)?current(_\w+)?|transaction_timestamp|now|today|ag[eo]")


def is_repeatable(sql: object) -> bool:
    """Only built-in functions of a row's own columns are. A subquery or macro may read a file."""
    if not (expression := Expression(str(sql or "NULL"))).is_valid:
        return False
    for node in expression.nodes:
        function = node.get("function_name", "").lower()
        if node["class"] in ("SUBQUERY", "STAR") or (function and function not in _functions()):
            return False
        if node["class"] == "COLUMN_REF" and _CLOCK_WORDS.fullmatch(
            node["column_names"][0].lower()
        ):
            return False
    return True


@cache
def _functions() -> frozenset[str]:
    names = ask(
        "SELECT list(function_name) FROM (SELECT function_name FROM duckdb_functions() "
        "GROUP BY ALL HAVING bool_and(stability IS DISTINCT FROM ?))",
        "VOLATILE",
    )
    known = [*names, *templates.macros(), "error"]
    return frozenset(name for name in known if not _CLOCK_FUNCTIONS.fullmatch(name))
