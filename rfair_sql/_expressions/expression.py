"""The one reader of the SQL that users give as options. DuckDB's parser does the reading."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice, pairwise

import duckdb

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import warn
from rfair_sql._base.quoting import identifier
from rfair_sql._expressions.ambiguity import require_one_meaning
from rfair_sql._expressions.column_names import Span, names_in, with_quotes
from rfair_sql._expressions.mentions import Mention
from rfair_sql._expressions.parser import Node, nodes, parse, sql_of, walk

ROLES = ("reviews", "reviewers", "items")

_DIRECTION_WORDS = (["first", "last"], ["nulls"]), (["asc", "desc"],)
_AS_TEXT: Node = {"class": "FUNCTION", "function_name": "lower"}
_MOST_TRIALS = 256


@dataclass(frozen=True)
class Expression:
    """An expression or ORDER BY text, and the name that messages call it by."""

    sql: str
    name: str = "An option"

    @property
    def mentions(self) -> list[Mention]:
        return list(_mentions(self.trees))

    @property
    def nodes(self) -> list[Node]:
        return list(nodes(self.trees))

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

    def replacing(self, columns: Mapping[tuple[str, ...], str | None]) -> str:
        """The SQL, with an expression in the place of each path that has one."""
        if not any(columns.values()):
            return self.sql

        def replaced(node: Node) -> Node:
            sql = columns.get(tuple(part.lower() for part in node.get("column_names", ())))
            return _tree(sql) if sql else node

        terms = []
        for term, tree in zip(_terms(self.sql), self.trees, strict=True):
            terms.append(
                sql_of(json.loads(json.dumps(tree), object_hook=replaced)) + _split(term)[1]
            )
        return ", ".join(terms)

    @property
    def trees(self) -> list[Node]:
        trees = [_tree(term) for term in _terms(self.sql)]
        if failed := [tree["error_message"] for tree in trees if "class" not in tree]:
            raise RFairError(
                f"{self.name} is neither a column nor valid SQL: {self.sql}\n{failed[0]}"
            )
        return trees


def as_expression(text: object, columns: Collection[str]) -> str:
    """Each column's name, as typed, becomes an identifier. Valid SQL keeps its meaning.

    It is for what a user types. What is stored has been through it, and may not pass again.
    """
    text = str(text).strip()
    require_one_meaning(text, columns, is_order=False)
    table, _, rest = text.partition(".")
    known = {column.lower() for column in columns}
    # A constant 1 makes one list, or gives every review the same utility.
    if text.lower() in known and text != "1":
        return identifier(text)
    if table.lower() in ROLES and rest.lower() in known:
        return f"{table}.{identifier(rest)}"
    has_commas = any("," in name for _, _, name in names_in(text, columns))
    if len(terms := _terms(text)) > 1 and not has_commas:
        return ", ".join(as_expression(term, columns) for term in terms)
    return _with_quoted_names(text, columns)


def as_order(text: str, columns: Collection[str]) -> str:
    """The same for ORDER BY text, as a whole or term by term."""
    require_one_meaning(text, columns, is_order=True)
    known = {column.lower() for column in columns}
    for key, direction in (text.strip(), ""), _split(text):
        if key.lower() in known:
            return identifier(key) + direction

    def as_term(term: str) -> str:
        key, direction = (term.strip(), "") if term.strip().lower() in known else _split(term)
        quoted = as_expression(key, columns)
        return term if quoted == key else quoted + direction

    # The commas and quotes of a column name split no terms.
    marked = [span for span in names_in(text, columns) if re.search(r"""[,'"]""", span[2])]
    if marked and _unknown(text, known):
        text = with_quotes(text, marked)
    return ",".join(map(as_term, _terms(text)))


def with_nulls_placed(order_by: str) -> str:
    """The same order, in which each key that does not say where its NULLs stand has them last."""
    terms = _terms(order_by)
    return ",".join(
        term
        if re.search(r"(?i)\snulls\s+(first|last)\b", term)
        else term.rstrip() + ("\n" if "--" in term else " ") + "NULLS LAST"
        for term in terms
    )


def split_alias(text: str, columns: Collection[str] = ()) -> tuple[str, str]:
    """The name and expression of `expression AS name`. Without AS, the text is both."""
    spans = names_in(text, columns)
    # What comes before AS may be a column name, and no SQL, so only what follows is parsed.
    for keyword in reversed(list(re.finditer(r"(?i)(?<=\S)\s+AS\s+", text))):
        if any(start < keyword.end() < end for start, end, _ in spans):
            continue
        name = text[keyword.end() :].strip()
        name = identifier(name) if _is_words(name) and " " not in name else name
        parsed = parse(f"SELECT 1 AS {name}")
        if not parsed["error"] and len(duckdb.tokenize(name)) == 1:
            (column,) = parsed["statements"][0]["node"]["select_list"]
            return column["alias"], text[: keyword.start()]
    return text, text


def _with_quoted_names(text: str, columns: Collection[str]) -> str:
    known = {column.lower() for column in columns}
    spans = [span for span in names_in(text, columns) if not _is_plain(span[2])]
    if not spans:
        return text
    numbers = [span for span in spans if re.fullmatch(r"\d+(\.\d+)?", span[2])]
    keywords = [span for span in spans if span[2].isidentifier()]
    others = [span for span in spans if span not in numbers + keywords]
    # In CASE WHEN end > 1 THEN 1 END, only one of the two is the column.
    subsets = (each for size in range(len(keywords) + 1) for each in combinations(keywords, size))
    choices: list[list[Span]] = [[], *([*others, *each] for each in islice(subsets, _MOST_TRIALS))]
    quoted = min(choices, key=lambda choice: _unknown(with_quotes(text, choice), known))
    # An expression with no column would be pointless, so its 2024 or count(*) must be a column.
    candidate = Expression(with_quotes(text, quoted))
    if candidate.is_valid and not candidate.mentions:
        quoted = [*others, *(span for span in numbers if len(span[2]) > 2)]
    for _, _, number in set(numbers) - set(quoted):
        if text != "1" and identifier(number) not in text:
            warn(f"In {text}, {number} is a number. For the column, write {identifier(number)}.")
    return with_quotes(text, quoted)


def _unknown(text: str, known: Collection[str]) -> float:
    """How many of its columns are not there. Infinite if it is no SQL."""
    if not (expression := Expression(text)).is_valid:
        return float("inf")
    return sum(
        not any(each.within(role)[0] in known for role in ROLES) for each in expression.mentions
    )


def _is_plain(name: str) -> bool:
    """Whether SQL takes the name for a column as it is."""
    return name.isidentifier() and "class" in _tree(f"abs({name})")


def _terms(text: str) -> list[str]:
    """The parts between the commas that no bracket, quote or comment holds."""
    raw, depth, commas = text.encode(), 0, []
    for start, kind in duckdb.tokenize(text):
        mark = raw[start : start + 1] if kind == duckdb.token_type.operator else b" "
        depth += (mark in b"([{") - (mark in b")]}")
        commas += [start] if mark == b"," and not depth else []
    return [raw[start + 1 : end].decode() for start, end in pairwise([-1, *commas, len(raw)])]


def _split(term: str) -> tuple[str, str]:
    """The key of a term, which may be a column name and no SQL, and its direction."""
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
    parsed = parse(f"SELECT 1 ORDER BY {term}\n")
    if parsed["error"]:
        key = _split(term)[0]
        return _tree(identifier(key)) if _is_words(key) else parsed
    order = parsed["statements"][0]["node"]["modifiers"][0]
    tree: Node = order["orders"][0]["expression"]
    return tree


def _mentions(trees: list[Node]) -> Iterator[Mention]:
    for node, taker in walk(trees):
        if node["class"] == "COLUMN_REF":
            yield Mention(tuple(node["column_names"]), taker)
        elif node["class"] == "FUNCTION" and node.get("schema") not in (None, "", "main"):
            # In name.lower(), the parser takes the column for a schema.
            yield Mention(tuple(filter(None, [node.get("catalog"), node["schema"]])), _AS_TEXT)
