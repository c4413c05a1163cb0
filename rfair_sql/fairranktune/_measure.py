"""Runs the macros of `sql/stages/flat/` on rankings that are already numbered and checked."""

import os
from functools import cache
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rfair_sql._base.checks import require_fraction
from rfair_sql._base.errors import require_choice
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql.fairranktune._frames import ItemGroups, Pool, Rankings

Result = tuple[np.float64, dict[Any, np.float64]]

_COLUMN_OF = {"relevance_df": "utility", "ctr_df": "clicks"}


def by_group(
    metric: str,
    ranking_df: pd.DataFrame,
    item_group_dict: ItemGroups,
    combo: str,
    *,
    p: float = 0,
    decay: float = 0,
    **frames: pd.DataFrame,
) -> Result:
    """A group metric, summed over the rankings: its combo, and its value for each group."""
    require_fraction("p", p)
    require_fraction("decay", decay)
    rankings = Rankings(ranking_df)
    pool = Pool(item_group_dict, rankings.items)
    columns: dict[str, ArrayLike] = {"group_name": rankings.groups(pool)}
    for option, frame in frames.items():
        columns[_COLUMN_OF[option]] = rankings.fractions(option, frame)
    members = np.bincount(pool.groups).tolist()
    values, combos = _run(metric, rankings, columns, members=members, p=p, decay=decay)
    require_choice("combo", combo, combos)
    values = np.array(values, dtype=np.float64)
    return np.float64(combos[combo]), dict(zip(pool.names, values, strict=True))


def overall(metric: str, rankings: Rankings, **columns: ArrayLike) -> np.float64:
    (value,) = _run(metric, rankings, columns)
    return np.float64(value)


def _run(
    metric: str, rankings: Rankings, columns: dict[str, ArrayLike], **options: object
) -> tuple[Any, ...]:
    columns = {"ranking_id": rankings.ranking_ids, "position": rankings.positions, **columns}
    with _database(os.getpid()).cursor() as cursor:  # A cursor of its own, for threads.
        engine = Engine(cursor)
        with engine.registered(pd.DataFrame(columns, copy=False)) as rows:
            query = templates.render(
                "drop_in.sql",
                metric=metric,
                rows=rows,
                columns=columns,
                **options,
            )
            return engine.rows(query)[0]


@cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    """One per process, because a database's threads do not survive a fork."""
    connection = duckdb.connect()
    Engine(connection).create_macros(temporary=False)
    return connection
