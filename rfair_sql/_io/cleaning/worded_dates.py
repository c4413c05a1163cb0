"""Dates in words, in any language, and relative ones. dateparser reads each distinct value once."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time
from functools import cache, lru_cache
from typing import Any

from rfair_sql._base.quoting import literal

# Relative dates are measured from a fixed day, so that their order does not hang on the calendar.
# It is the day's end, so that `Today at 3:00 PM` is past.
_BASE = datetime(2000, 8, 31, 23, 59, 59)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,.'’\s](?=\d{3}(?![\d:]))")
_WORD = re.compile(r"[^\W\d]")
# Whether the day or the month comes first is for the whole column to settle.
_IN_DIGITS = re.compile(r"(?<![\d:./-])\d\d?[-/.] ?\d\d?[-/.] ?\d\d")
_ONE = re.compile(r"(?i)\b(un[ao]?|uma?|een|en|ett?)\b'?")
_EDGE = re.compile(r"[\s:\uff1a()\uff08\uff09·|]+|(?<=[日前])(?=\D)|(?<=[^\0-\x7f\d])(?=\d{4})")
_LONGEST = 100


@dataclass(frozen=True)
class Worded:
    moment: datetime
    is_relative: bool
    phrase: str
    """The date without the words around it."""
    locale: str


def read_worded(texts: Iterable[str], *, most_failures: int) -> tuple[dict[str, Worded], bool]:
    """Those that are dates, and whether all were tried. A failure is slow."""
    found: dict[str, Worded] = {}
    frames: set[tuple[str, str]] = set()
    for text in texts:
        if worded := _read(text, frames):
            found[text] = worded
        elif (most_failures := most_failures - 1) <= 0:
            return found, False
    found = _in_one_language(found)
    if all(each.moment.time() == _BASE.time() for each in found.values() if each.is_relative):
        found |= {
            text: replace(each, moment=datetime.combine(each.moment, time()))
            for text, each in found.items()
            if each.is_relative
        }
    return found, True


def lookup_sql(text: str, dates: dict[str, Worded]) -> str:
    """SQL for the moment that a text spells. An ENUM finds it by hash, where a MAP would search."""
    moments = literal([each.moment for each in dates.values()])
    place = f"enum_code(try_cast({text} AS ENUM({', '.join(map(literal, dates))})))"
    return f"({moments}::TIMESTAMP[])[{place}::INTEGER + 1]"


def _read(text: str, frames: set[tuple[str, str]]) -> Worded | None:
    """`frames` are the words that stood around earlier dates, as `Reviewed in Canada on` does."""
    known = sorted(
        (each for each in frames if text.startswith(each[0]) and text.endswith(each[1])),
        key=lambda each: len("".join(each)),
    )
    for before, after in [*known, *_frames_of(text)] if len(text) <= _LONGEST else []:
        if worded := _parsed(text[len(before) : len(text) - len(after)], None):
            frames |= {(before, after)} if before or after else set()
            return worded
    return None


def _frames_of(text: str) -> Iterator[tuple[str, str]]:
    """Each way to leave words out at the ends, fewest first. No digit is ever left out."""
    edges = list(_EDGE.finditer(text))
    starts = [0, *(edge.end() for edge in edges if not re.search(r"\d", text[: edge.end()]))]
    ends = [len(text), *(e.start() for e in edges if not re.search(r"\d", text[e.start() :]))]
    spans = [(start, end) for start in starts for end in ends if end > start]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        # One word of several may be anything, as `second` is in `a second look`.
        if (
            re.search(r"\d", text)
            or not (start or end < len(text))
            or text[start:end].count(" ") > 1
        ):
            yield text[:start], text[end:]


def _in_one_language(found: dict[str, Worded]) -> dict[str, Worded]:
    """`listopada` is November in Polish and October in Croatian, so the other values decide."""
    locales = sorted({each.locale for each in found.values()})
    for locale in locales if len(locales) > 1 else []:
        again = {}
        for text, each in found.items():
            if not (worded := each if each.locale == locale else _parsed(each.phrase, locale)):
                break
            again[text] = worded
        else:
            return again
    return found


def _parsed(phrase: str, locale: str | None) -> Worded | None:
    if not _WORD.search(phrase) or _IN_DIGITS.search(phrase):
        return None
    moment, known = _asked(phrase, locale, False) if _YEAR.search(phrase) else (None, None)
    is_relative, plain = moment is None, _THOUSANDS_MARK.sub("", phrase)
    for counted in dict.fromkeys([plain, _ONE.sub("1 ", plain, 1)]):
        if moment is None:
            moment, known = _asked(counted, locale, True)
    # Without a word for `ago`, `3 days` is a duration, and is made to lie in the future.
    if moment is None or (is_relative and moment > _BASE):
        return None
    today = datetime.combine(datetime.now(UTC), _BASE.time())
    return Worded(
        today - (_BASE - moment) if is_relative else moment, is_relative, phrase, str(known)
    )


@lru_cache(maxsize=2**17)
def _asked(
    phrase: str, locale: str | None, is_relative: bool
) -> tuple[datetime | None, str | None]:
    answer = _parser(locale, is_relative).get_date_data(phrase)
    return answer.date_obj, answer.locale or locale


@cache
def _parser(locale: str | None, is_relative: bool) -> Any:
    from dateparser.date import DateDataParser

    settings: Any = {"TIMEZONE": "UTC", "TO_TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": False}
    settings |= (
        {"PARSERS": ["relative-time"], "RELATIVE_BASE": _BASE, "PREFER_DATES_FROM": "future"}
        if is_relative
        else {
            "PARSERS": ["absolute-time"],
            "REQUIRE_PARTS": ["month", "year"],
            "PREFER_DAY_OF_MONTH": "first",
        }
    )
    return DateDataParser(locales=[locale] if locale else None, settings=settings)
