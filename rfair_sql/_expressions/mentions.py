"""What an expression does with a column, and so what the column must hold."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rfair_sql._expressions.parser import Node, ask, nodes, sql_of
from rfair_sql._io import Need

_TEXT_FUNCTION = re.compile(
    r"(try_)?strptime|len(gth)?|lower|upper|[lr]?trim|replace|regexp_\w+|substr(ing)?|left|right"
    r"|split_part|string_split|contains|(starts|ends)_with|md5\w*|hash|concat\w*|\|\||!?~~\*?"
    r"|nfc_normalize|strip_accents|json_\w+|->>?"
)
_NUMBER_FUNCTION = re.compile(
    r"[-+*/%^]+|rfair_(bin|distance_km)|date_?(part|trunc|diff|sub|add)|strftime"
)
_LIST_FUNCTION = re.compile(r"len(gth)?|(list|array)_(?!value)\w+")
_EQUALITIES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_ORDERINGS = re.compile(r"COMPARE_(LESS|GREATER|(NOT_)?BETWEEN)\w*|greatest|least")
_NUMBER_OR_DATE = re.compile(r"-?\d+(\.\d+)?|\d{4}-\d\d-\d\d.*")


@dataclass(frozen=True)
class Mention:
    parts: tuple[str, ...]
    """As typed: ('Stars',), or ('reviews', 'stars')."""
    taker: Node = field(default_factory=dict, compare=False)
    """The operator or function that takes the column, unless it stands alone."""

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(part.lower() for part in self.parts)

    def within(self, role: str) -> tuple[str, ...]:
        """The path from a column of this table down."""
        return self.path[self.path[0] == role and len(self.path) > 1 :]

    @property
    def as_text(self) -> bool:
        """Whether the expression casts the column, or treats it as the text that it may be."""
        if self._operation in _EQUALITIES:
            return bool(self._strings)
        if self._operation == "nullif":
            return not all(map(_NUMBER_OR_DATE.fullmatch, self._strings))
        is_cast = self.taker.get("class") in ("CAST", "COLLATE")
        return is_cast or bool(_TEXT_FUNCTION.fullmatch(self._operation))

    @property
    def is_mixed(self) -> bool:
        """Whether it must agree in type with other values."""
        mixers = ("OPERATOR_COALESCE", "CASE_EXPR", "ifnull", "if", "nullif", *_EQUALITIES)
        return self._operation in mixers or bool(_ORDERINGS.fullmatch(self._operation))

    @property
    def strict_cast(self) -> str | None:
        """The type that it is cast to, unless by try_cast."""
        if self.taker.get("class") != "CAST" or self.taker["try_cast"]:
            return None
        column = self.taker["child"] | {"column_names": ["x"]}
        return sql_of(self.taker | {"child": column}).removeprefix("CAST(x AS ")[:-1]

    @property
    def need(self) -> Need | None:
        """None if text will do, as it does for a label."""
        operation = self._operation
        if operation in ("ARRAY_EXTRACT", "ARRAY_SLICE") or _LIST_FUNCTION.fullmatch(operation):
            return "list"
        if self.as_text:
            return None
        if _ORDERINGS.fullmatch(operation) or operation in {
            *_EQUALITIES,
            "OPERATOR_COALESCE",
            "nullif",
        }:
            if self._has_number:
                return "number"
            is_ordered = _ORDERINGS.fullmatch(operation) and all(
                map(_NUMBER_OR_DATE.fullmatch, self._strings)
            )
            return "order" if is_ordered else None
        is_function = self.taker.get("class") == "FUNCTION"
        if is_function and (
            _NUMBER_FUNCTION.fullmatch(operation) or _takes_only_numbers(operation)
        ):
            return "number"
        return None

    @property
    def _operation(self) -> str:
        return str(self.taker.get("function_name", "").lower() or self.taker.get("type", ""))

    @property
    def _constants(self) -> list[tuple[str, Any]]:
        """Each one's type and value. DuckDB 2.0 and 1.4 spell them differently."""
        found = [node for node in nodes(self.taker) if node["class"] == "CONSTANT"]
        return [
            (node["literal"]["kind"], node["literal"]["text"])
            if "literal" in node
            else (node["value"]["type"]["id"], node["value"].get("value"))
            for node in found
        ]

    @property
    def _strings(self) -> list[str]:
        return [value for type_, value in self._constants if type_ in ("VARCHAR", "STRING")]

    @property
    def _has_number(self) -> bool:
        numbers = ("INTEGER", "BIGINT", "NUMERIC", "DECIMAL", "DOUBLE")
        is_simple = all(
            node["class"] in ("CONSTANT", "COLUMN_REF") for node in list(nodes(self.taker))[1:]
        )
        return is_simple and any(type_ in numbers for type_, _ in self._constants)


@cache
def _takes_only_numbers(function: str) -> bool:
    return bool(
        ask(
            "SELECT bool_and(function_type = 'scalar' AND NOT regexp_matches("
            "concat(parameter_types::VARCHAR, varargs), "
            "'VARCHAR|ANY|JSON|BLOB|MAP|STRUCT|\\b[A-Z]\\b')) "
            "FROM duckdb_functions() WHERE function_name = ?",
            function,
        )
    )
