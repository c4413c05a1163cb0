"""Re-ranks the reviews of a measurement, and judges the result by measuring it afresh."""

from collections.abc import Mapping, Sequence
from typing import Any

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, listed, quoted
from rfair_sql._db.progress import progress
from rfair_sql._measure.measurement import NO_GROUPING, Measurement
from rfair_sql._rerank.methods import base_score, solve
from rfair_sql._rerank.problem import Options
from rfair_sql._rerank.reach import ROUNDING
from rfair_sql._rerank.result import Result, records
from rfair_sql._rerank.staging import Staging

_Row = Mapping[str, Any]


def rerank(measurement: Measurement, options: Options) -> Result:
    if options.method == "epsilon-greedy" and not measurement.groups:
        measurement.groups = [NO_GROUPING]
    if len(measurement.groups) != 1:
        names = [group.name for group in measurement.groups]
        among = f", among {listed(names)}" if names else ""
        raise RFairError(f"Reviews are re-ranked for one grouping. Name it with group_by{among}.")
    if options.max_item_shift and not measurement.searches:
        raise RFairError("max_item_shift moves the items of a query, and there is none. Give one.")
    engine = measurement.engine
    with progress("Re-ranking"):
        staging = Staging(measurement)
        problem = staging.problem(base_score(options))
        outcome = solve(problem, options)
        rows, items, lifts = staging.tables(problem, outcome)
    reasons = outcome.obstacles
    if options.method == "balanced":
        missed = [row for row in records(lifts) if _misses(row, options.tolerance)]
        reasons = (reasons or [_too_coarse(missed)]) if missed else []
    return Result(
        method=options.method,
        rows=rows,
        items=items,
        lifts=lifts,
        reasons=reasons,
        bonuses=outcome.bonuses,
        order_by=outcome.order_by,
        optimality_gap=None if reasons else outcome.optimality_gap,
        **problem.cost(outcome)._asdict(),
        _aim=outcome.aim,
        _problem=problem,
        _options=options,
        _engine=engine,
    )


def _misses(row: _Row, tolerance: float) -> bool:
    return row["lift_after"] is not None and abs(row["lift_after"] - 1) > tolerance + ROUNDING


def _too_coarse(missed: Sequence[_Row]) -> str:
    missed = sorted(missed, key=lambda row: -abs(row["lift_after"] - 1))
    groups = [
        f"{quoted(row['group_name'])} at {row['lift_after']:.4f} "
        f"({counted(row['reviews'], 'review')})"
        for row in missed
    ]
    return (
        f"The nearest order found leaves {listed(groups)}. With few reviews in view, or many tied "
        "scores, a bonus moves a lift in steps too wide for this tolerance. Widen it, or try "
        "another seed."
    )
