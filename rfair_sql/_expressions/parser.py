"""DuckDB's own parser, as trees of JSON."""

import json
import os
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import duckdb

from rfair_sql._base.quoting import literal

Node = dict[str, Any]


@lru_cache(maxsize=4096)
def parse(select: str) -> Node:
    parsed: Node = json.loads(ask("SELECT json_serialize_sql(?)", select))
    return parsed


def sql_of(tree: Node) -> str:
    select = parse("SELECT 1")
    node = select["statements"][0]["node"] | {"select_list": [tree]}
    text = json.dumps(select | {"statements": [select["statements"][0] | {"node": node}]})
    return str(ask("SELECT json_deserialize_sql(?)", text)).removeprefix("SELECT ")


def nodes(tree: Any) -> Iterator[Node]:
    return (node for node, _ in walk(tree))


def walk(tree: Any) -> Iterator[tuple[Node, Node]]:
    """Each expression in the order written, with the one that takes it, which may be empty."""
    pending: list[tuple[Any, Node]] = [(tree, {})]
    while pending:
        branch, taker = pending.pop()
        if isinstance(branch, dict):
            if "class" in branch:
                yield branch, taker
                taker = branch
            branch = list(branch.values())
        if isinstance(branch, list):
            pending += [(child, taker) for child in reversed(branch)]


def ask(select: str, text: str) -> Any:
    """The one value of a query, with the text in place of its last `?`."""
    before, _, after = select.rpartition("?")
    return value_of(before + literal(text) + after)


def value_of(sql: str) -> Any:
    with _database(os.getpid()).cursor() as cursor:
        return cursor.execute(sql).fetchall()[0][0]


@cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    """A database of its own, so that reading an option never touches the user's."""
    return duckdb.connect(config={"threads": 1})
