"""Re-ranks the reviews of a measurement, and judges the result by measuring it afresh."""

import os
from collections.abc import Sequence
from contextlib import ExitStack

from rfair_sql import _templates
from rfair_sql._errors import RFairError
from rfair_sql._measurement import Measurement
from rfair_sql._progress import progress
from rfair_sql._report.tables import Row
from rfair_sql._report.words import counted, listed, quoted
from rfair_sql._rerank.methods import base_score, solve
from rfair_sql._rerank.options import Options
from rfair_sql._rerank.reach import ROUNDING
from rfair_sql._rerank.result import Reranking, records
from rfair_sql._rerank.staging import Stage


def rerank(
    measurement: Measurement, options: Options, report: str | os.PathLike[str] | None
) -> Reranking:
    if report is None:
        return _reranked(measurement, options)
    from rfair_sql._report.document import check_report, write_report
    from rfair_sql._rerank.section import section

    check_report(measurement, report)
    result = _reranked(measurement, options)
    write_report(measurement, report, sections=[section(result)])
    return result


def _reranked(measurement: Measurement, options: Options) -> Reranking:
    if len(measurement.groups) != 1:
        names = [group.name for group in measurement.groups]
        among = f", among {listed(names)}" if names else ""
        raise RFairError(f"Reviews are re-ranked for one grouping. Name it with group_by{among}.")
    if options.max_item_shift and not measurement.has_queries:
        raise RFairError("max_item_shift moves the items of a query, and there is none. Give one.")
    engine = measurement.engine
    with ExitStack() as scratch, progress("Re-ranking"):
        stage = Stage(measurement, scratch)
        problem = stage.problem(base_score(options))
        outcome = solve(problem, options)
        rows = engine.keep(stage.rows(problem, outcome))
        items = engine.keep(stage.items(problem, outcome))
        after = stage.after(rows.alias, items.alias)
        lifts = engine.keep(_templates.render("rerank/lifts.sql", before=stage.before, after=after))
    reasons = outcome.obstacles
    if options.method == "balanced":
        missed = [row for row in records(lifts) if _misses(row, options.tolerance)]
        reasons = (reasons or [_too_coarse(missed)]) if missed else []
    return Reranking(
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


def _misses(row: Row, tolerance: float) -> bool:
    return row["lift_after"] is not None and abs(row["lift_after"] - 1) > tolerance + ROUNDING


def _too_coarse(missed: Sequence[Row]) -> str:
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
