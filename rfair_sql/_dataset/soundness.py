"""The checks that `load` makes. A cheap look comes first, and the macros word the errors."""

from rfair_sql._base.quoting import literal
from rfair_sql._dataset.catalog import Dataset
from rfair_sql._dataset.ranking import Ranking
from rfair_sql._db import chain
from rfair_sql._db.engine import Engine


def has_distinct_keys(engine: Engine, dataset: Dataset) -> bool:
    """Whether a join to the items and reviewers needs no guard. They can change at any time."""
    return not _with_repeats(engine, dataset)


def _with_repeats(engine: Engine, dataset: Dataset) -> list[str]:
    ranking = Ranking(engine, dataset)
    repeats = "SELECT count(DISTINCT hash(_rfair_key)) < count(*) FROM "
    return [
        role
        for role in sorted(dataset.readings.keys() - {"reviews"})
        if engine.value(repeats + ranking.keyed(role, distinct_keys=True))
    ]


def require_sound(engine: Engine, dataset: Dataset) -> None:
    ranking = Ranking(engine, dataset)
    repeating = _with_repeats(engine, dataset)
    for role in repeating:
        engine.run(f"SELECT count(*) FROM {ranking.keyed(role)}")

    select = ranking.select(distinct_keys=not repeating)
    if dataset.layout.order_by is None:
        placed = f"SELECT item_id, position, '' AS group_1 FROM ({ranking.narrow(select, 0)})"
        with engine.scratch(placed) as table:
            given = {
                "placed": table,
                "groupings": [""],
                "positions_given": True,
                "max_groups": None,
            }
            engine.run(str(chain.statement("sound", {n: literal(v) for n, v in given.items()}.get)))
        return

    # The positions will be our own, so nothing is sorted. Parquet's statistics often answer these.
    unranked = f"SELECT * REPLACE (1 AS _rfair_position) FROM ({select})"
    suspicions = ["_rfair_item IS NULL", "NOT isfinite(_rfair_utility)"]
    if any(engine.value(f"SELECT count(*) FROM ({unranked}) WHERE {each}") for each in suspicions):
        engine.run(f"SELECT count(*) FROM ({ranking.narrow(unranked, 0)})")
