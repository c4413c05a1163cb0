"""A policy as a small table: a row per group and slice, each with what it was fitted for."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions.expression import Expression
from rfair_sql._io import readable
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import ATTENTION
from rfair_sql._pipeline.measurement import Measurement

Rows = Sequence[Mapping[str, Any]]

LAYOUT = (
    *("order_by", "position_column", "ties", "utility"),
    *("item_id", "items_key", "reviewer_id", "reviewers_key"),
)
"""The options of `load` that a policy records."""
_KEYS = ["slice_by", "slice", "group_by", "group_name", "keep"]
_NUMBERS = {
    "order": {"factor": pa.float64(), "cap": pa.int64(), "taper": pa.int64()},
    "utility": dict.fromkeys(["bonus", "jitter", "lowest_utility"], pa.float64()),
}
_RECORDED = ["expression", *LAYOUT, "top_k", "attention", "query", "fitted_on"]


def relation_of(scratch: Scratch, policy: Source) -> str:
    """The name under which SQL can read a policy that was given."""
    return readable(scratch, policy, "policy", [*_KEYS, *_RECORDED])


def recorded(engine: Engine, table: str) -> dict[str, dict[str, str]]:
    """By grouping, the texts of what a policy was fitted for. An older one has few."""
    wanted = f"COLUMNS(lambda name: name IN {('source_row', 'group_by', 'slice_by', *_RECORDED)})"
    source = engine.evaluate("_rfair_scan_sql", table)
    return {
        row["group_by"]: {name: text for name, text in row.items() if text is not None}
        for row in engine.records(f"SELECT {wanted}::VARCHAR FROM {source}")[::-1]
        if row.get("group_by")
    }


def fitted_for(measurement: Measurement) -> dict[str, dict[str, Any]]:
    """The same for a new policy. An inferred group has no expression that other data could use."""
    layout, (query, *others) = measurement.layout, measurement.searches.names or [""]
    shared = {name: getattr(layout, name) for name in LAYOUT} | {
        "order_by": layout.order_by or (None if layout.position_column else "position"),
        "ties": None if layout.ties == "share" else layout.ties,
        "top_k": str(measurement.request.top_k or "all"),
        "attention": measurement.settings["attention"] or ATTENTION,
        "query": None if others else query or None,
        "fitted_on": f"{datetime.now(UTC):%Y-%m-%d}",
    }
    for name, same in ("items_key", layout.item_id), ("reviewers_key", layout.reviewer_id):
        is_read = name.removesuffix("_key") in measurement.ranking.columns
        shared[name] = shared[name] if is_read and shared[name] != same else None
    for name in ("item_id", "reviewer_id"):
        if Expression(shared[name] or name).is_column(name):
            shared[name] = None
    if layout.adopts_reviewer:
        shared["reviewer_id"] = None
    return {
        group.name: shared | {"expression": None if group.method else group.expression}
        for group in measurement.groups
    }


def as_table(rows: Rows, slice_by: str | None, fit: Mapping[str, Mapping[str, Any]]) -> pa.Table:
    """`fit` is what `fitted_for` or `recorded` gave."""
    is_sliced = rows[0]["slice"] is not None
    rows = [{**fit[row["group_by"]], **row, "slice_by": slice_by} for row in rows]
    types = dict.fromkeys(_KEYS if is_sliced else _KEYS[2:], pa.string())
    for keep in sorted({row["keep"] for row in rows}):
        types |= _NUMBERS[keep]
    types |= dict.fromkeys(["seed", "draw"], pa.int64())
    types |= {name: pa.string() for name in _RECORDED if any(row.get(name) for row in rows)}
    return pa.Table.from_pylist(rows, pa.schema(types.items()))
