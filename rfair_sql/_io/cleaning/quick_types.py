"""The quick way to type a column that a program wrote: guess from a sample, confirm on all rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from rfair_sql._base.quoting import literal
from rfair_sql._io.cleaning.buddhist_years import has_buddhist_years
from rfair_sql._io.cleaning.column import matches
from rfair_sql._io.formulas import unguarded_sql

INTEGER = r"0|-?[1-9]\d{0,17}"
_DECIMAL = r"-?(0|[1-9]\d{0,14})(\.(0|\d*[1-9]))?([eE][-+]?\d{1,2})?"
_SURELY_A_FRACTION = r"-?\d+\.([1-9]|\d\d|\d{4,})"
_ISO = {"DATE": r"\d{4}-\d\d-\d\d", "TIMESTAMP": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?Z?"}

# Missing in any column. `NA` and `None` are not here, as they can be labels.
NEVER_LABELS = ["", "#N/A", "N/A", "n/a", "NULL", "null", "NaN", "nan", "\\N", "<NA>"]


@dataclass(frozen=True)
class Guess:
    type: str
    condition: str
    """SQL that is true of every value if a mere cast to the type is right."""


def guess_type(sample: Collection[str], column: str, decimal: str | None) -> Guess | None:
    def all_match(pattern: str) -> bool:
        return bool(sample) and all(re.fullmatch(pattern, value, re.ASCII) for value in sample)

    if all_match(INTEGER):
        is_digit = f"{column} BETWEEN '0' AND '9'"
        return Guess("BIGINT", f"if(strlen({column}) = 1, {is_digit}, {matches(column, INTEGER)})")
    has_fraction = any(re.fullmatch(_SURELY_A_FRACTION, value) for value in sample)
    if has_fraction and decimal != "," and all_match(_DECIMAL):
        return Guess("DOUBLE", matches(column, _DECIMAL))
    for type_, pattern in _ISO.items():
        if all_match(pattern) and not has_buddhist_years(sample):
            # A cast alone would drop a time of day or an offset; these change the length.
            lengths = {len(value) for value in sample}
            is_short = lengths in ({10}, {19})
            shape = f"strlen({column}) = {min(lengths)}" if is_short else matches(column, pattern)
            return Guess(type_, f"{shape} AND try_cast({column} AS {type_}) IS NOT NULL")
    return None


def guess_tidy(sample: Collection[str], column: str) -> Guess | None:
    """Text that needs no cleaning."""
    if not all(value.isascii() and value == value.strip() for value in sample):
        return None
    return Guess(
        "VARCHAR",
        f"CASE WHEN {column} < '(' THEN {column} >= '!' AND {column} = {unguarded_sql(column)} "
        f"ELSE true END AND NOT suffix({column}, ' ') AND NOT suffix({column}, chr(9)) "
        f"AND strlen({column}) = length({column}) AND CASE WHEN strlen({column}) > 4 THEN true "
        f"ELSE NOT contains({literal(NEVER_LABELS)}, {column}) END",
    )
