"""Reads numbers written as text, with either decimal mark."""

import re
from dataclasses import replace

from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.words import excerpt
from rfair_sql._readers.column import Column, Values, Verdict, matches
from rfair_sql._readers.plain import INTEGER
from rfair_sql._readers.reading import Reading

# Wider than what parses, so that `15'`, `1.2k` and `4 out of 5` are refused, not sorted as text.
NUMBER_LIKE = re.compile(
    r"(?:\W{0,3}|[A-Z]{1,3}[ $]|Rated )[-+]?\d[\d.,'’\s]*(?:[eE][-+]?\d+)?"
    r"(?:[a-zA-Z]{0,3}\W{0,2}|\s[^\d]{1,40}|\s?(?:/|out of|of)\s?\d+\D{0,30})"
)
_CURRENCY = "[$€£¥₹]"
_SPACES = " \u00a0\u202f'’"
_CODE = r"0\d+|-?\d{19,}"


def judge_numbers(column: Column, reading: Reading) -> Verdict:
    with column.values() as values:
        misfits = {mark: values.count(f"{_parsed('value', mark)} IS NULL") for mark in ".,"}
        given = "." if column.is_stored_as_number else reading.options["decimal"]
        mark = given or min(misfits, key=misfits.__getitem__)
        if misfits[mark]:
            return values.unparsed(
                f"{_parsed('value', mark)} IS NULL",
                "numbers",
                "Correct them, or clean the column in the expression, such as "
                f"regexp_extract({identifier(column.name)}, '[0-9.]+')::DOUBLE",
            )
        if refusal := _judge_codes(column, values) or _judge_currencies(values):
            return refusal
        differs = f"{_parsed('value', '.')} != {_parsed('value', ',')}"
        if not given and not any(misfits.values()) and values.any(differs):
            return replace(_judge_doubtful(column, values, differs, reading), is_in_doubt=True)
        is_proven = any(misfits.values()) and not column.is_stored_as_number
        return replace(_conversion(column, values, mark), decimal=mark if is_proven else None)


def _judge_codes(column: Column, values: Values) -> Verdict | None:
    """`007` and 19-digit ids stay text, which sorts rightly only if all are as long."""
    is_code = matches("value", _CODE)
    if not values.any(is_code):
        return None
    same_length = matches("value", rf"\d{{{len(column.example)}}}")
    if not values.any(f"NOT {same_length}"):
        return Verdict()
    return values.problem(
        is_code,
        "it is kept as text, as some values have leading zeros or over 18 digits",
        f"To use them as numbers, write {identifier(column.name)}::HUGEINT",
    )


def _judge_currencies(values: Values) -> Verdict | None:
    sign = f"regexp_extract(value, {literal(_CURRENCY)})"
    usual = f"(SELECT mode({sign} ORDER BY first_row) FROM {values.table} WHERE {sign} != '')"
    other = f"{sign} NOT IN ('', {usual})"
    if not values.any(other):
        return None
    return values.problem(other, "it mixes currencies", "Convert them to one")


def _judge_doubtful(column: Column, values: Values, differs: str, reading: Reading) -> Verdict:
    """Every mark in the column is followed by three digits, as in 1,234 or 1.234."""
    doubt = values.problem(
        differs,
        "its marks could be decimal marks or thousands separators",
        "Give the decimal mark as decimal (--decimal), '.' or ','",
    )
    has_points = values.any("contains(value, '.')")
    if reading.likely_decimal == "," or (has_points and reading.likely_decimal is None):
        return doubt
    assert doubt.problem
    warning = (
        f"Read {excerpt(doubt.problem.value)} in the column '{column.name}' of {reading.origin} "
        "as thousands. If its comma is a decimal mark, give decimal=',' (--decimal)."
    )
    return replace(_conversion(column, values, "."), warning=None if has_points else warning)


def _conversion(column: Column, values: Values, mark: str) -> Verdict:
    number = _parsed("value", mark)
    sql = _parsed(column.trimmed, mark)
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
