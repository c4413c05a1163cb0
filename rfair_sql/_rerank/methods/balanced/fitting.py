"""The balanced method: fits a policy to each slice, and says what kept it from its target."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from rfair_sql._base.words import listed, quoted
from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.methods.balanced.bonuses import balance
from rfair_sql._rerank.methods.balanced.item_moves import balance_moving_items
from rfair_sql._rerank.methods.balanced.reach import Limit
from rfair_sql._rerank.methods.balanced.search import Balance
from rfair_sql._rerank.methods.balanced.stretching import stretch
from rfair_sql._rerank.policy import Draws, Policy, Stretch
from rfair_sql._rerank.problem import Options, Outcome, Problem, Slice

_MOST_OBSTACLES = 3
_DRAWS_CACHED = 4


def fit(problem: Problem, options: Options) -> Outcome:
    tolerance = float(options.tolerance)
    all_draws = lru_cache(_DRAWS_CACHED)(lambda draw: problem.draws(f"{options.seed}.{draw}"))
    order, item_order = problem.lists.as_now, problem.same_items
    rows: list[dict[str, Any]] = []
    obstacles, gaps = [], []
    for part in problem.slices():
        lists = problem.to_balance(part, options)
        if not lists.is_held.any():
            rows += _policy_rows(Stretch(np.zeros(len(lists.shares)), 0, 0), part, problem, options)
            continue
        draws = partial(lambda draw, cells: all_draws(draw)[cells], cells=part.cells)
        solve = _solver(draws, options, problem.top_k)
        if options.max_item_shift:
            found, item_order = balance_moving_items(
                lists,
                solve,
                problem.item_positions,
                tolerance=tolerance,
                max_shift=options.max_item_shift,
            )
            lists = lists.in_order(item_order)
        else:
            found = solve(lists)
        scores = found.policy.scores(lists, draws(found.policy.draw)[part.lists.cells.of_row])
        order[part.rows] = order[part.rows][part.lists.order(scores)]
        rows += _policy_rows(found.policy, part, problem, options)
        if not found.reached:
            where = "" if part.name is None else f"In the slice {quoted(part.name)}: "
            told = _obstacles(found, problem, options)
            told = told or _pulling_apart(lists, scores, solve, problem, tolerance)
            obstacles += [where + text for text in told]
        gaps.append((found, lists))
    return Outcome(
        order,
        item_order,
        aim=f"every lift within 1 ± {tolerance:g}, keeping the {options.keep}",
        obstacles=obstacles[:_MOST_OBSTACLES],
        policy=rows if gaps else [],
        optimality_gap=lambda: max(
            (_gap(*each, tolerance) for each in gaps), key=lambda gap: gap or 0, default=None
        ),
    )


def _solver(draws: Draws, options: Options, top_k: int | None) -> Callable[[Lists], Balance]:
    tolerance, most = float(options.tolerance), options.max_review_shift
    if options.keep == "utility":
        return partial(balance, draws=draws, tolerance=tolerance)
    return partial(stretch, draws=draws, tolerance=tolerance, top_k=top_k, max_shift=most)


def _gap(found: Balance, lists: Lists, tolerance: float) -> float | None:
    """A stretch has no dual of its own. Its bound takes a search for bonuses, under any draws."""

    def draws(draw: int) -> Floats:
        return np.random.default_rng(draw).random(len(lists.cells.lists))

    bound = (
        found.bound if found.bound < np.inf else balance(lists, draws, tolerance=tolerance).bound
    )
    return max(bound - found.worth, 0) / abs(bound) if bound else None


def _policy_rows(
    policy: Policy, part: Slice, problem: Problem, options: Options
) -> Iterator[dict[str, Any]]:
    values: dict[str, Any]
    if isinstance(policy, Stretch):
        column, numbers, values = (
            "factor",
            policy.factors(part.lists),
            {"cap": policy.cap, "taper": policy.taper},
        )
    else:
        lowest = float(problem.lists.base.min())
        column, numbers = "bonus", policy.bonuses + 0.0
        values = {"jitter": policy.offset, "lowest_utility": lowest}
    for code in np.flatnonzero(part.lists.sizes):
        yield {
            "slice": part.name,
            "group_by": problem.group_by[code],
            "group_name": problem.group_names[code],
            "keep": "order" if isinstance(policy, Stretch) else "utility",
            column: float(numbers[code]),
            **values,
            "seed": options.seed,
            "draw": policy.draw,
        }


def _obstacles(found: Balance, problem: Problem, options: Options) -> list[str]:
    capped = (
        f"Moves of up to max_review_shift, {options.max_review_shift}, do not suffice. Raise it, "
        "or widen the tolerance."
    )
    limits = [_limit_in_words(limit, problem, options) for limit in found.limits]
    return limits + [capped] * found.is_capped


def _pulling_apart(
    lists: Lists,
    scores: Floats,
    solve: Callable[[Lists], Balance],
    problem: Problem,
    tolerance: float,
) -> list[str]:
    """If each grouping can be balanced on its own, it is their overlap that stands in the way."""
    own = [lists.is_held & (lists.grouping_of == each) for each in range(len(lists.group_of))]
    own = [held for held in own if held.any()]
    if len(own) < 2 or not all(solve(replace(lists, held=held)).reached for held in own):
        return []
    exposure = lists.exposure(lists.order(scores))
    worst = [int(np.argmax(np.where(held, lists.gaps(exposure), -1))) for held in own]
    names = [problem.group_by[code] for code in worst]
    lifts = [
        f"{problem.named(code)} at {exposure[code] / lists.shares[code]:.3f}" for code in worst
    ]
    return [
        f"{listed(names)} pull apart: each can be balanced alone, but their groups share reviews, "
        f"and the nearest order for all leaves {listed(lifts)}. Widen the tolerance from "
        f"{tolerance:g}, or leave one out."
    ]


def _limit_in_words(limit: Limit, problem: Problem, options: Options) -> str:
    names = [problem.named(code) for code in np.flatnonzero(limit.groups).tolist()]
    who, whose = (f"{listed(names)} together", "their") if names[1:] else (names[0], "its")
    side, place, rank = ("above", "first", "low") if limit.lift < 1 else ("below", "last", "high")
    remedy = "Raise max_item_shift" if options.max_item_shift else "Move items with max_item_shift"
    remedy = f"{remedy}, or widen" if problem.can_move_items else "Widen"
    return (
        f"{who} cannot get {side} a lift of {limit.lift:.3f}, even when {place} in every list, "
        f"because {whose} items rank {rank}. {remedy} the tolerance."
    )
