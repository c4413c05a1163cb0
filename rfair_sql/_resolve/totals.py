"""What a request asks of the published totals."""

import re
from collections.abc import Mapping

from rfair_sql._base import words
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, identifier
from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import Expression, split_alias
from rfair_sql._resolve.request import Request

_OWN_COLUMNS = ("item_id", "rfair_snapshot", "total", "review_count")
_RATING = re.compile(r"(?i)star|rating|score|overall")


def kinds(engine: Engine) -> dict[str, str]:
    """The types of the columns that tell one kind of review from another."""
    columns = engine.columns("FROM rfair_totals")
    return {name: type_ for name, type_ in columns.items() if name not in _OWN_COLUMNS}


def rows(request: Request) -> str:
    """A query for the stage `total_rows`."""
    ranking, groups = request.ranking, request.columns.groups
    asked = {f"The grouping {group.name}": group.expression for group in groups}
    value = None
    if text := request.settings["value"]:
        value = ranking.typed(split_alias(text, ranking.every_column)[1])
        asked[f"The value {request.value_name}"] = value
    items = "rfair_items" if _reads_items(ranking, asked) else None
    labels = [group.expression for group in groups]
    keys = "item_id", None, items, ranking.layout.items_key
    return f"FROM {call('_rfair_total_rows', 'rfair_totals', *keys, None, labels, value)}"


def labelled(request: Request) -> str:
    """A query for the totals with a column for each group, as `rfair_ranked` has."""
    ranking, groups = request.ranking, request.groups
    labels = "".join(f"{group.expression} AS {identifier(group.name)}, " for group in groups)
    select = f"SELECT {labels}reviews.* FROM rfair_totals AS reviews"
    if "reviewers" in ranking.sides(groups, {}):
        select += " POSITIONAL JOIN (SELECT t AS reviewers FROM rfair_totals AS t)"
    if _reads_items(ranking, {group.name: group.expression for group in groups}):
        select += f" LEFT JOIN {ranking.keyed('items')} AS items ON _rfair_key = reviews.item_id"
    return select


def rating(engine: Engine, dataset: Dataset) -> str | None:
    """The column of stars, if the totals count every value that the pages show."""
    if not dataset.totals:
        return None
    own = engine.columns("FROM rfair_reviews")
    for name, type_ in kinds(engine).items():
        column = identifier(name)
        is_number = "VARCHAR" not in (type_, own.get(name, "VARCHAR"))
        unknown = f"SELECT {column} FROM rfair_reviews WHERE {column} IS NOT NULL"
        unknown += f" EXCEPT SELECT {column} FROM rfair_totals"
        if _RATING.search(name) and is_number and not engine.rows(unknown):
            return f"reviews.{column} AS {column}"
    return None


def _reads_items(ranking: Ranking, asked: Mapping[str, str]) -> bool:
    """Refuses what reads a column that neither the totals nor the items have."""
    known, found = list(kinds(ranking.engine)), False
    for option, sql in asked.items():
        for role, mention in ranking.uses(Expression(sql, option)):
            name = mention.within(role)[0]
            found = found or role == "items"
            if role != "items" and name not in map(str.lower, known):
                raise RFairError(
                    f"{option} reads {name}, and the totals count reviews only by "
                    f"{words.listed(known) or 'item'}, so they cannot answer it. Use what they "
                    "count by, or load the pages without totals."
                )
    return found
