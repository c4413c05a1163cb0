"""The checks that `load` makes. A cheap look comes first, and the macros word the errors."""

from rfair_sql._base.quoting import literal
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import chain
from rfair_sql._db.engine import Engine


def has_distinct_keys(ranking: Ranking) -> bool:
    """Whether a join to the items and reviewers needs no guard. They can change at any time."""
    return not _with_repeats(ranking)


def _with_repeats(ranking: Ranking) -> list[str]:
    repeats = "SELECT count(DISTINCT hash(_rfair_key)) < count(*) FROM "
    return [
        role
        for role in sorted(ranking.dataset.readings.keys() - {"reviews"})
        if ranking.engine.value(repeats + ranking.keyed(role, distinct_keys=True))
    ]


def require_valid_rows(engine: Engine, dataset: Dataset) -> None:
    ranking = Ranking(engine, dataset)
    repeating = _with_repeats(ranking)
    for role in repeating:
        engine.run(f"SELECT count(*) FROM {ranking.keyed(role)}")

    select = ranking.select(distinct_keys=not repeating)
    if dataset.layout.order_by is None:
        _require_valid_lists(engine, ranking.narrow(select, 0), None)
        return

    ranking.require_sortable(select)
    # The positions will be our own, so nothing is sorted. Parquet's statistics answer the first.
    unranked = f"SELECT * REPLACE (1 AS _rfair_position) FROM ({select})"
    suspicions = [
        f"SELECT count(*) FROM ({unranked}) WHERE _rfair_item IS NULL",
        # A key that is NaN in any row, or empty in all.
        "SELECT bit_or(_rfair_key_faults) >= 65536 OR bit_and(_rfair_key_faults) > 0 "
        f"OR bool_or(NOT isfinite(_rfair_utility)) FROM ({unranked})",
    ]
    if dataset.layout.snapshot or dataset.layout.exposure:
        suspicions.append(f"SELECT count(*) < 0 FROM ({ranking.narrow(unranked, 0)})")  # It raises.
    if any(map(engine.value, suspicions)):
        _require_valid_lists(engine, ranking.narrow(unranked, 0), dataset.layout.order_by)


def _require_valid_lists(engine: Engine, narrow: str, order_by: str | None) -> None:
    with engine.scratch(f"SELECT *, '' AS group_1 FROM ({narrow})") as table:
        given = {
            "ranked_reviews": table,
            "groupings": [""],
            "positions_given": order_by is None,
            "order_by": order_by,
            "max_groups": None,
        }
        engine.run(str(chain.statement("validated", {n: literal(v) for n, v in given.items()}.get)))
