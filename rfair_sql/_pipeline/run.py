"""Run: makes each step's table, unless it is there."""

from collections.abc import Iterable
from contextlib import closing

from rfair_sql._pipeline import partitions
from rfair_sql._pipeline.cache import Cache
from rfair_sql._pipeline.step import Step


def run(steps: Iterable[Step], cache: Cache) -> None:
    for step in steps:
        if not cache.holds(step):
            with closing(partitions.selects(step, cache.engine)) as selects:
                cache.make(step, selects)
