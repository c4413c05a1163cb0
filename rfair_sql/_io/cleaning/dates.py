"""Reads dates written as text, and settles the order of day and month from the whole column."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import product

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._db.progress import progress
from rfair_sql._db.templates import render
from rfair_sql._io import limits
from rfair_sql._io.cleaning.column import Column, Values, Verdict, matches
from rfair_sql._io.cleaning.worded_dates import Worded, lookup_sql, read_worded
from rfair_sql._io.reading import Reading

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# Wider than what parses, so that no date is sorted as text.
DATE_LIKE = re.compile(
    r"(?:.{0,50}\s)?(?:\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/])\d\d?\2\d\d(?:\d\d)?"
    r"|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d|\d\d? \d\d?, \d{4}|\d\d?/\d{4}|\d{4}年.+"
    r"|\d\d?\.? (?:de )?[^\W\d]{3,10}\.? (?:de )?\d{4}|\w+ \w+ ago"
    r"|\d{4}[-/]\d|\d:\d\d(?::\d\d)?"
    rf"|(?:\d\d?\w{{0,2}}[-/ ]?)?{_MONTH}[-/., ]*\d\d?\w{{0,2}}(?:[-/, ]+\d{{2,4}})?)"
    r"(?:[T ,].{0,40})?",
    re.IGNORECASE,
)
# A format with %y comes before its twin with %Y, which would take 21 for the year 21.
_BY_ORDER = {"day": ["%d %m %y", "%d %m %Y"], "month": ["%m %d %y", "%m %d %Y"]}
_NAMED_MONTH = ["%d %b %y", "%d %b %Y", "%b %d %y", "%b %d %Y", "%Y %b %d"]
_USUAL_DAYS = ["%b %d, %Y", "%B %d, %Y", "%d %B %Y"]
_USUAL_CLOCKS = [
    "",
    " %H:%M",
    " %H:%M:%S",
    " %I:%M %p",
    " %I:%M:%S %p",
    "T%H:%M:%S%z",
    " %H:%M:%S%z",
]


_PROBES = 9
_MOST_FAILURES = 10


def judge_dates(column: Column, reading: Reading, *, in_words: bool = False) -> Verdict:
    with column.values() as values:
        return _judge_spelled(column, values, reading, in_words)


def may_be_worded(column: Column) -> bool:
    """Whether a few values are dates to dateparser, which ids and most words never get to."""
    phrases = [
        value
        for value in column.sample
        if re.search(r"\d", value)
        and re.search(r"[^\W\d]", value)
        and re.search(r" |[^ -~]", value)
    ]
    if len(phrases) <= len(column.sample) / 5:
        return False
    probes = phrases[:_PROBES]
    return len(read_worded(probes, most_failures=_PROBES // 2)[0]) > len(probes) / 3


def judge_formatted(column: Column, date_format: str) -> Verdict | None:
    """The verdict if every value has the user's format. A file's other dates may differ."""
    parsed = _formatted("value", date_format)
    try:
        fitting = column.engine.value(
            f"SELECT count({parsed}) FROM unnest(?::VARCHAR[]) AS sample (value)",
            [list(column.sample)],
        )
    except RFairError as error:
        raise RFairError(f"date_format '{date_format}' is not a strptime format: {error}") from None
    if fitting < len(column.sample) / 2:
        return None
    with column.values() as values:
        misfit = f"{parsed} IS NULL"
        if not values.any(misfit):
            return _conversion(values, parsed, _formatted(column.trimmed, date_format))
        if all(map(DATE_LIKE.fullmatch, column.sample)):
            return None
        return values.unparsed(misfit, f"dates like {date_format}", "Correct them")


def _judge_spelled(column: Column, values: Values, reading: Reading, in_words: bool) -> Verdict:
    given = _order_in(reading.options["date_format"] or "")
    orders = [given] if given else list(_BY_ORDER)
    worded: dict[str, Worded] = {}
    is_complete = True

    def moment(text: str, order: str) -> str:
        if not in_words:
            return _parsed(text, order, column.example)
        bare = f"regexp_replace({text}, '^\\D+ (\\d{{1,4}}[-/.]\\d\\d?[-/.]\\d)', '\\1')"
        sql = _parsed(bare if is_prefixed else text, order, column.example)
        return f"coalesce({lookup_sql(text, worded)}, {sql})" if worded else sql

    is_prefixed = in_words and values.any(matches("value", r"\D+ \d{1,4}[-/.]\d\d?[-/.]\d.*"))
    if in_words:
        unread = " AND ".join(f"{moment('value', order)} IS NULL" for order in orders)
        texts = values.engine.rows(
            f"SELECT value FROM {values.table} WHERE {unread} ORDER BY first_row"
        )
        if len(texts) > limits.WORDED_DATES:
            fault = f"its different dates in words are past the limit of {limits.WORDED_DATES:,}"
            return values.problem(unread, fault, "Give their form as date_format (--date-format)")
        with progress(f"Reading the dates of {column.name}"):
            worded, is_complete = read_worded(
                [text for (text,) in texts], most_failures=_MOST_FAILURES
            )
        if doubt := _judge_short_units(values, worded):
            return doubt
    parsed = {order: moment("value", order) for order in orders}
    fitting = [order for order in orders if not values.any(f"{parsed[order]} IS NULL")]
    if not fitting:
        order = min(orders, key=lambda each: values.count(f"{parsed[each]} IS NULL"))
        advice = _advice(column, values, parsed[order], order) if in_words else ""
        return values.unparsed(f"{parsed[order]} IS NULL", "dates", advice, is_count=is_complete)
    if len(fitting) > 1:
        differs = f"{parsed['day']} != {parsed['month']}"
        if values.any(differs):
            return values.problem(
                differs,
                "its dates could have the day first or the month first",
                "Give date_format (--date-format) as '%d/%m/%Y' or '%m/%d/%Y'",
            )
    order = fitting[0]
    if not given and order == "day" and (doubt := _judge_short_years(values, parsed[order])):
        return doubt
    verdict = _conversion(values, parsed[order], moment(column.trimmed, order))
    relative = [text for text, each in worded.items() if each.is_relative]
    is_relative = f"contains({literal(relative)}::VARCHAR[], value)"
    if not relative or not values.any(f"NOT {is_relative}"):
        return verdict
    # Sites write the newest dates so. While all of those are the newest, any day gives this order.
    latest = f"(SELECT max({parsed[order]}) FROM {values.table} WHERE NOT {is_relative})"
    if values.any(is_among := f"{is_relative} AND {parsed[order]} < {latest}"):
        return values.problem(
            is_among,
            "its relative dates fall among its others, in an order that depends on today's date",
            "Write them as dates or, if the rows are in the displayed order, rank by source_row",
        )
    warning = (
        f"The column '{column.name}' of {reading.origin} mixes dates with relative ones such "
        f"as {worded[relative[0]].phrase!r}, which are counted back from today."
    )
    return replace(verdict, warning=warning)


def _judge_short_units(values: Values, worded: dict[str, Worded]) -> Verdict | None:
    """`5m ago` is minutes on some sites, and months on others. Only the other units can tell."""
    phrases = " | ".join(each.phrase for each in worded.values() if each.is_relative)
    units = {unit.lower() for unit in re.findall(r"\d ?([^\W\d]+)", phrases)}

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, unit) for unit in units)

    is_minutes = has("mo.*|mth.*") or (has("h.*|s") and not has("y.*|min.*"))
    if "m" not in units or (is_minutes and not re.search(r"\d ?M\b", phrases)):
        return None
    return values.problem(
        r"regexp_matches(value, '(?i)\d ?m\b')",
        "its m could be minutes or months",
        "Write min or mo in its place or, if the rows are in displayed order, rank by source_row",
    )


def _judge_short_years(values: Values, day_first: str) -> Verdict | None:
    """24/01/02 may start with its year, unless that gives an impossible date or one yet to come."""
    day = r"regexp_extract(value, '^(?:\D+ )?(\d\d?[-/.]\d\d?[-/.]\d\d?)\b', 1)"
    year_first = (
        f"CASE WHEN regexp_matches({day}, '^\\d\\d') "
        f"THEN try_strptime(regexp_replace({day}, '\\D', ' ', 'g'), '%y %m %d') END"
    )
    differs = f"{year_first} != date_trunc('day', {day_first})"
    if not values.any(differs) or values.any(f"{day} != '' AND {year_first} IS NULL"):
        return None
    soon = f"DATE '{datetime.now().year + 2}-01-01'"
    if values.any(f"{year_first} >= {soon}") and not values.any(f"{day_first} >= {soon}"):
        return None
    return values.problem(
        differs,
        "its dates could have the day first or the year first",
        "Give date_format (--date-format) as '%d/%m/%y' or '%y/%m/%d', with the dates' own marks",
    )


def _advice(column: Column, values: Values, parsed: str, order: str) -> str:
    """Offers SQL only if it reads every date that can be read, and reads it the same."""
    formats = _BY_ORDER[order] + _NAMED_MONTH
    usual = next(
        filter(None, (_usual_format(each, formats) for each in [*column.sample][:_PROBES])), None
    )
    if usual and values.any(f"{parsed} IS NOT NULL"):
        is_misread = f"{_formatted('value', usual)} IS DISTINCT FROM {parsed}"
        is_in_doubt = values.any(
            f"{_formatted('value', _swapped(usual))} != {parsed}"
        ) and not values.any(
            f"{parsed} IS NOT NULL AND {_formatted('value', _swapped(usual))} IS NULL"
        )
        if not values.any(is_misread) and not is_in_doubt:
            return f"Correct them or, to leave them empty, write {_formatted(column.sql, usual)}"
    return "Correct them, or give their form as date_format (--date-format)"


def _swapped(date_format: str) -> str:
    return re.sub(r"^%([dm])(\W)%([dm])", r"%\3\2%\1", date_format)


def _order_in(date_format: str) -> str | None:
    first = re.match(r"%-?([dm])\W+%-?[dm]", date_format)
    return {"d": "day", "m": "month"}[first[1]] if first else None


def _conversion(values: Values, value_sql: str, column_sql: str) -> Verdict:
    has_times = values.any(f"{value_sql} != date_trunc('day', {value_sql})")
    return Verdict(column_sql if has_times else f"({column_sql})::DATE")


def _parsed(text: str, order: str, example: str) -> str:
    """SQL for the moment, or NULL. The column's usual format is tried first, being far quicker."""
    formats = _BY_ORDER[order] + _NAMED_MONTH
    general = render("io/timestamp.sql", text=text, formats=formats)
    if date_format := _usual_format(example, formats):
        usual = _formatted(text, date_format)
        return f"CASE WHEN {usual} > DATE '1000-01-01' THEN {usual} ELSE {general} END"
    return general


def _usual_format(example: str, formats: list[str]) -> str | None:
    days = [day.replace(" ", mark) for day in [*formats, "%Y %m %d"] for mark in "/-. "]
    for day, clock in product(days + _USUAL_DAYS, _USUAL_CLOCKS):
        # Python compiles each format that it tries, so most are ruled out by their marks.
        if _marks(day + clock.removesuffix("%z")) in _marks(example):
            with suppress(ValueError):
                datetime.strptime(example, day + clock)
                return day + clock
    return None


def _marks(text: str) -> str:
    return re.sub(r"[\w%]", "", text)


def _formatted(text: str, date_format: str) -> str:
    moment = f"try_strptime({text}, {literal(date_format)})"
    return f"timezone('UTC', {moment})" if "%z" in date_format.lower() else moment
