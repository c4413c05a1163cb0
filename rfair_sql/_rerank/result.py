"""What a re-ranking made, and what it cost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyRelation

from rfair_sql._db.engine import Engine, translated_errors
from rfair_sql._rerank.price import Price, prices
from rfair_sql._rerank.problem import Options, Problem


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    method: str
    rows: DuckDBPyRelation
    """The reviews, with a new `position` and their `previous_position`."""
    items: DuckDBPyRelation
    """The query, likewise. It has no rows when there is no query."""
    lifts: DuckDBPyRelation
    """Each group's exposure lift and verdict, before and after."""
    reasons: list[str]
    """Why the target was not reached."""
    moved: int
    """The number of reviews whose position changed."""
    mean_shift: float
    max_shift: int
    utility_kept: float | None
    """The attention-weighted mean utility of the new order, over that of the old."""
    bonuses: dict[str, float]
    """What the balanced method adds to the score of each group."""
    order_by: str | None
    """SQL that gives the balanced order of each item's reviews in `rfair_ranked`."""
    optimality_gap: float | None
    """The most by which any order within the tolerance can beat this one, as a fraction."""

    _aim: str
    _problem: Problem
    _options: Options
    _engine: Engine

    @property
    def reached(self) -> bool:
        return not self.reasons

    def price(self, tolerances: Iterable[float] | None = None) -> DuckDBPyRelation:
        """Re-ranks at each tolerance, and gives the utility kept and the places moved."""
        found = [each._asdict() for each in prices(self._problem, self._options, tolerances)]
        types = [
            (name, pa.bool_() if name == "reached" else pa.float64()) for name in Price._fields
        ]
        with self._engine.registered(pa.Table.from_pylist(found, pa.schema(types))) as frame:
            return self._engine.keep(f"FROM {frame}")


def records(relation: DuckDBPyRelation) -> list[dict[str, Any]]:
    with translated_errors():
        return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]
