"""Reads a column of times of day."""

import re

from rfair_sql._base.quoting import literal
from rfair_sql._io.cleaning.column import Column, Verdict, matches

_CLOCK = re.compile(r"(?i)\d\d?(:\d\d(:\d\d(\.\d+)?)?|(?=\s?[ap]\.?m))\s?([ap]\.?m\.?)?")
_FORMATS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%n", "%I%p", "%I:%M%p", "%I:%M:%S%p"]


def judge_clocks(column: Column, *, must_convert: bool) -> Verdict | None:
    if not column.is_often(_CLOCK):
        return None
    with column.values() as values:
        sorts_as_text = matches("value", r"\d\d:\d\d(:\d\d)?")
        if not must_convert and not values.any(f"NOT {sorts_as_text}"):
            return Verdict()
        if values.any(misfit := f"{_parsed('value')} IS NULL"):
            return values.unparsed(misfit, "times of day", "Correct them")
    return Verdict(_parsed(column.trimmed))


def _parsed(text: str) -> str:
    compact = f"regexp_replace(lower({text}), '[ \u202f]*([ap])\\.?m\\.?$', '\\1m')"
    return f"try_strptime({compact}, {literal(_FORMATS)})::TIMESTAMP::TIME"
