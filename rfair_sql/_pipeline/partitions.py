"""Splits the costly stages into parts, so that each part fits in memory."""

import math
from collections.abc import Generator, Iterator
from typing import Any

from rfair_sql._db import chain
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._db.scratch import Scratch
from rfair_sql._pipeline.plan import select
from rfair_sql._pipeline.step import Step

# Lists on their way to the UDF cannot spill to disk. This is the room that a review needs.
_BYTES_PER_REVIEW = 250
# A part is a range of buckets. DuckDB's windows emit rows in order of these bits of the hash, so
# the scan for a part can skip the others. Any other order would only be slower.
_BUCKETS = 4096
BUCKET = f"((hash(item) >> 36) % {_BUCKETS})::SMALLINT"
# Each query sees its reviews again. So many are summed by reviewer at a time, or one query's.
_REVIEWS_AT_A_TIME = 8_000_000


def selects(step: Step, engine: Engine) -> Generator[str, None, None]:
    """Queries whose rows, together, are the step's. Each is valid until the next is asked for."""
    stage = chain.stages().get(step.name)
    if stage and "wre_macro" in stage.parameters:
        yield from _by_lists(step, engine)
    elif stage and (stage.scope == "by reviewer" or stage.name == "item_power_sums"):
        yield from _by_families(step, engine)
    elif stage and stage.scope == "by estimate":
        yield from _by_estimates(step, stage.parameters[0], engine)
    elif step.name == "order":
        with progress("Ranking the reviews"):
            yield from step.selects
    else:
        yield from step.selects


def _by_lists(step: Step, engine: Engine) -> Iterator[str]:
    """A grouping at a time, from parts that hold whole lists."""
    arguments: dict[str, Any] = dict(step.arguments)
    reviews, groupings, count = arguments["labelled_reviews"], arguments["groupings"], 1
    if arguments.get("with_wre", True):
        room = engine.value(f"SELECT count(*) FROM {reviews}") * _BYTES_PER_REVIEW
        count = max(1, math.ceil(room / engine.memory_limit()))
    with progress("Measuring", total=count * len(groupings)) as advance:
        for number in range(count):
            with Scratch(engine) as scratch:
                if count > 1:
                    arguments["labelled_reviews"] = scratch.table(
                        f"SELECT * EXCLUDE (unmatched, key_faults) FROM {reviews} "
                        f"WHERE bucket >= {_BUCKETS * number // count} "
                        f"AND bucket < {_BUCKETS * (number + 1) // count}"
                    )
                for grouping in groupings:
                    yield select(step.name, arguments | _only(grouping, groupings))
                    advance(1)


def _by_families(step: Step, engine: Engine) -> Iterator[str]:
    """For one grouping, and a few slices or queries, at a time."""
    arguments: dict[str, Any] = dict(step.arguments)
    done = arguments.get("reviewer_groupings", [])
    ranges = engine.rows(
        "SELECT group_by, min(family), max(family) FROM (SELECT group_by, family, "
        "sum(sum(reviews)) OVER (PARTITION BY group_by ORDER BY family) AS so_far "
        f"FROM {arguments['lifts']} GROUP BY group_by, family) "
        f"GROUP BY group_by, so_far // {_REVIEWS_AT_A_TIME} ORDER BY 2"
    )
    if not (ranges := [each for each in ranges if each[0] not in done]):
        yield f"FROM ({step.selects[0]}) LIMIT 0"
    with progress("Testing", total=len(ranges)) as advance:
        for grouping, first, last in ranges:
            with Scratch(engine) as scratch:
                within = f"WHERE family BETWEEN {first} AND {last}"
                tables = arguments.keys() & {"cells", "units"}
                parts = {name: scratch.view(f"FROM {arguments[name]} {within}") for name in tables}
                only = _only(grouping, arguments.get("groupings", []))
                yield select(step.name, arguments | parts | only)
            advance(1)


def _by_estimates(step: Step, parameter: str, engine: Engine) -> Iterator[str]:
    """Each row of the stage's first table sees its `n` reviews, so a few go at a time."""
    table = step.arguments[parameter]
    ranges = engine.rows(
        "SELECT min(estimate), max(estimate) FROM (SELECT estimate, "
        f"sum(n) OVER (ORDER BY estimate)::BIGINT AS so_far FROM {table}) "
        f"GROUP BY so_far // {_REVIEWS_AT_A_TIME} ORDER BY 1"
    )
    with progress("Testing", total=len(ranges)) as advance:
        for first, last in ranges or [(0, 0)]:
            with Scratch(engine) as scratch:
                part = scratch.table(f"FROM {table} WHERE estimate BETWEEN {first} AND {last}")
                yield select(step.name, {**step.arguments, parameter: part})
            advance(1)


def _only(grouping: str, groupings: list[str]) -> dict[str, object]:
    return {"groupings": [each if each == grouping else None for each in groupings]}
