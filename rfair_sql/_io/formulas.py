"""The apostrophe that keeps a spreadsheet from running a cell of CSV: put on, and taken off.

A text that already looks guarded gets one more, so no two texts are written alike.
The macros take it off in `_rfair_files_sql`.
"""

import re

from rfair_sql._base.quoting import literal

_FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
_GUARDED = rf"^'({_FORMULA})"
_NUMBER_OR_PLAIN_ID = r"[+\-]([\w\-]*|\d*\.\d*([eE][+\-]?\d+)?)"


def guarded(heading: str) -> str:
    return f"'{heading}" if re.match(_FORMULA, heading, re.ASCII) else heading


def unguarded(heading: str) -> str:
    return re.sub(_GUARDED, r"\1", heading, flags=re.ASCII)


def guarded_sql(text: str) -> str:
    return (
        f"CASE WHEN regexp_matches({text}, {literal(f'^{_FORMULA}')}) "
        f"AND NOT regexp_full_match({text}, {literal(_NUMBER_OR_PLAIN_ID)}) "
        f"THEN '''' || {text} ELSE {text} END"
    )


def unguarded_sql(text: str) -> str:
    bare = rf"regexp_replace({text}, {literal(_GUARDED)}, '\1')"
    return f"CASE WHEN prefix({text}, '''') THEN {bare} ELSE {text} END"
