"""Takes from a policy what the caller left out: its groups, slices, order, depth and attention."""

from collections.abc import Mapping
from typing import Any

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import warn
from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._expressions.expression import Expression
from rfair_sql._options.measuring import ATTENTION, GroupBy
from rfair_sql._resolve.settings import Settings

Recorded = Mapping[str, Mapping[str, str]]


def require_plain(recorded: Recorded) -> None:
    """A policy travels, so its SQL may read the reviews' own rows and nothing else."""
    for texts in recorded.values():
        for name in texts.keys() - {"group_by", "query", "fitted_on"}:
            expression = Expression(texts[name])
            if expression.is_valid and any(n["class"] == "SUBQUERY" for n in expression.nodes):
                raise RFairError(
                    f"The policy's {name} holds a subquery, which a file may not bring. Empty "
                    "that column, and pass the option yourself."
                )


def completed(
    ranking: Ranking, recorded: Recorded, group_by: GroupBy | None, settings: Settings
) -> tuple[GroupBy | None, Settings]:
    """What reads a column that these reviews lack is passed over, as their own may restate it."""
    require_plain(recorded)
    shared = next(iter(recorded.values()), {})

    def usable(sql: str | None) -> str | None:
        expression = Expression(sql or "NULL")
        if not sql or not expression.is_valid:
            return None
        ranking.read_named(sql)
        found = [
            mention.within(role)[0] in map(str.lower, ranking.columns.get(role, ()))
            for role, mention in ranking.uses(expression)
        ]
        return sql if all(found) and len(found) == len(expression.mentions) else None

    if group_by is None and recorded:
        group_by = [
            f"{sql} AS {identifier(name)}" if (sql := usable(texts.get("expression"))) else name
            for name, texts in recorded.items()
        ]
    depth, attention = shared.get("top_k", ""), shared.get("attention", ATTENTION)
    theirs: dict[str, Any] = {
        "slice_by": shared.get("slice_by"),
        "top_k": int(depth) if depth.isdecimal() else "all" if depth == "all" else None,
        "attention": None if attention == ATTENTION else attention,
        "ties": shared.get("ties"),
    }
    given: Mapping[str, Any] = settings
    taken: Any = {name: given[name] or each for name, each in theirs.items()}
    layout, order = ranking.layout, shared.get("order_by", "position")
    changes = {} if layout.utility else {"utility": usable(shared.get("utility"))}
    if not (layout.order_by or layout.position_column):
        changes["position_column"] = usable(shared.get("position_column"))
        changes["order_by"] = None if order == "position" else usable(order)
    elif layout.order_by and order not in ("position", layout.order_by):
        warn(f"The policy was fitted to the order {order}, and is applied to {layout.order_by}.")
    taken["layout"] = {name: ranking.parsed(sql, name) for name, sql in changes.items() if sql}
    return group_by, settings | taken
