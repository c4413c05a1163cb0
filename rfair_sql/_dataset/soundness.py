"""The checks that `load` makes. A cheap look comes first, and the macros word the errors."""

from pathlib import Path

from rfair_sql._base.quoting import literal
from rfair_sql._dataset.catalog import Dataset
from rfair_sql._dataset.ranking import Ranking
from rfair_sql._db import chain
from rfair_sql._db.engine import Engine


def stamp(engine: Engine, dataset: Dataset) -> list[object]:
    """Changes when the items or reviewers do, which they can behind a view."""
    marks: list[object] = []
    for role in sorted(dataset.readings.keys() - {"reviews"}):
        marks.append(engine.value(f"SELECT count(*) FROM rfair_{role}"))
        files = map(Path, dataset.readings[role].paths)
        marks += [file.stat().st_mtime_ns for file in files if file.exists()]
    return marks


def require_sound(engine: Engine, dataset: Dataset) -> bool:
    """Raises on unsound data. Returns whether every key of the items and reviewers is distinct."""
    ranking = Ranking(engine, dataset)
    distinct_keys = True
    for role in dataset.readings.keys() - {"reviews"}:
        keys = ranking.keyed(role, distinct_keys=True)
        if engine.value(f"SELECT count(DISTINCT hash(_rfair_key)) < count(*) FROM {keys}"):
            distinct_keys = False
            engine.run(f"SELECT count(*) FROM {ranking.keyed(role)}")

    select = ranking.select(distinct_keys=distinct_keys)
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
        return distinct_keys

    # The positions will be our own, so nothing is sorted. Parquet's statistics often answer these.
    unranked = f"SELECT * REPLACE (1 AS _rfair_position) FROM ({select})"
    suspicions = ["_rfair_item IS NULL", "NOT isfinite(_rfair_utility)"]
    if any(engine.value(f"SELECT count(*) FROM ({unranked}) WHERE {each}") for each in suspicions):
        engine.run(f"SELECT count(*) FROM ({ranking.narrow(unranked, 0)})")
    return distinct_keys
