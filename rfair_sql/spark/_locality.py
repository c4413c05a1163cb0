"""Refuses SQL whose value would depend on which lists a task happens to hold."""

import json
from collections.abc import Mapping
from typing import Any

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._quoting import identifier


def require_local(
    engine: Engine, options: Mapping[str, str | None], *, item_id: str | None = None
) -> None:
    """With `item_id`, a window that is partitioned by that column is allowed."""
    for option, text in options.items():
        for node in _nodes(engine, text) if text else []:
            if node.get("class") == "STAR":
                raise RFairError(f"On Spark, {option} cannot use * or COLUMNS. Name the columns.")
            if node.get("class") == "SUBQUERY" or (
                node.get("class") == "WINDOW"
                and not any(_is_column(key, item_id) for key in node["partitions"])
            ):
                raise RFairError(
                    f"{option} looks beyond one list, with a {node['class'].lower()}: {text}\n"
                    "A Spark task holds only some of the lists. Compute it as a column first."
                )


def _nodes(engine: Engine, text: str) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        nodes.append(node)
        return node

    select = f"SELECT 1 ORDER BY {text}\n"
    json.loads(engine.value("SELECT json_serialize_sql(?::VARCHAR)", [select]), object_hook=note)
    return nodes


def _is_column(node: dict[str, Any], wanted: str | None) -> bool:
    *table, name = (part.lower() for part in node.get("column_names", [""]))
    return table in ([], ["reviews"]) and identifier(name) == (wanted or "").lower()
