"""Reads the SQL that users give as options: which columns it names, and how it uses them."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError, suggest
from rfair_sql._quoting import identifier

_TERM = re.compile(r"(?is)\s*(.*?)((?:\s+(?:asc|desc))?(?:\s+nulls\s+(?:first|last))?)\s*")
_ALIAS = re.compile(r'(?is)(.*\S)\s+AS\s+(?:(\w+)|"([^"]+)")\s*')
_TEXT_FUNCTION = re.compile(
    r"(try_)?strptime|len(gth)?|lower|upper|[lr]?trim|replace|regexp_\w+|substr(ing)?|left|right"
    r"|split_part|string_split|contains|(starts|ends)_with|md5\w*|hash|concat\w*|\|\||!?~~\*?"
)
_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_MISSING = re.compile(
    r'(?:Referenced column|does not have a column named|Could not find key) "+(.+?)"+(?: |$)', re.M
)


@dataclass(frozen=True)
class Mention:
    path: tuple[str, ...]
    """In lower case: ('stars',), or ('reviews', 'stars')."""
    as_text: bool
    """Whether the expression casts the column, or treats it as the text that it may be."""


def as_expression(text: object, columns: Collection[str]) -> str:
    """A column's name, as typed, becomes an identifier. Anything else is SQL already."""
    text = str(text).strip()
    table, _, rest = text.partition(".")
    known = {column.lower() for column in columns}
    if text.lower() in known and not text.isdigit():
        return identifier(text)
    if table.lower() in ("reviews", "reviewers", "items") and rest.lower() in known:
        return f"{table}.{identifier(rest)}"
    return text


def as_order(text: str, columns: Collection[str]) -> str:
    """The same for ORDER BY text. Commas split it only when every part is a plain name or SQL."""
    whole = _as_term(text, columns)
    parts = text.split(",")
    if whole == text and all(_is_balanced(part) for part in parts):
        return ",".join(_as_term(part, columns) for part in parts)
    return whole


def _as_term(text: str, columns: Collection[str]) -> str:
    if (whole := as_expression(text, columns)) != text.strip():
        return whole
    key, direction = _TERM.fullmatch(text).groups()  # type: ignore[union-attr]
    quoted = as_expression(key, columns)
    return text if quoted == key else quoted + direction


def _is_balanced(text: str) -> bool:
    quotes_pair_up = text.count("'") % 2 == 0 and text.count('"') % 2 == 0
    return (
        quotes_pair_up and text.count("(") == text.count(")") and text.count("[") == text.count("]")
    )


def split_alias(text: str) -> tuple[str, str]:
    """The name and expression of `expression AS name`. Without AS, the text is both."""
    match = _ALIAS.fullmatch(text)
    return (match[2] or match[3], match[1]) if match else (text, text)


def mentions(engine: Engine, text: str, *, option: str) -> list[Mention]:
    """The columns in an expression or in ORDER BY text."""
    tree = json.loads(
        engine.value("SELECT json_serialize_sql(?::VARCHAR)", [f"FROM t ORDER BY {text}\n"])
    )
    if tree["error"] and re.fullmatch(r"[\w ]+", text):
        return [Mention((_TERM.fullmatch(text)[1].lower(),), as_text=False)]  # type: ignore[index]
    if tree["error"]:
        raise RFairError(
            f"{option} is neither a column nor valid SQL: {text}\n{tree['error_message']}"
        )
    return list(_walk(tree["statements"], as_text=False))


def _walk(node: Any, *, as_text: bool) -> Iterator[Mention]:
    if isinstance(node, list):
        for child in node:
            yield from _walk(child, as_text=as_text)
    elif isinstance(node, dict):
        if node.get("class") == "COLUMN_REF":
            yield Mention(tuple(part.lower() for part in node["column_names"]), as_text)
            return
        if "class" in node:
            as_text = (
                node["class"] in ("CAST", "COLLATE")
                or bool(_TEXT_FUNCTION.fullmatch(node.get("function_name", "")))
                or (
                    node["type"] in _EQUALITIES
                    and re.search('"VARCHAR"|"STRING"', json.dumps(node)) is not None
                )
            )
        yield from _walk(list(node.values()), as_text=as_text)


@contextmanager
def blaming(options: Mapping[str, str | None], columns: Collection[str]) -> Iterator[None]:
    """Says which option an error in binding belongs to, and offers the nearest column."""
    try:
        yield
    except RFairError as error:
        given = {option: text for option, text in options.items() if text is not None}
        if missing := _MISSING.search(str(error)):
            name = missing[1]
            option = next((o for o, text in given.items() if name.lower() in text.lower()), None)
            raise RFairError(
                f"{option or 'An option'} names the column '{name}', which is not there. "
                + suggest(name, columns)
            ) from error
        listed = "; ".join(f"{option}: {text}" for option, text in given.items())
        raise RFairError(f"{str(error).splitlines()[0]}\nIn {listed}") from error
