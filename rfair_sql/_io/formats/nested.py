"""Gives columns of JSON arrays and objects the types LIST and STRUCT."""

import json
import re
from itertools import accumulate

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._db.engine import Engine
from rfair_sql._io import limits

_MOST_FIELDS = 200
_ALL_BUT_BRACKETS = r'"(?:[^"\\]|\\.)*"|[^"\[\]{}]+'


def nested_sql(engine: Engine, table: str, column: str, origin: str) -> str:
    """SQL for the typed column. Objects with free-form keys stay JSON."""
    _require_shallow(engine, table, column, origin)
    keys = f"SELECT DISTINCT unnest(json_keys({column})) FROM {table}"
    if engine.value(f"SELECT count(*) FROM ({keys})") > _MOST_FIELDS:
        return f"{column}::JSON"
    structure = engine.value(
        "SELECT json_structure(json_group_array(example)) -> 0 FROM ("
        f"SELECT any_value({column})::JSON AS example FROM {table} WHERE {column} IS NOT NULL "
        f"GROUP BY json_structure({column}) ORDER BY min(rowid))"
    )
    typed = json.dumps(_with_types(json.loads(structure or '"NULL"')))
    return f"json_transform({column}, {literal(typed)})"


def too_deep(origin: str) -> RFairError:
    return RFairError(
        f"{origin} nests JSON deeper than the limit of {limits.JSON_DEPTH} levels. Flatten it."
    )


def _require_shallow(engine: Engine, table: str, column: str, origin: str) -> None:
    suspects = engine.rows(
        f"SELECT DISTINCT regexp_replace({column}, {literal(_ALL_BUT_BRACKETS)}, '', 'g') "
        f"FROM {table} WHERE strlen({column}) - strlen(replace(replace({column}, '[', ''), '{{', "
        f"'')) >= {limits.JSON_DEPTH}"
    )
    for (brackets,) in suspects:
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
        if max(depths, default=0) >= limits.JSON_DEPTH:
            raise too_deep(origin)


def _with_types(structure: object) -> object:
    match structure:
        case list():
            return [_with_types(structure[0] if structure else "NULL")]
        case dict():
            names = {key.lower() for key in structure if re.fullmatch(r"[^\0]+", key)}
            if not 0 < len(names) == len(structure) <= _MOST_FIELDS:
                return "JSON"
            return {key: _with_types(value) for key, value in structure.items()}
        case "UBIGINT":  # Unsigned numbers cannot be negated or subtracted.
            return "HUGEINT"
        case "NULL":
            return "VARCHAR"
        case _:
            return structure
