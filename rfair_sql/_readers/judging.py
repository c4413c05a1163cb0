"""Decides whether a column of text holds numbers, dates, truth values or just text."""

import re
from collections import Counter

from rfair_sql._base.quoting import literal
from rfair_sql._readers.column import MISSING, Column, Verdict
from rfair_sql._readers.dates import DATE_LIKE, judge_dates, judge_formatted
from rfair_sql._readers.numbers import NUMBER_LIKE, judge_numbers
from rfair_sql._readers.plain import guess_type
from rfair_sql._readers.reading import Reading

_TRUTH = ["true", "false"]


def judge(column: Column, reading: Reading) -> Verdict:
    """A sample says what the column is meant to hold; then every value must agree."""
    sample = column.sample
    if not sample:
        return Verdict("NULL::BIGINT", keeps_labels=False)
    if all(value.lower() in _TRUTH for value in sample) and column.always(
        f"contains({literal(_TRUTH + MISSING)}, lower({column.trimmed}))"
    ):
        return Verdict(f"try_cast({column.trimmed} AS BOOLEAN)")
    if reading.options["date_format"] and (
        verdict := judge_formatted(column, reading.options["date_format"])
    ):
        return verdict
    guess = guess_type(
        sample, column.sql, "." if column.is_stored_as_number else reading.options["decimal"]
    )
    if guess and column.always(guess.condition):
        shows_point = guess.type == "DOUBLE" and not column.is_stored_as_number
        return Verdict(f"{column.sql}::{guess.type}", decimal="." if shows_point else None)
    if _often(DATE_LIKE, sample):
        return judge_dates(column, reading)
    if _often(NUMBER_LIKE, sample):
        return judge_numbers(column, reading)
    return Verdict()


def _often(pattern: re.Pattern[str], sample: Counter[str]) -> bool:
    """Whether over a third of the rows match, or of the distinct values."""
    matching = [copies for value, copies in sample.items() if pattern.fullmatch(value)]
    return len(matching) > len(sample) / 3 or sum(matching) > sample.total() / 3
