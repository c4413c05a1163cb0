"""Finds the groupings that belong to the reviewer, which need no second look at the reviews."""

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine
from rfair_sql._resolve.columns import Columns

_REVIEWERS = "rfair_reviewers AS reviewers"
# A collation shows in no type, and changes the hash.
_KIND = "SELECT typeof(first({0})), hash(coalesce(first({0})::VARCHAR, 'Á')) FROM {1} WHERE false"


def reviewer_labels(ranking: Ranking, columns: Columns) -> dict[str, str]:
    """The SQL of each group that reads the reviewers alone, by name."""
    if not (ranking.layout.reviewer_id and columns.is_repeatable):
        return {}
    return {
        group.name: label
        for group, label in zip(columns.groups, columns.labels, strict=True)
        if "reviewers" in ranking.sides([group], {}) and _binds_on_reviewers(ranking.engine, label)
    }


def numbered_reviewers(ranking: Ranking) -> str | None:
    """A subquery for the reviewers with their `_rfair_author`, if it is that of their reviews."""
    engine, layout = ranking.engine, ranking.layout
    key = ranking.key_sql("reviewers")
    person = engine.expression(str(layout.reviewer_id)) + "::VARCHAR" * bool(layout.snapshot)
    own_kind = _KIND.format(person, "rfair_reviews AS reviews")
    if engine.rows(own_kind) != engine.rows(_KIND.format(key, _REVIEWERS)):
        return None
    number = engine.evaluate("_rfair_author_sql", key)
    return f"(SELECT *, {number} AS _rfair_author FROM {_REVIEWERS})"


def _binds_on_reviewers(engine: Engine, label: str) -> bool:
    (grouping,) = engine.evaluate("_rfair_groupings", [label])
    try:
        # No window can stand in a WHERE, and one must see every review.
        engine.columns(f"FROM {_REVIEWERS} WHERE row({grouping['expression']}) IS NULL")
    except RFairError:
        return False
    return True
