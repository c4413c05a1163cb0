"""Makes the two costly stages a part at a time, so that each part fits in memory."""

import math
from collections.abc import Iterable, Iterator
from typing import Protocol

from rfair_sql._catalog.catalog import Group
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._db.scratch import Scratch

# Lists on their way to the UDF cannot spill to disk. This is the room that a review needs.
_BYTES_PER_REVIEW = 250
# A part is a range of buckets. DuckDB's windows emit rows in order of these bits of the hash, so
# the scan for a part can skip the others. Any other order would only be slower.
_BUCKETS = 4096
BUCKET = f"((hash(_rfair_item) >> 36) % {_BUCKETS})::SMALLINT"
# Each query sees its reviews again. So many are summed by reviewer at a time, or one query's.
_REVIEWS_AT_A_TIME = 8_000_000


class _Measurement(Protocol):
    engine: Engine
    groups: list[Group]

    @property
    def size(self) -> int: ...
    def table(self, stage: str) -> str: ...
    def select(self, stage: str, **instead: object) -> str: ...


def by_lists(measurement: _Measurement, stage: str, scratch: Scratch, *, with_wre: bool) -> str:
    """A table of the stage's rows, made a grouping at a time from parts that hold whole lists."""
    measurement.table("validated")
    room = measurement.size * _BYTES_PER_REVIEW if with_wre else 1
    count = math.ceil(room / measurement.engine.memory_limit())
    selects = (
        measurement.select(stage, ranked_reviews=rows, groupings=_only(measurement, group.name))
        for rows in _lists(measurement, count)
        for group in measurement.groups
    )
    return _gathered(
        measurement.engine, scratch, selects, "Measuring", count * len(measurement.groups)
    )


def by_families(measurement: _Measurement, stage: str, scratch: Scratch) -> str:
    """A table of the stage's rows, made for one grouping and a few slices or queries at a time."""
    engine, tables = (
        measurement.engine,
        {name: measurement.table(name) for name in ("cells", "units")},
    )
    ranges = engine.rows(
        "SELECT group_by, min(family), max(family) FROM (SELECT group_by, family, "
        "sum(sum(reviews)) OVER (PARTITION BY group_by ORDER BY family) AS so_far "
        f"FROM {measurement.table('lifts')} GROUP BY group_by, family) "
        f"GROUP BY group_by, so_far // {_REVIEWS_AT_A_TIME} ORDER BY 2"
    )

    def selects() -> Iterator[str]:
        for grouping, first, last in ranges:
            with Scratch(engine) as views:
                parts = {
                    name: views.view(f"FROM {table} WHERE family BETWEEN {first} AND {last}")
                    for name, table in tables.items()
                }
                yield measurement.select(stage, groupings=_only(measurement, grouping), **parts)

    return _gathered(engine, scratch, selects(), "Testing", len(ranges))


def _only(measurement: _Measurement, grouping: str) -> list[str | None]:
    return [each.name if each.name == grouping else None for each in measurement.groups]


def _gathered(
    engine: Engine, scratch: Scratch, selects: Iterable[str], task: str, count: int
) -> str:
    table = ""
    with progress(task, total=count) as advance:
        for select in selects:
            if table:
                engine.run(f"INSERT INTO {table} {select}")
            table = table or scratch.table(select)
            advance(1)
    return table


def _lists(measurement: _Measurement, count: int) -> Iterator[str]:
    placed = measurement.table("ranked_reviews")
    if count == 1:
        yield placed
        return
    for number in range(count):
        with measurement.engine.scratch(
            f"SELECT * EXCLUDE (unmatched, key_faults) FROM {placed} "
            f"WHERE bucket >= {_BUCKETS * number // count} "
            f"AND bucket < {_BUCKETS * (number + 1) // count}"
        ) as rows:
            yield rows
