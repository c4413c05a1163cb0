"""The price of fairness: what the balanced order costs at each tolerance."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rfair_sql._base.errors import RFairError
from rfair_sql._db.progress import progress
from rfair_sql._options.reranking import require_tolerance
from rfair_sql._rerank.lists import Integers, Lists
from rfair_sql._rerank.methods.balanced.reach import ROUNDING
from rfair_sql._rerank.methods.solving import solve
from rfair_sql._rerank.problem import Options, Problem

_STEPS = 5


class Price(NamedTuple):
    tolerance: float
    reached: bool
    largest_gap: float
    utility_kept: float | None
    mean_shift: float


def prices(problem: Problem, options: Options, tolerances: Iterable[float] | None) -> list[Price]:
    if options.method != "balanced":
        raise RFairError(f"Only the balanced method has a tolerance to vary, not {options.method}.")
    chosen = _up_to_free(problem, options) if tolerances is None else tolerances
    trials = [replace(options, tolerance=tolerance) for tolerance in chosen]
    for trial in trials:
        require_tolerance(trial.tolerance)
    if not trials:
        raise RFairError("tolerances is empty. Give some, as in [0.01, 0.05, 0.1].")
    found = []
    with progress("Pricing fairness", total=len(trials)) as advance:
        for trial in sorted(trials, key=lambda each: each.tolerance):
            outcome = solve(problem, trial)
            orders = problem.orders(outcome)
            gap = max(_gap(problem.to_balance(part, options), order) for part, order in orders)
            cost = problem.cost(outcome)
            reached = gap <= trial.tolerance + ROUNDING
            found.append(Price(trial.tolerance, reached, gap, cost.utility_kept, cost.mean_shift))
            advance(1)
    return found


def _gap(lists: Lists, order: Integers) -> float:
    return float(lists.gaps(lists.exposure(order)).max())


def _up_to_free(problem: Problem, options: Options) -> set[float]:
    """The tolerance that was asked for, and even steps to one that needs no bonus."""
    gaps = [_gap(part.lists, part.lists.order(part.lists.base)) for part in problem.slices()]
    free = max(*gaps, options.tolerance)
    unit = 10 ** np.floor(np.log10(free / _STEPS))
    step = np.ceil(free / _STEPS / unit * 2) / 2 * unit
    steps = step * np.arange(1, np.ceil(free / step) + 1)
    return {options.tolerance, *(float(f"{tolerance:.3g}") for tolerance in steps)}
