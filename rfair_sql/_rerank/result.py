"""What a re-ranking made, and what it cost."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyRelation

from rfair_sql._db.engine import Engine, translated_errors
from rfair_sql._rerank.aftermath import Aftermath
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
    shifts: DuckDBPyRelation
    """Each group's mean shift, and its share in the last tenth of the lists."""
    reasons: list[str]
    """Why the target was not reached."""
    warnings: list[str]
    """On groups that the new order buries, or that a given policy does not know."""
    moved: int
    """The number of reviews whose position changed."""
    mean_shift: float
    """The places that a review moved, up or down, on average over all reviews."""
    max_shift: int
    utility_kept: float | None
    """The attention-weighted mean utility of the new order, over that of the old."""
    policy: DuckDBPyRelation | None
    """The balanced method's policy, as a table that `rerank` and `rfair_rerank` take back.

    There is none if no grouping had a disparity."""
    order_by: str | None
    """SQL that gives the balanced order of each item's reviews in `rfair_ranked`."""

    _aim: str
    _left_alone: list[dict[str, Any]]
    """The rows of `lifts` that had no target."""
    _is_applied: bool
    _gap: Callable[[], float | None]
    _aftermath: Aftermath
    _problem: Problem
    _options: Options
    _engine: Engine

    @property
    def reached(self) -> bool:
        return not self.reasons

    @cached_property
    def depths(self) -> DuckDBPyRelation:
        """Each group's lift in the first few places and in ever more, with its interval."""
        return self._aftermath.depths()

    @cached_property
    def optimality_gap(self) -> float | None:
        """The most by which any order within the tolerance can beat this one, as a fraction."""
        return self._gap() if self.reached else None

    def price(self, tolerances: Iterable[float] | None = None) -> DuckDBPyRelation:
        """Re-ranks at each tolerance, and gives the utility kept and the places moved."""
        found = [each._asdict() for each in prices(self._problem, self._options, tolerances)]
        types = [
            (name, pa.bool_() if name == "reached" else pa.float64()) for name in Price._fields
        ]
        return as_relation(self._engine, pa.Table.from_pylist(found, pa.schema(types)))


def as_relation(engine: Engine, table: pa.Table) -> DuckDBPyRelation:
    with engine.registered(table) as frame:
        return engine.keep(f"FROM {frame}")


def records(relation: DuckDBPyRelation) -> list[dict[str, Any]]:
    with translated_errors():
        return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]
