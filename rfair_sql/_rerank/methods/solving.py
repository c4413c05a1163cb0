"""Runs each method on a problem, and says in words what kept it from its target."""

from collections.abc import Callable

import numpy as np

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import UNKNOWN, counted, listed, percent, quoted
from rfair_sql._rerank.lists import Integers
from rfair_sql._rerank.methods.balanced.fitting import fit
from rfair_sql._rerank.methods.detconstsort import detconstsort
from rfair_sql._rerank.methods.epsilon_greedy import epsilon_greedy
from rfair_sql._rerank.methods.fa_ir import fa_ir
from rfair_sql._rerank.problem import Options, Outcome, Problem


def solve(problem: Problem, options: Options) -> Outcome:
    return _METHODS[options.method](problem, options)


def base_score(options: Options) -> str | None:
    """What the method keeps, if it sorts by a score. DetConstSort needs none to keep the order."""
    return options.keep if options.method == "balanced" or options.keep == "utility" else None


def _fa_ir(problem: Problem, options: Options) -> Outcome:
    code = _protected_code(problem, options.protected)
    name, protected = problem.group_names[code], problem.lists.groups == code
    share = float(options.min_share or protected.mean())
    if share == 1:
        raise RFairError(f"Every review is in the group '{name}', so none can be put behind it.")
    alpha = float(options.alpha)
    found = fa_ir(
        problem.lists.offsets, protected, share=share, alpha=alpha, top_k=problem.given_top_k
    )
    short = np.flatnonzero(found.available < found.needed)
    return Outcome(
        found.order,
        problem.same_items,
        aim=f"no prefix significantly short of {percent(share)} {quoted(name)}, at alpha {alpha:g}",
        obstacles=_shortage(problem, code, short, found.needed[short], found.available[short]),
    )


def _protected_code(problem: Problem, protected: object) -> int:
    if protected == UNKNOWN:
        raise RFairError(
            f"protected cannot be '{UNKNOWN}', which holds the reviews that have no group. "
            "Name a group."
        )
    if protected is not None:
        return problem.code(protected, option="protected")
    sizes = np.bincount(problem.lists.groups)
    known = [code for code, name in enumerate(problem.group_names) if name != UNKNOWN]
    if len(known) < 2:
        raise RFairError(
            f"{problem.group_by[0]} has fewer than two known groups, so none is worse off. "
            "Name the one to protect with protected."
        )
    return min(known, key=lambda code: (round(float(problem.lifts[code]), 9), -sizes[code]))


def _detconstsort(problem: Problem, options: Options) -> Outcome:
    shares = None
    if options.target is not None:
        shares = np.full(len(problem.group_names), np.nan)
        for group, share in options.target.items():
            shares[problem.code(group, option="target")] = share
        if left_out := [quoted(problem.group_names[i]) for i in np.flatnonzero(np.isnan(shares))]:
            raise RFairError(f"target leaves out {listed(left_out)}. Give each a share, if only 0.")
    lists = problem.lists
    scores = lists.base if base_score(options) else None
    order, short = detconstsort(
        lists.offsets, lists.groups, scores=scores, shares=shares, top_k=problem.given_top_k
    )
    obstacles = []
    for code in np.unique(short.groups).tolist():
        ours = short.groups == code
        found = short.lists[ours], short.needed[ours], short.available[ours]
        obstacles += _shortage(problem, code, *found)
    whose = "its list's own" if shares is None else "its target"
    aim = f"each group at {whose} share of every prefix, keeping the {options.keep}"
    return Outcome(order, problem.same_items, aim, obstacles)


def _shortage(
    problem: Problem, code: int, lists: Integers, needed: Integers, available: Integers
) -> list[str]:
    if not len(lists):
        return []
    return [
        f"{quoted(problem.group_names[code])} has too few reviews in "
        f"{counted(len(lists), 'list')}, such as {problem.item_names[lists[0]]}, which needs "
        f"{needed[0]} and has {available[0]}. Lower its share, or top_k."
    ]


def _epsilon_greedy(problem: Problem, options: Options) -> Outcome:
    order = epsilon_greedy(problem.lists.offsets, epsilon=options.epsilon, seed=options.seed)
    aim = f"a random swap at each position with probability {float(options.epsilon):g}"
    return Outcome(order, problem.same_items, aim)


_METHODS: dict[str, Callable[[Problem, Options], Outcome]] = {
    "balanced": fit,
    "fa-ir": _fa_ir,
    "detconstsort": _detconstsort,
    "epsilon-greedy": _epsilon_greedy,
}
