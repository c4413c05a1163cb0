"""Refuses SQL whose value would depend on which lists a task happens to hold."""

from collections.abc import Mapping

from rfair_sql._base.errors import RFairError
from rfair_sql._expressions.expression import Expression
from rfair_sql._expressions.parser import Node


def require_local(options: Mapping[str, str | None], *, item_id: str | None = None) -> None:
    """With `item_id`, a window that is partitioned by that column is allowed."""
    item = Expression(item_id or "NULL")
    for option, text in options.items():
        for node in Expression(text or "NULL", option).nodes:
            if node["class"] == "STAR":
                raise RFairError(f"On Spark, {option} cannot use * or COLUMNS. Name the columns.")
            if node["class"] == "SUBQUERY" or (
                node["class"] == "WINDOW" and not any(_is(key, item) for key in node["partitions"])
            ):
                raise RFairError(
                    f"{option} looks beyond one list, with a {node['class'].lower()}: {text}\n"
                    "A Spark task holds only some of the lists. Compute it as a column first."
                )


def _is(key: Node, item: Expression) -> bool:
    *table, name = (part.lower() for part in key.get("column_names", [""]))
    return table in ([], ["reviews"]) and item.is_column(name)
