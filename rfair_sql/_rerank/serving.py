"""A policy as the text of an ORDER BY, for a database that has none of our macros."""

import re

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal, printable
from rfair_sql._db import templates
from rfair_sql._expressions.expression import Expression
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._rerank.policy_table import Rows

_FRACTIONAL = ("DOUBLE", "FLOAT", "DECIMAL")
# PostgreSQL writes these as DuckDB does, and the draws go by their text.
_PORTABLE_ID = re.compile(r"VARCHAR|ENUM.*|UUID|DATE|U?[A-Z]*INT(EGER)?")


def require_servable(measurement: Measurement, dialect: str) -> None:
    if dialect != "postgres":
        return
    type_ = _type_of(measurement, measurement.layout.item_id)
    if not _PORTABLE_ID.fullmatch(type_):
        raise RFairError(
            f"PostgreSQL would write an item_id of the type {type_} otherwise, and so draw other "
            "numbers. Load it as whole numbers or as text, as it is stored there."
        )
    if (slice_by := measurement.settings["slice_by"]) and len(Expression(slice_by).trees) > 1:
        raise RFairError(
            "For PostgreSQL, cross the slices in one expression, as in city || ':' || price."
        )


def order_by(measurement: Measurement, rows: Rows, dialect: str) -> str:
    engine, names = measurement.engine, sorted({row["group_by"] for row in rows}, key=str.encode)
    slices: dict[str | None, list[list[dict[str, str | None]]]] = {}
    for row in rows:
        in_sql = {name: _in_sql(value, dialect) for name, value in row.items()}
        in_sql["salt"] = _in_sql(f"{row['seed']}.{row['draw']}", dialect)
        by_grouping = slices.setdefault(in_sql["slice"], [[] for _ in names])
        by_grouping[names.index(row["group_by"])].append(in_sql)

    def grouping(name: str) -> dict[str, object]:
        own = [row["group_name"] for row in rows if row["group_by"] == name]
        folded = {engine.evaluate("_rfair_folded", label): label for label in own}
        seen = engine.rows(
            f"SELECT spelling, _rfair_folded(spelling) FROM {measurement.table('group_names')} "
            f"WHERE lower(group_by) = lower({literal(name)}) ORDER BY ALL"
        )
        spellings = {label: label for label in own}
        spellings |= {spelling: folded[key] for spelling, key in seen if key in folded}
        tables = {"spellings": spellings, "folded": folded}
        return _column(measurement, identifier(name)) | {
            title: {_in_sql(key, dialect): _in_sql(label, dialect) for key, label in table.items()}
            for title, table in tables.items()
        }

    slice_by = None
    if rows[0]["slice"] is not None:
        typed = Expression(measurement.ranking.typed(str(measurement.settings["slice_by"])))
        bare = {each.path: identifier(each.path[-1]) for each in typed.mentions if each.path[1:]}
        bare = {path: name for path, name in bare.items() if path[0] in ("items", "reviews")}
        slice_by = _column(measurement, engine.expression(typed.replacing(bare)))
        slice_by["is_fractional"] = slice_by["is_fractional"] or dialect == "duckdb"
    values = {"slices": slices, "slice_by": slice_by, "dialect": dialect}
    return printable(
        templates.render("rerank/order_by.sql", groupings=list(map(grouping, names)), **values)
    )


def _column(measurement: Measurement, sql: str) -> dict[str, object]:
    return {"column": sql, "is_fractional": _type_of(measurement, sql).startswith(_FRACTIONAL)}


def _type_of(measurement: Measurement, sql: str) -> str:
    """That of an expression on one of the tables. A group's own name is on none, and is text."""
    ranking = measurement.ranking
    roles = {role for role, _ in ranking.uses(Expression(sql))} or {"reviews"}
    try:
        select = f"SELECT {sql} FROM rfair_{min(roles)} AS {min(roles)}"
        return next(iter(measurement.engine.columns(select).values()))
    except RFairError:
        return "VARCHAR"


def _in_sql(value: object, dialect: str) -> str | None:
    """A label that survives indenting, or a number that is a DOUBLE if it was one."""
    if isinstance(value, str):
        return literal(value).replace("\n", "' || chr(10) || '")
    if isinstance(value, float):
        if dialect == "postgres":
            return f"'{value!r}'::FLOAT8"
        return repr(value) + "e0" * ("e" not in repr(value))
    return None if value is None else str(value)
