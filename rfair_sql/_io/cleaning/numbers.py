"""Reads numbers written as text, with either decimal mark."""

import re
from collections.abc import Callable
from dataclasses import replace

from rfair_sql._base.quoting import literal
from rfair_sql._base.words import excerpt
from rfair_sql._io.cleaning.column import Column, Values, Verdict, matches
from rfair_sql._io.cleaning.quick_types import INTEGER
from rfair_sql._io.reading import Reading

# Wider than what parses, so that `15'` and `4 out of 5` are refused, not sorted as text.
NUMBER_LIKE = re.compile(
    r"(?:\W{0,3}|[A-Z]{1,3}[ $]|Rated )[-+]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?"
    r"(?:[^\W\d]{0,3}\W{0,2}|\s[^\d]{1,40}|\s?(?:/|out of|of)\s?\d+\D{0,30})"
)
_CURRENCY = "[$€£¥₹]"
_SPACES = " \u00a0\u202f'’"
_SCALES = {
    10**3: "[kK]|mil|Tsd\\.?|тыс\\.?|千|천",
    10**4: "万|萬|만",
    10**6: "M|Mio\\.?|mln|млн",
    10**8: "亿|億|억",
    10**9: "B|bn|Mrd\\.?",
}
_SCALE = f"[ \u00a0]?({'|'.join(_SCALES.values())})[+]?$"
# The first digits of these are not their value.
_DECEPTIVE = (
    r"(?i)^#[a-z]|\d[-/:]\d+[-/:]\d"
    r"|\d ?(k|m|b|bn|mil|million|thousand|[hdwy]|mo|yr|min|hour|day|week|month|year)s?\b"
)
_CODE = r"0\d+|-?\d{19,}"

_Parser = Callable[[str, str], str]


def judge_numbers(
    column: Column, reading: Reading, *, in_words: bool = False, keeps_codes: bool = True
) -> Verdict:
    """With `in_words`, a count may be abbreviated, as 1.2K is."""
    with column.values() as values:
        is_scaled = in_words and values.any(f"regexp_matches(value, '\\d' || {literal(_SCALE)})")
        parsed = _scaled if is_scaled else _parsed
        misfits = {mark: values.count(f"{parsed('value', mark)} IS NULL") for mark in ".,"}
        given = "." if column.is_stored_as_number else reading.options["decimal"]
        mark = given or min(misfits, key=misfits.__getitem__)
        if misfits[mark]:
            advice = _advice(column, values, mark) if in_words and not is_scaled else "Correct them"
            return values.unparsed(f"{parsed('value', mark)} IS NULL", "numbers", advice)
        if refusal := (keeps_codes and _judge_codes(column, values)) or _judge_currencies(values):
            return refusal
        differs = f"{parsed('value', '.')} != {parsed('value', ',')}"
        if not given and not any(misfits.values()) and values.any(differs):
            doubtful = _judge_doubtful(column, values, differs, reading, parsed)
            return replace(doubtful, is_in_doubt=True)
        is_proven = any(misfits.values()) and not column.is_stored_as_number
        verdict = _conversion(column, values, mark, parsed)
        return replace(verdict, decimal=mark if is_proven else None)


def _advice(column: Column, values: Values, mark: str) -> str:
    """Offers SQL only if it takes each value's first number whole, and there are some."""
    cast, number = "try_cast(value AS DOUBLE)", _parsed("value", mark)
    are_most_plain = values.count(f"{number} IS NOT NULL") > values.count() / 2
    if are_most_plain and not values.any(f"{cast} IS DISTINCT FROM {number}"):
        return f"Correct them or, to leave them empty, write try_cast({column.sql} AS DOUBLE)"
    first = "regexp_extract(value, '[.,]?\\d([.,''’ \u00a0\u202f]?\\d)*([eE][-+]?\\d+)?')"

    def extracted(text: str, mark: str) -> str:
        bare = f"replace({text}, '{',' if mark == '.' else '.'}', '')"
        bare = bare if mark == "." else f"replace({bare}, ',', '.')"
        return f"try_cast(regexp_extract({bare}, '-?[0-9]*[.]?[0-9]+') AS DOUBLE)"

    # Words that vary may be units, or months. Those around a 1 may just be singular.
    words = "regexp_replace(lower(value), '[^\\pL]|s\\b', '', 'g')"
    if values.engine.value(
        f"SELECT count(DISTINCT nullif({words}, '')) > 1 FROM {values.table} "
        f"WHERE {first} NOT IN ('', '1')"
    ):
        return "Correct them"
    is_deceptive = f"regexp_matches(value, {literal(_DECEPTIVE)})"
    for each in dict.fromkeys([mark, ".", ","]):
        is_misread = f"coalesce(abs({extracted('value', each)}) != {_parsed(first, each)}, true)"
        if values.any(f"{first} != ''") and not values.any(
            f"{first} != '' AND ({is_misread} OR {is_deceptive})"
        ):
            return (
                "Correct them or, to take the number out of each value and leave the rest empty, "
                f"write {extracted(column.sql, each)}"
            )
    return "Correct them"


