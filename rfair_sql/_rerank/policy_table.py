"""A policy as a small table, a row per group and slice, and what else is made from those rows."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from rfair_sql._base.quoting import literal, printable
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._io import find_table, read_apart
from rfair_sql._options.loading import Source

Rows = Sequence[Mapping[str, Any]]

_TEXTS = ["slice_by", "slice", "group_by", "group_name", "keep"]
_TYPES = dict.fromkeys(_TEXTS, pa.string()) | {
    "factor": pa.float64(),
    "cap": pa.int64(),
    "taper": pa.int64(),
    "bonus": pa.float64(),
    "jitter": pa.float64(),
    "lowest_utility": pa.float64(),
    "seed": pa.int64(),
    "draw": pa.int64(),
}
_UNUSED = {"order": ["bonus", "jitter", "lowest_utility"], "utility": ["factor", "cap", "taper"]}


def relation_of(engine: Engine, scratch: Scratch, policy: Source) -> str:
    """The name under which SQL can read a policy that was given."""
    if isinstance(policy, str) and find_table(engine, policy):
        return policy
    if isinstance(policy, str | os.PathLike | list | tuple):
        return scratch.frame(read_apart(policy, "policy", _TEXTS))
    return scratch.frame(pa.table(policy))


def as_table(rows: Rows, slice_by: str | None) -> pa.Table:
    is_sliced = rows[0]["slice"] is not None
    unused = _UNUSED[rows[0]["keep"]] + ["slice_by", "slice"] * (not is_sliced)
    schema = pa.schema([column for column in _TYPES.items() if column[0] not in unused])
    return pa.Table.from_pylist([{**row, "slice_by": slice_by} for row in rows], schema)


def order_by(
    engine: Engine, rows: Rows, *, group: str, is_fractional: bool, slice_by: str | None
) -> str:
    """`group` and `slice_by` are SQL. `is_fractional` is whether groups are numbers such as 5.0."""
    slices: dict[str, list[dict[str, str | None]]] = {}
    for row in rows:
        salt = {"salt": _in_sql(f"{row['seed']}.{row['draw']}")}
        in_sql = {name: _in_sql(value) for name, value in row.items()} | salt
        slices.setdefault(str(in_sql["slice"]), []).append(in_sql)
    names = {engine.evaluate("_rfair_folded", row["group_name"]): row["group_name"] for row in rows}
    select = templates.render(
        "rerank/order_by.sql",
        slices=slices,
        names={_in_sql(folded): _in_sql(name) for folded, name in names.items()},
        keep=rows[0]["keep"],
        group=group,
        is_fractional=is_fractional,
        slice_by=slice_by if rows[0]["slice"] is not None else None,
    )
    return printable(select)


def _in_sql(value: object) -> str | None:
    """A label that survives indenting, or a number that is a DOUBLE if it was one."""
    if isinstance(value, str):
        return literal(value).replace("\n", "' || chr(10) || '")
    if isinstance(value, float):
        return repr(value) + "e0" * ("e" not in repr(value))
    return None if value is None else str(value)
