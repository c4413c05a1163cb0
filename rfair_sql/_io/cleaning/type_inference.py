"""Decides whether a column of text holds numbers, dates, truth values or just text."""

from dataclasses import replace
from typing import Literal

from rfair_sql._base.quoting import literal
from rfair_sql._io.cleaning.buddhist_years import gregorian_sql, has_buddhist_years
from rfair_sql._io.cleaning.clocks import judge_clocks
from rfair_sql._io.cleaning.column import MISSING, Column, Verdict
from rfair_sql._io.cleaning.dates import DATE_LIKE, judge_dates, judge_formatted, may_be_worded
from rfair_sql._io.cleaning.lists import judge_lists
from rfair_sql._io.cleaning.numbers import NUMBER_LIKE, judge_numbers
from rfair_sql._io.cleaning.quick_types import guess_type
from rfair_sql._io.reading import Reading

Need = Literal["order", "number", "list"]
"""What an expression needs of a column: that it sorts, that it is a number or a date, or a list."""

_TRUTH = ["true", "false"]


def judge(column: Column, reading: Reading) -> Verdict:
    """A sample says what the column is meant to hold; then every value must agree."""
    column = _in_gregorian_years(column)
    return _judge_plain(column, reading) or _judge_spelled(column, reading, in_words=False)


def judge_for(need: Need, column: Column, reading: Reading) -> Verdict:
    """Also reads `1.2K`, `2 days ago` and `[3, 5]`, which stay text until something needs more."""
    if need == "list":
        return judge_lists(column, numbers_only=False) or Verdict()
    column = _in_gregorian_years(column)
    verdict = (
        _judge_plain(column, reading)
        or judge_lists(column, numbers_only=True)
        or judge_clocks(column, must_convert=need == "number")
        or _judge_spelled(column, reading, in_words=True)
    )
    if need == "number" and verdict == Verdict():
        return judge_numbers(column, reading, in_words=True, keeps_codes=False)
    return verdict


def _in_gregorian_years(column: Column) -> Column:
    is_buddhist = has_buddhist_years(column.sample)
    return replace(column, sql=gregorian_sql(column.sql)) if is_buddhist else column


def _judge_plain(column: Column, reading: Reading) -> Verdict | None:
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
    return None


def _judge_spelled(column: Column, reading: Reading, *, in_words: bool) -> Verdict:
    if column.is_often(DATE_LIKE):
        return judge_dates(column, reading, in_words=in_words)
    verdict = Verdict()
    if column.is_often(NUMBER_LIKE):
        verdict = judge_numbers(column, reading, in_words=in_words)
    if in_words and not verdict.sql and may_be_worded(column):
        return judge_dates(column, reading, in_words=True)
    return verdict
