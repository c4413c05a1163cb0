"""Finds a file's column names in an option's text, where they may be no SQL at all."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache

from rfair_sql._base.quoting import identifier

Span = tuple[int, int, str]
"""Where a name starts and ends in the text, and the column that it names."""

_SKIPPED = r"""'[^']*'|"[^"]*"|--[^\n]*|\d+\.\d+|\w+"""


def names_in(text: str, columns: Collection[str]) -> list[Span]:
    """The longest that fits at each place, outside quotes. A name may itself hold a quote."""
    pattern, names = _pattern(tuple(columns))
    return [
        (*found.span(), names[_folded(found[1])])
        for found in pattern.finditer(text)
        if found[1] and _folded(found[1]) in names
    ]


def with_quotes(text: str, spans: Sequence[Span]) -> str:
    for start, end, column in sorted(spans, reverse=True):
        text = text[:start] + identifier(column) + text[end:]
    return text


@lru_cache(maxsize=32)
def _pattern(columns: tuple[str, ...]) -> tuple[re.Pattern[str], dict[str, str]]:
    spellings = {unicodedata.normalize(form, each) for each in columns for form in ("NFC", "NFD")}
    choices = [
        r"\s+".join(map(re.escape, each.split())) + r"(?!\w|\.\d)" * bool(re.search(r"\w$", each))
        for each in sorted(spellings, key=len, reverse=True)
        if each.strip()
    ]
    pattern = re.compile(f"({'|'.join(choices) or '(?!)'})|{_SKIPPED}", re.IGNORECASE)
    return pattern, {_folded(each): each for each in columns}


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).lower().split())
