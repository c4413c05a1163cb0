"""What the argument `attributes` stands for."""

import re
from collections.abc import Iterator

from rfair_sql._base import words
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.catalog import Catalog, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._expressions.expression import Expression
from rfair_sql._options.measuring import GroupBy
from rfair_sql._resolve.groups import groups_of

# Keys, and what restates the order, describe no kind of review.
KEY_OR_PLACE = re.compile(
    r"(?i:(.*[_ ])?(id|key|index|position|rank|page|row|tie_first|tie_last)|_?rfair_.*)"
    r"|.*[a-z]I[Dd]"
)
_FREE_TEXT = re.compile(
    r"(?i).*(text|title|body|comment|summary|url|e-?mail)|((file|user|author|reviewer)[_ ]?)?name"
)
_NESTED = re.compile(r"\[|STRUCT|MAP|JSON|BLOB")
_FEW_VALUES, _LONGEST_LABEL = 20, 60


def attributes_of(ranking: Ranking, catalog: Catalog, given: GroupBy | None) -> dict[str, str]:
    """The SQL of each, by name. None means the added groups and every column with few values."""
    chosen = _usual(ranking, catalog) if given is None else groups_of(ranking, catalog, given)
    if not chosen:
        raise RFairError(
            "There is no attribute to search. Name some, as in --attribute tier --attribute city. "
            f"Without them, only added groups and columns of 2 to {_FEW_VALUES} values are taken."
        )
    ranking.sides(chosen, {})  # A condition must serve as a group, so no name may be ambiguous.
    for each in chosen:
        each.require_labels("A search counts every review.")
    return {
        each.name + words.INFERRED * bool(each.method): ranking.label_sql(each)
        if each in catalog.groups
        else ranking.parsed(each.expression, f"The attribute {each.name}")
        for each in chosen
    }


def _usual(ranking: Ranking, catalog: Catalog) -> list[Group]:
    layout = ranking.layout
    barred = [sql for role in ranking.columns for sql in layout.keys(role).values()]
    barred += filter(None, [layout.order_by, layout.position_column, layout.exposure])
    barred += filter(None, [catalog.dataset.name_column, catalog.dataset.text_column])
    taken = {
        (role, mention.within(role)[0])
        for sql in barred
        for role, mention in ranking.uses(Expression(sql))
    }

    def is_free(group: Group) -> bool:
        uses = [] if group.method else ranking.uses(Expression(group.expression))
        return taken.isdisjoint((role, mention.within(role)[0]) for role, mention in uses)

    added = [group for group in catalog.groups if is_free(group) and not group.labelled_top_k]
    known = {group.name.lower() for group in added}
    plain = [Expression(group.expression).column for group in added if not group.method]
    known |= {path[-1] for path in plain if path}
    columns = [each for role in ranking.columns for each in with_few_values(ranking, role)]
    columns = [each for each in columns if each.name.lower() not in known]
    return added + list(filter(is_free, columns))


def with_few_values(ranking: Ranking, role: str) -> Iterator[Group]:
    """Such columns of one table, less ids and free text."""
    table, every = f"rfair_{role}", [name.lower() for name in ranking.every_column]
    for name, type_ in ranking.engine.columns(f"FROM {table}").items():
        is_text = type_ == "VARCHAR" and _FREE_TEXT.fullmatch(name)
        is_barred = is_text or KEY_OR_PLACE.fullmatch(name) or _NESTED.search(type_)
        if not is_barred and _has_few_values(ranking, table, identifier(name)):
            prefix = f"{role}." * (every.count(name.lower()) > 1)
            yield Group(prefix + name, prefix + identifier(name))


def _has_few_values(ranking: Ranking, table: str, column: str) -> bool:
    """The first rows rule most columns out. One whose values are all different is an id."""
    for rows in f"(FROM {table} LIMIT 10000)", table:
        values = f"SELECT {column} AS value, count(*) AS n FROM {rows} GROUP BY ALL"
        ((count, longest, most),) = ranking.engine.rows(
            f"SELECT count(*), max(length(value::VARCHAR)), max(n) FROM ({values})"
        )
        if count > _FEW_VALUES or (longest or 0) > _LONGEST_LABEL:
            return False
    return bool(count > 1 and most > 1)
