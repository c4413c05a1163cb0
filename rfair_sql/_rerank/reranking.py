"""Re-ranks the reviews of a measurement, and judges the result by measuring it afresh."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, listed, quoted
from rfair_sql._db.progress import progress
from rfair_sql._options.loading import Source
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._rerank import policy_table, shifts
from rfair_sql._rerank.applying import GivenPolicy
from rfair_sql._rerank.methods.balanced.reach import ROUNDING
from rfair_sql._rerank.methods.solving import base_score, solve
from rfair_sql._rerank.problem import Options, Outcome
from rfair_sql._rerank.result import Result, as_relation, records
from rfair_sql._rerank.staging import Staging

_Row = Mapping[str, Any]
_STALE = "The policy was fitted to other reviews. Fit it again, or widen the tolerance."


def rerank(
    measurement: Measurement, options: Options, policy: Source | None, *, has_tolerance: bool
) -> Result:
    """A policy that is given has a target only if a tolerance is given too."""
    _require_possible(measurement, options)
    given = None if policy is None else GivenPolicy(measurement, policy)
    engine, slice_by = measurement.engine, measurement.settings["slice_by"]
    with progress("Re-ranking"):
        staging = Staging(measurement)
        if options.max_item_shift and not staging.can_move_items:
            raise RFairError(
                "max_item_shift moves the items of a query: of one, with no snapshots, slices or "
                "pooled log. Give such a query, or leave it out."
            )
        strangers: list[str] = []
        if given:
            options = replace(options, keep=given.rows[0]["keep"])
            order, strangers = given.apply(staging.lists)
            problem = staging.problem(options.keep)
            aim = f"every lift within 1 ± {float(options.tolerance):g}" * has_tolerance
            outcome = Outcome(order, problem.same_items, aim, [_STALE], given.rows)
        else:
            problem = staging.problem(base_score(options))
            outcome = solve(problem, _respelled(measurement, options))
        problem.lists.forget()
        moves, cost = list(shifts.by_group(problem, outcome)), problem.cost(outcome)
        rows, items, aftermath = staging.tables(problem, outcome)
        lifts = aftermath.lifts(measurement.table("verdicts"))
    reasons = outcome.obstacles
    if options.method == "balanced":
        missed = [row for row in records(lifts) if outcome.aim and _misses(row, options.tolerance)]
        reasons = (reasons or [_too_coarse(missed)]) if missed else []
    return Result(
        method=options.method,
        rows=rows,
        items=items,
        lifts=lifts,
        shifts=as_relation(engine, pa.Table.from_pylist(moves)),
        reasons=reasons,
        warnings=strangers + shifts.burials(moves),
        policy=as_relation(engine, policy_table.as_table(outcome.policy, slice_by))
        if outcome.policy
        else None,
        order_by=staging.order_by(outcome.policy) if outcome.policy and not strangers else None,
        **cost._asdict(),
        _aim=outcome.aim,
        _is_applied=given is not None,
        _gap=outcome.optimality_gap,
        _aftermath=aftermath,
        _problem=problem,
        _options=options,
        _engine=engine,
    )


def _require_possible(measurement: Measurement, options: Options) -> None:
    if len(measurement.groups) != 1:
        names = [group.name for group in measurement.groups]
        among = f", among {listed(names)}" if names else ""
        raise RFairError(f"Reviews are re-ranked for one grouping. Name it with group_by{among}.")
    if options.max_item_shift and not measurement.searches:
        raise RFairError("max_item_shift moves the items of a query, and there is none. Give one.")
    measurement.request.require_modelled_attention()


def _respelled(measurement: Measurement, options: Options) -> Options:
    """The groups that the options name, as the reviews spell them."""
    if options.protected is not None:
        options = replace(options, protected=measurement.group_name(options.protected))
    if options.target is None:
        return options
    target: dict[str, float] = {}
    for group, share in options.target.items():
        name = measurement.group_name(group)
        target[name] = target.get(name, 0) + share
    return replace(options, target=target)


def _misses(row: _Row, tolerance: float) -> bool:
    return row["lift_after"] is not None and abs(row["lift_after"] - 1) > tolerance + ROUNDING


def _too_coarse(missed: Sequence[_Row]) -> str:
    missed = sorted(missed, key=lambda row: -abs(row["lift_after"] - 1))
    groups = [
        f"{quoted(row['group_name'])} at {row['lift_after']:.4f} "
        f"({counted(row['reviews'], 'review')})"
        + (f" in the slice {quoted(row['slice'])}" if "slice" in row else "")
        for row in missed
    ]
    return (
        f"The nearest order found leaves {listed(groups)}. With few reviews in view, or many tied "
        "scores, a policy moves a lift in steps too wide for this tolerance. Widen it, or try "
        "another seed."
    )