def _judge_codes(column: Column, values: Values) -> Verdict | None:
    """`007` and 19-digit ids stay text, which sorts rightly only if all are as long."""
    is_code = matches("value", _CODE)
    if not values.any(is_code):
        return None
    same_length = matches("value", rf"\d{{{len(column.example)}}}")
    if not values.any(f"NOT {same_length}"):
        return Verdict()
    type_ = "DOUBLE" if values.any(f"NOT {matches('value', '-?[0-9]+')}") else "HUGEINT"
    return values.problem(
        is_code,
        "it is kept as text, as some values have leading zeros or over 18 digits",
        f"To use them as numbers, write try_cast({column.sql} AS {type_})",
    )


def _judge_currencies(values: Values) -> Verdict | None:
    sign = f"regexp_extract(value, {literal(_CURRENCY)})"
    usual = f"(SELECT mode({sign} ORDER BY first_row) FROM {values.table} WHERE {sign} != '')"
    other = f"{sign} NOT IN ('', {usual})"
    if not values.any(other):
        return None
    return values.problem(other, "it mixes currencies", "Convert them to one")


def _judge_doubtful(
    column: Column, values: Values, differs: str, reading: Reading, parsed: _Parser
) -> Verdict:
    """Every mark in the column is followed by three digits, as in 1,234 or 1.234."""
    doubt = values.problem(
        differs,
        "its marks could be decimal marks or thousands separators",
        "Give the decimal mark as decimal (--decimal), '.' or ','",
    )
    has_points = values.any("contains(value, '.')")
    # Among plain whole numbers, a comma is no decimal mark: they would have three places too.
    is_open = has_points or not values.any(f"NOT ({differs})")
    if reading.likely_decimal == "," or (is_open and reading.likely_decimal is None):
        return doubt
    assert doubt.problem
    warning = (
        f"Read {excerpt(doubt.problem.value)} in the column '{column.name}' of {reading.origin} "
        "as thousands. If its comma is a decimal mark, give decimal=',' (--decimal)."
    )
    return replace(
        _conversion(column, values, ".", parsed), warning=None if has_points else warning
    )


def _conversion(column: Column, values: Values, mark: str, parsed: _Parser) -> Verdict:
    number = parsed("value", mark)
    sql = parsed(column.trimmed, mark)
    if not values.any(f"NOT {matches('value', INTEGER)}"):
        return Verdict(f"try_cast({column.trimmed} AS BIGINT)")
    if not values.any(f"{number} != round({number}) OR abs({number}) >= 2 ** 53"):
        return Verdict(f"{sql}::BIGINT")
    # Versions 1.1 and 1.10 are two labels, but one number.
    merges_labels = values.engine.value(
        f"SELECT count(*) > count(DISTINCT {number}) FROM {values.table} "
        f"WHERE {matches('value', '[0-9]+[.][0-9]*[1-9]0*')}"
    )
    return Verdict(sql, keeps_labels=not merges_labels)


def _scaled(text: str, mark: str) -> str:
    """The same as `_parsed`, times what a suffix such as K stands for."""
    scale = " ".join(
        f"WHEN regexp_matches({text}, {literal(f'({suffixes})[+]?$')}) THEN {factor}"
        for factor, suffixes in _SCALES.items()
    )
    number = _parsed(f"regexp_replace({text}, {literal(_SCALE)}, '')", mark)
    return f"round({number} * CASE {scale} ELSE 1 END, 6)"


def _parsed(text: str, mark: str) -> str:
    """SQL for the number, which is NULL unless the text is one with this decimal mark."""
    other = "," if mark == "." else "."
    grouped = rf"[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+"
    indian = r"|[1-9]\d?(,\d\d)+,\d{3}" if mark == "." else ""
    digits = rf"((\d+|{grouped}{indian})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d{{1,3}})?"
    currency = f"([ \u00a0]?{_CURRENCY}[ \u00a0]?)?"
    bare = f"regexp_replace({text}, {literal(f'[{other}{_SPACES}]|{_CURRENCY}')}, '', 'g')"
    return (
        f"CASE WHEN {matches(text, f'[-+−]?{currency}{digits}{currency}')} "
        f"THEN try_cast(replace(replace({bare}, ',', '.'), '−', '-') AS DOUBLE) END"
    )
