"""The one reader of the SQL that users give as options. DuckDB's parser does the reading."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal

Node = dict[str, Any]

ROLES = ("reviews", "reviewers", "items")

_TEXT_FUNCTION = re.compile(
    r"(try_)?strptime|len(gth)?|lower|upper|[lr]?trim|replace|regexp_\w+|substr(ing)?|left|right"
    r"|split_part|string_split|contains|(starts|ends)_with|md5\w*|hash|concat\w*|\|\||!?~~\*?"
)
_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_DIRECTION_WORDS = (["first", "last"], ["nulls"]), (["asc", "desc"],)


@dataclass(frozen=True)
class Mention:
    parts: tuple[str, ...]
    """As typed: ('Stars',), or ('reviews', 'stars')."""
    as_text: bool
    """Whether the expression casts the column, or treats it as the text that it may be."""

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(part.lower() for part in self.parts)

    def within(self, role: str) -> tuple[str, ...]:
        """The path from a column of this table down."""
        return self.path[self.path[0] == role and len(self.path) > 1 :]


@dataclass(frozen=True)
class Expression:
    """An expression or ORDER BY text, and the name that messages call it by."""

    sql: str
    name: str = "An option"

    @property
    def mentions(self) -> list[Mention]:
        return list(_mentions(self._trees(), as_text=False))

    @property
    def nodes(self) -> list[Node]:
        return list(_nodes(self._trees()))

    @property
    def is_valid(self) -> bool:
        return all("class" in _tree(term) for term in _terms(self.sql))

    @property
    def column(self) -> tuple[str, ...] | None:
        """Its path, if it is nothing but a column."""
        first, *others = map(_tree, _terms(self.sql))
        return self.mentions[0].path if first.get("class") == "COLUMN_REF" and not others else None

    def is_column(self, name: str) -> bool:
        """Whether it is just this column of the reviews."""
        return self.column in [(name.lower(),), ("reviews", name.lower())]

    def reads(self, column: str, role: str) -> bool:
        """Whether it may use a column of the reviews, the items or the reviewers."""
        named = [each.within(role)[0] for each in self.mentions] if self.is_valid else []
        return column.lower() in [*named, *(_split(term)[0].lower() for term in _terms(self.sql))]

    def replacing(self, columns: Mapping[tuple[str, ...], str]) -> str:
        """The SQL, with an expression in the place of each of these paths."""

        def replaced(node: Node) -> Node:
            sql = columns.get(tuple(part.lower() for part in node.get("column_names", ())))
            return _tree(sql) if sql else node

        terms = []
        for term, tree in zip(_terms(self.sql), self._trees(), strict=True):
            select = _parse("SELECT 1")
            node = select["statements"][0]["node"] | {"select_list": [tree]}
            text = json.dumps(select | {"statements": [select["statements"][0] | {"node": node}]})
            sql = _ask("json_deserialize_sql", json.dumps(json.loads(text, object_hook=replaced)))
            terms.append(sql.removeprefix("SELECT ") + _split(term)[1])
        return ", ".join(terms) if columns else self.sql

    def _trees(self) -> list[Node]:
        trees = [_tree(term) for term in _terms(self.sql)]
        if failed := [tree["error_message"] for tree in trees if "class" not in tree]:
            raise RFairError(
                f"{self.name} is neither a column nor valid SQL: {self.sql}\n{failed[0]}"
            )
        return trees


def as_expression(text: object, columns: Collection[str]) -> str:
    """A column's name, as typed, becomes an identifier. Anything else is SQL already."""
    text = str(text).strip()
    table, _, rest = text.partition(".")
    known = {column.lower() for column in columns}
    if text.lower() in known and not text.isdigit():
        return identifier(text)
    if table.lower() in ROLES and rest.lower() in known:
        return f"{table}.{identifier(rest)}"
    return text


def as_order(text: str, columns: Collection[str]) -> str:
    """The same for ORDER BY text, as a whole or term by term."""

    def as_term(term: str) -> str:
        for key, direction in (term.strip(), ""), _split(term):
            if (quoted := as_expression(key, columns)) != key:
                return quoted + direction
        return term

    whole = as_term(text)
    return whole if whole != text else ",".join(map(as_term, _terms(text)))


