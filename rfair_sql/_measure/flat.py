"""Runs the flat-ranking macros on the lists that an audit has loaded."""

import os
from typing import Any

import duckdb

from rfair_sql._base.checks import checked_shares
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, literal
from rfair_sql._base.words import label_of
from rfair_sql._dataset.blame import require_valid
from rfair_sql._dataset.expression import as_expression, split_alias
from rfair_sql._measure.measurement import Measurement
from rfair_sql._options.declaring import picked
from rfair_sql._options.flat import MetricOptions
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import GroupBy
from rfair_sql._readers import find_table, read_apart


def metrics_select(macro: str, measurement: Measurement, group_by: GroupBy | None) -> str:
    """A query for the macro's rows under each grouping."""
    settings = measurement.settings
    options: dict[str, Any] = picked(MetricOptions, settings)
    options |= {
        "ranking_id": "item_id",
        "candidate_id": None,
        "clicks": settings["clicks"] and "clicks",
    }
    if (target := settings.get("target")) is not None:
        options["target"] = {label_of(k): v for k, v in checked_shares("target", target).items()}
    if settings["candidates"] is None:
        for group in measurement.groups:
            group.require_labels("These metrics count every member.")
        groupings = {group.name: f"group_{n}" for n, group in enumerate(measurement.groups, 1)}
    else:
        names = group_by or [group.name for group in measurement.catalog.groups]
        options["candidates"], groupings = _pool(measurement, settings["candidates"], names)
    if not groupings:
        raise RFairError("There is no grouping. Pass group_by, or add one with add_group.")
    is_one = isinstance(group_by, str) or (not group_by and len(groupings) == 1)
    measurement.table("sound")
    return " UNION ALL ".join(
        f"SELECT {'' if is_one else f'{literal(name)} AS group_by, '}* "
        f"FROM {call(macro, measurement.table('placed'), column, **options)}"
        for name, column in groupings.items()
    )


def left_out(result: duckdb.DuckDBPyRelation) -> list[str]:
    """A warning, if a result of every possible metric has none that uses the utility."""
    if len(result.filter("metric = 'EXPU'")):
        return []
    return [
        "EXPU, EXPRU, ERBR and IAA are left out, because they need a utility from 0 to 1 on every "
        "shown row. Scale the utility, or name the metrics that you want."
    ]


def _pool(
    measurement: Measurement, candidates: Source, group_by: GroupBy
) -> tuple[str, dict[str, str]]:
    """A view of the pool's candidate_id, group_1, …, and the column of each grouping."""
    engine, key = measurement.engine, measurement.settings["candidate_id"] or "candidate_id"
    if isinstance(candidates, str) and (table := find_table(engine, candidates)):
        source = table[0]
    else:
        is_file = isinstance(candidates, str | os.PathLike | list | tuple)
        frame = read_apart(candidates, "candidates", [key]) if is_file else candidates
        source = measurement.scratch.frame(frame)
    columns = engine.columns(f"FROM {source}")
    named = dict(map(split_alias, [group_by] if isinstance(group_by, str) else group_by))
    groupings = {name: f"group_{number}" for number, name in enumerate(named, 1)}
    texts = {"candidate_id": key} | {groupings[name]: text for name, text in named.items()}
    listed = ", ".join(f"({as_expression(text, columns)}\n) AS {n}" for n, text in texts.items())
    select = f"SELECT {listed} FROM {source} AS candidates"
    require_valid(
        engine, select, {"In candidates, the id or group": " ".join(texts.values())}, columns
    )
    return measurement.scratch.view(select), groupings
