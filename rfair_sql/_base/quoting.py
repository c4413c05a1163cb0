"""Turns names and values into SQL that keeps them as text."""

import re
from collections.abc import Mapping
from numbers import Integral, Real

from rfair_sql._base.words import harmless

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|--.*|/\*(?s:.*?)\*/|[^'"/-]+""")


class Struct(dict[str, object]):
    """A mapping that becomes a STRUCT, where any other becomes a MAP."""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case Integral():
            return str(value)
        case Real():
            # A bare 0.1 would be a DECIMAL, and a bare inf a column.
            return f"'{float(value)!r}'::DOUBLE"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
        case Mapping():
            entries = ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items())
            return f"{{{entries}}}" if isinstance(value, Struct) else f"MAP {{{entries}}}"
        case _:
            return "'" + str(value).replace("'", "''") + "'"


def printable(sql: str) -> str:
    """The same SQL, without a character that would act on a terminal.

    A column's name has no other spelling, so there the SQL shows the character and does not run.
    """

    def spelt(token: re.Match[str]) -> str:
        if not token[0].startswith("'"):
            return harmless(token[0].replace("\r\n", "\n"), keep="\t\n")
        text = "".join(
            each if each.isprintable() or each == "\n" else f"' || chr({ord(each)}) || '"
            for each in token[0]
        )
        return text if text == token[0] else f"({text})"

    return _TOKEN.sub(spelt, sql)


def call(macro: str, /, *arguments: object, **options: object) -> str:
    """A macro call with literal arguments. Options that are None keep the macro's default."""
    named = [f"{name} := {literal(value)}" for name, value in options.items() if value is not None]
    return f"{macro}({', '.join([*map(literal, arguments), *named])})"
