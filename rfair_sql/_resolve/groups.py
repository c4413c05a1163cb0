"""What the argument `group_by` stands for."""

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog.catalog import Catalog, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._expressions.expression import split_alias
from rfair_sql._options.measuring import GroupBy

NO_GROUPING = Group("no grouping", "'all'")


def groups_of(ranking: Ranking, catalog: Catalog, group_by: GroupBy | None) -> list[Group]:
    """None means every added group."""
    if group_by is None:
        return catalog.groups
    groups: dict[str, Group] = {}
    for text in [group_by] if isinstance(group_by, str) else group_by:
        name, expression = split_alias(text, ranking.every_column)
        group = catalog.group(text) or Group(name, ranking.typed(expression))
        if groups.setdefault(group.name, group) != group:
            raise RFairError(f"Two groupings are named {group.name}. Rename one with AS.")
    return list(groups.values())
