"""The checks that `load` makes. A cheap look comes first, and the macros word the errors."""

from rfair_sql._base.quoting import call, literal
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.layout import Layout
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import chain
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.order_keys import require_sortable


def match_check(layout: Layout, role: str) -> str:
    """A query that raises if no review has a row in the items or the reviewers."""
    keys = layout.key_to(role), f"rfair_{role}", layout.key_of(role)
    return f"FROM {call('_rfair_require_match', 'rfair_reviews', *keys, role)}"


def require_valid_rows(engine: Engine, dataset: Dataset) -> None:
    ranking = Ranking(engine, dataset)
    sides = sorted(dataset.readings.keys() - {"reviews"})
    for role in sides:
        engine.run(match_check(dataset.layout, role))
    repeating = [role for role in sides if engine.value(ranking.repeats(role))]
    for role in repeating:
        engine.run(f"SELECT count(*) FROM {ranking.keyed(role)}")

    if dataset.layout.order_by is None:
        select = ranking.select(distinct_keys=not repeating)
        _require_valid_lists(engine, _valid_rows(ranking, select), None)
        return

    # A copy is as valid as its review, so none is looked for.
    select = ranking.select(distinct_keys=not repeating, keep_repeats=True, is_adopted=False)
    require_sortable(engine, select, ranking.order_by, "reviews")
    # The positions will be our own, so nothing is sorted. Parquet's statistics answer the first.
    unranked = f"SELECT * REPLACE (1 AS _rfair_position) FROM ({select})"
    suspicions = [
        f"SELECT count(*) FROM ({unranked}) WHERE _rfair_item IS NULL",
        "SELECT bit_or(_rfair_key_faults) > 0 "
        f"OR bool_or(NOT isfinite(_rfair_utility)) FROM ({unranked})",
    ]
    if dataset.layout.snapshot or dataset.layout.exposure:
        raising = _valid_rows(ranking, unranked)
        suspicions.append(f"SELECT count(*) < 0 FROM ({raising})")
    if any(map(engine.value, suspicions)):
        _require_valid_lists(engine, _valid_rows(ranking, unranked), dataset.layout.order_by)


def _valid_rows(ranking: Ranking, select: str) -> str:
    return ranking.valid_rows(ranking.narrow(select, 0))


def _require_valid_lists(engine: Engine, narrow: str, order_by: str | None) -> None:
    with engine.scratch(f"SELECT *, '' AS group_1 FROM ({narrow})") as table:
        given = {
            "ranked_reviews": table,
            "groupings": [""],
            "positions_given": order_by is None,
            "order_by": order_by,
            "mismatches": None,
            "max_groups": None,
        }
        engine.run(str(chain.statement("validated", {n: literal(v) for n, v in given.items()}.get)))
