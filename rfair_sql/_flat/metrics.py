"""Runs the flat-ranking macros on the lists that an audit has loaded."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from rfair_sql._catalog import Group
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, blaming, split_alias
from rfair_sql._measurement import GroupBy, Measurement
from rfair_sql._quoting import call, literal
from rfair_sql._readers import ReadOptions, Source, read
from rfair_sql._readers._frames import find_table


@dataclass(frozen=True, kw_only=True)
class FlatInput:
    group_by: GroupBy | None
    candidate_id: str | None
    clicks: str | None
    candidates: Source | None


@contextmanager
def metrics_table(
    macro: str, measurement: Measurement, given: FlatInput, **options: object
) -> Iterator[str]:
    """SQL for the macro's rows under each grouping, valid in the block."""
    engine, settings = measurement.engine, measurement.settings
    _add_columns(measurement, candidate_id=given.candidate_id, clicks=given.clicks)
    with ExitStack() as scratch:
        if given.candidates is None:
            groupings = _loaded_groupings(measurement.groups)
        else:
            key = given.candidate_id or "candidate_id"
            source = scratch.enter_context(_relation(engine, given.candidates, key))
            names = given.group_by or [group.name for group in measurement.catalog.groups]
            pool, groupings = _pool(engine, source, names, key)
            options["candidates"] = scratch.enter_context(engine.scratch(pool, kind="VIEW"))
        if not groupings:
            raise RFairError("There is no grouping. Pass group_by, or add one with add_group.")
        options |= {
            "ranking_id": "item_id",
            "clicks": given.clicks and "clicks",
            "top_k": settings.top_k,
            "attention": settings.attention,
            "max_groups": settings.max_groups,
        }
        is_one = isinstance(given.group_by, str) or (not given.group_by and len(groupings) == 1)
        yield " UNION ALL ".join(
            f"SELECT {'' if is_one else f'{literal(name)} AS group_by, '}* "
            f"FROM {call(macro, measurement.placed, column, **options)}"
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


def read_candidates(source: Source, key: str) -> pa.Table:
    """A file of candidates, cleaned as `load` would. The audit's own database may be read-only."""
    with duckdb.connect() as connection:
        engine = Engine(connection)
        with engine.transaction():
            read(engine, source, name="rfair_candidates", options=ReadOptions(), keys=[key])
        return pa.table(connection.sql("FROM rfair_candidates ORDER BY source_row"))


def _add_columns(measurement: Measurement, **options: str | None) -> None:
    """Keeps each option's expression, or else the column of its name, in the ranked rows."""
    columns = measurement.engine.columns("FROM rfair_reviews")
    for option, text in options.items():
        if text is not None or option in map(str.lower, columns):
            column = f"({as_expression(text or option, columns)}\n) AS {option}"
            with blaming({option: text}, columns):
                measurement.engine.columns(f"SELECT {column} FROM rfair_reviews AS reviews")
            measurement.extra.append(column)


def _loaded_groupings(groups: Sequence[Group]) -> dict[str, str]:
    for group in groups:
        if group.labelled_top_k is not None:
            raise RFairError(
                f"The group {group.name} has labels for the top of each list only, and these "
                "metrics count every member. Infer it again without top_k."
            )
    return {group.name: f"group_{number}" for number, group in enumerate(groups, 1)}


@contextmanager
def _relation(engine: Engine, candidates: Source, key: str) -> Iterator[str]:
    if isinstance(candidates, str) and (table := find_table(engine, candidates)):
        yield table[0]
        return
    is_file = isinstance(candidates, str | os.PathLike | list | tuple)
    frame = read_candidates(candidates, key) if is_file else candidates
    with engine.registered(frame) as name:
        yield name


def _pool(engine: Engine, source: str, group_by: GroupBy, key: str) -> tuple[str, dict[str, str]]:
    """A query of the pool's candidate_id, group_1, …, and the column of each grouping."""
    columns = engine.columns(f"FROM {source}")
    named = dict(map(split_alias, [group_by] if isinstance(group_by, str) else group_by))
    groupings = {name: f"group_{number}" for number, name in enumerate(named, 1)}
    texts = {"candidate_id": key}
    texts |= {groupings[name]: text for name, text in named.items()}
    listed = ", ".join(f"({as_expression(text, columns)}\n) AS {n}" for n, text in texts.items())
    select = f"SELECT {listed} FROM {source} AS candidates"
    with blaming({"In candidates, the id or group": " ".join(texts.values())}, columns):
        engine.columns(select)
    return select, groupings
