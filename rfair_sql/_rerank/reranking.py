"""Re-ranks the reviews of a measurement, and judges the result by measuring it afresh."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import counted, listed, quoted
from rfair_sql._db.progress import progress
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._rerank import policy_table, serving, shifts
from rfair_sql._rerank.aftermath import Aftermath
from rfair_sql._rerank.applying import GivenPolicy
from rfair_sql._rerank.methods.balanced.reach import ROUNDING
from rfair_sql._rerank.methods.solving import base_score, solve
from rfair_sql._rerank.problem import Options, Outcome, Problem
from rfair_sql._rerank.result import Result, as_relation, records
from rfair_sql._rerank.staging import Staging

_Row = Mapping[str, Any]
_STALE = "The policy was fitted to other reviews. Fit it again, or widen the tolerance."


def rerank(
    measurement: Measurement, options: Options, policy: str | None, *, has_tolerance: bool
) -> Result:
    """`policy` names the table of one to apply. That has a target only if a tolerance is given."""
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
            options = replace(options, keep=max(row["keep"] for row in given.rows))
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
        reasons, left_alone = outcome.obstacles, []
        if options.method == "balanced":
            rows_after = records(lifts)
            held = [row for row in rows_after if given or _is_held(row, problem, options)]
            missed = [row for row in held if outcome.aim and _misses(row, options.tolerance)]
            reasons = (reasons or [_too_coarse(missed)]) if missed else []
            left_alone = [r for r in rows_after if not (given or _is_held(r, problem, options))]
            if outcome.policy and not given:
                reasons = reasons + _harm(left_alone, held, aftermath, slice_by)
    fit = policy_table.fitted_for(measurement) if policy is None else None
    fit = fit or policy_table.recorded(engine, str(policy))
    return Result(
        method=options.method,
        rows=rows,
        items=items,
        lifts=lifts,
        shifts=as_relation(engine, pa.Table.from_pylist(moves)),
        reasons=reasons,
        warnings=strangers + shifts.burials(moves),
        policy=as_relation(engine, policy_table.as_table(outcome.policy, slice_by, fit))
        if outcome.policy
        else None,
        order_by=serving.order_by(measurement, outcome.policy, options.dialect)
        if outcome.policy and not strangers
        else None,
        **cost._asdict(),
        _aim=outcome.aim,
        _left_alone=left_alone,
        _is_applied=given is not None,
        _gap=outcome.optimality_gap,
        _aftermath=aftermath,
        _problem=problem,
        _options=options,
        _engine=engine,
    )


def _require_possible(measurement: Measurement, options: Options) -> None:
    names = [group.name for group in measurement.groups]
    if not names or (names[1:] and options.method != "balanced"):
        among = f", among {listed(names)}. Only the method balanced takes several" * bool(names)
        raise RFairError(f"Name the grouping to re-rank for with group_by{among}.")
    serving.require_servable(measurement, options.dialect)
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


def _is_held(row: _Row, problem: Problem, options: Options) -> bool:
    code = problem.codes[row["group_by"], row["group_name"]]
    return options.force or bool(problem.unfair[row.get("slice")][code])


def _harm(
    left_alone: Sequence[_Row], held: Sequence[_Row], aftermath: Aftermath, slice_by: str | None
) -> list[str]:
    """Parity in all is no target reached, if another grouping or some of the items pay for it."""
    balanced = {(row.get("slice"), row["group_by"]) for row in held}
    moved = {part for part, _ in balanced}
    reasons = [
        f"The new order leaves {row['group_by']} {quoted(row['group_name'])} "
        f"{row['verdict_after']}, at {row['lift_after']:.2f}. That grouping had no disparity, and "
        "was left alone. To balance it too, pass force (--force)."
        for row in left_alone
        if row.get("slice") in moved and row["verdict_after"].endswith("-exposed")
    ][:1]
    found = aftermath.disparities_within_items(sorted({name for _, name in balanced}))
    if found := [row for row in found if row["item_column"] != slice_by]:
        column = found[0]["item_column"]
        places = [
            f"{quoted(row['group_name'])} at {row['exposure_lift']:.2f} in {quoted(row['slice'])}"
            for row in found
            if row["item_column"] == column
        ]
        slices = f"{slice_by}, {column}" if slice_by else column
        reasons.append(
            f"The gap differs by {column}, so this order leaves {listed(places)}. Fit a policy to "
            f"each, with slice_by={slices!r} (--slice-by {shlex.quote(slices)})."
        )
    return reasons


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
