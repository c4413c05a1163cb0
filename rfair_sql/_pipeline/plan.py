"""Plan: from a request to the list of steps that make a stage's table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rfair_sql._base.quoting import literal
from rfair_sql._db import chain
from rfair_sql._options.measuring import DEPTHS
from rfair_sql._pipeline.step import Step
from rfair_sql._resolve.request import Request

# The totals of each query take as much room as the reviewers, and are stored whole.
_MOST_QUERIES_TOTALLED = 8


@dataclass(frozen=True)
class Inputs:
    """Where the chain of stages starts: the ranked reviews, their labels, and the queries."""

    arguments: Mapping[str, object]
    """By the name of the stages' parameter."""
    steps: list[Step] = field(default_factory=list)
    """These make the tables among them."""


def plan(request: Request, inputs: Inputs, stage: str) -> list[Step]:
    """The stage comes last, after all that it needs beyond the inputs."""
    arguments, unrepeatable = request.arguments | dict(inputs.arguments), request.unrepeatable
    wanted = ["query_rows", stage] if request.searches else [stage]  # A faulty log shows first.
    stages = chain.upstream(wanted, arguments.__contains__, _substitutes(request, inputs))
    for name in reversed(stages):
        request.require_possible(name)
    steps = []
    for name, each in stages.items():
        if each.is_inlined and name != stage:
            continue
        if each.is_at_each_depth and name != stage:
            steps += _at_each_depth(request, inputs, name)
            arguments[name] = steps[-1].table
            continue
        with_ctes = chain.upstream([each.name], arguments.__contains__).values()
        taken = {p: arguments[p] for made in with_ctes for p in made.parameters if p in arguments}
        is_repeatable = unrepeatable.isdisjoint(taken)
        # With a row per list, group and query, it is slower to store than to join again.
        kind = "VIEW" if name == "cells" and len(request.searches.added) > 1 else "TABLE"
        steps.append(Step(each.name, [select(each.name, taken)], is_repeatable, kind, taken))
        # Once the checks have passed, no stage need name them.
        arguments[name] = None if name == "validated" else steps[-1].table
    return steps


def select(stage: str, arguments: Mapping[str, object]) -> str:
    """The query for a stage's rows. The stages that are not among the arguments become CTEs."""
    supplied = {name: literal(value) for name, value in arguments.items()}
    return str(chain.statement(stage, supplied.get))


def _at_each_depth(request: Request, inputs: Inputs, stage: str) -> list[Step]:
    """The steps that the depth does not bear on come again, and `run` skips them."""
    settings = [request.settings | {"top_k": depth} for depth in DEPTHS]
    plans = [plan(replace(request, settings=each), inputs, stage) for each in settings]
    union = " UNION ALL ".join(f"FROM {steps[-1].table}" for steps in plans)
    return [*(step for steps in plans for step in steps), Step(stage, [union])]


def _substitutes(request: Request, inputs: Inputs) -> dict[str, str]:
    if request.attributes:
        return chain.FOR_LEADS
    searches = request.searches
    has_few_queries = request.settings["pooled"] or (
        searches.log is None and len(searches.added) <= _MOST_QUERIES_TOTALLED
    )
    is_shared = "reviewer_groups" in inputs.arguments and has_few_queries
    is_shared = is_shared and not request.has_totals
    return {"reviewer_power_sums": "shared_reviewer_powers"} if is_shared else {}
