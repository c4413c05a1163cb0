"""Finds the groupings that belong to the reviewer, which need no second look at the reviews."""

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._resolve.columns import Columns

# A collation shows in no type, and changes the hash.
_KIND = "SELECT typeof(first({0})), hash(coalesce(first({0})::VARCHAR, 'Á')) FROM {1} WHERE false"


def numbered_reviewers(ranking: Ranking, columns: Columns) -> str | None:
    """A subquery for the reviewers with their `_rfair_author`, if every group reads them alone."""
    engine, layout = ranking.engine, ranking.layout
    if not (layout.reviewer_id and columns.is_repeatable):
        return None
    if not all("reviewers" in ranking.sides([group], {}) for group in columns.groups):
        return None
    key, reviewers = ranking.key_sql("reviewers"), "rfair_reviewers AS reviewers"
    # No window can stand in a WHERE, and one must see every review.
    labels = ", ".join(
        each["expression"] for each in engine.evaluate("_rfair_groupings", columns.labels)
    )
    try:
        engine.columns(f"FROM {reviewers} WHERE row({labels}) IS NULL")
    except RFairError:
        return None
    person = engine.expression(layout.reviewer_id) + "::VARCHAR" * bool(layout.snapshot)
    own_kind = _KIND.format(person, "rfair_reviews AS reviews")
    if engine.rows(own_kind) != engine.rows(_KIND.format(key, reviewers)):
        return None
    number = engine.evaluate("_rfair_author_sql", key)
    return f"(SELECT *, {number} AS _rfair_author FROM {reviewers})"