def split_alias(text: str) -> tuple[str, str]:
    """The name and expression of `expression AS name`. Without AS, the text is both."""
    # What comes before AS may be a heading, and no SQL, so only what follows is parsed.
    for keyword in reversed(list(re.finditer(r"(?i)(?<=\S)\s+AS\s+", text))):
        name = text[keyword.end() :].strip()
        name = identifier(name) if _is_words(name) and " " not in name else name
        parsed = _parse(f"SELECT 1 AS {name}")
        if not parsed["error"] and len(duckdb.tokenize(name)) == 1:
            (column,) = parsed["statements"][0]["node"]["select_list"]
            return column["alias"], text[: keyword.start()]
    return text, text


def _terms(text: str) -> list[str]:
    """The parts between the commas that no bracket, quote or comment holds."""
    raw, depth, commas = text.encode(), 0, []
    for start, kind in duckdb.tokenize(text):
        mark = raw[start : start + 1] if kind == duckdb.token_type.operator else b" "
        depth += (mark in b"([{") - (mark in b")]}")
        commas += [start] if mark == b"," and not depth else []
    return [raw[start + 1 : end].decode() for start, end in pairwise([-1, *commas, len(raw)])]


def _split(term: str) -> tuple[str, str]:
    """The key of a term, which may be a heading and no SQL, and its direction."""
    key = term.strip()
    for words in _DIRECTION_WORDS:
        head, *tail = key.rsplit(None, len(words)) or [""]
        if len(tail) == len(words) and all(
            w.lower() in c for w, c in zip(tail[::-1], words, strict=True)
        ):
            key = head
    return key, term.strip()[len(key) :]


def _is_words(text: str) -> bool:
    return text.replace("_", "a").replace(" ", "").isalnum()


def _tree(term: str) -> Node:
    """The parsed key of a term, or the parser's error. Plain words are a column's name."""
    parsed = _parse(f"SELECT 1 ORDER BY {term}\n")
    if parsed["error"]:
        key = _split(term)[0]
        return _tree(identifier(key)) if _is_words(key) else parsed
    order = parsed["statements"][0]["node"]["modifiers"][0]
    tree: Node = order["orders"][0]["expression"]
    return tree


def _nodes(tree: Any) -> Iterator[Node]:
    if isinstance(tree, dict) and "class" in tree:
        yield tree
    for child in (
        tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    ):
        yield from _nodes(child)


def _mentions(node: Any, *, as_text: bool) -> Iterator[Mention]:
    if isinstance(node, list):
        for child in node:
            yield from _mentions(child, as_text=as_text)
    elif isinstance(node, dict):
        if node.get("class") == "COLUMN_REF":
            yield Mention(tuple(node["column_names"]), as_text)
            return
        if node.get("class") == "FUNCTION" and node.get("schema") not in (None, "", "main"):
            # In name.lower(), the parser takes the column for a schema.
            yield Mention(tuple(filter(None, [node.get("catalog"), node["schema"]])), as_text=True)
        if "class" in node:
            as_text = _takes_text(node)
        yield from _mentions(list(node.values()), as_text=as_text)


def _takes_text(node: Node) -> bool:
    if node["type"] in _EQUALITIES:
        return any(name in json.dumps(node) for name in ('"VARCHAR"', '"STRING"'))
    function = node.get("function_name", "")
    return node["class"] in ("CAST", "COLLATE") or bool(_TEXT_FUNCTION.fullmatch(function))


@lru_cache(maxsize=4096)
def _parse(select: str) -> Node:
    parsed: Node = json.loads(_ask("json_serialize_sql", select))
    return parsed


def _ask(function: str, text: str) -> str:
    with _parser(os.getpid()).cursor() as cursor:
        return str(cursor.execute(f"SELECT {function}({literal(text)})").fetchall()[0][0])


@cache
def _parser(process: int) -> duckdb.DuckDBPyConnection:
    """A database of its own, so that reading an option never touches the user's."""
    return duckdb.connect(config={"threads": 1})
