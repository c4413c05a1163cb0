"""Thailand counts its years from 543 BC: 2567 is 2024."""

import re
from collections.abc import Iterable
from datetime import date

_OFFSET = 543
_YEAR = r"(?:^|\D)(2[45]\d\d)(?:\D|$)"
_DATE = re.compile(r"^\d{4}([-/.])\d\d?\1\d|\d([-/.])\d\d?\2\d{4}|(\d \w{3,9},?|[ก-๛]\.?) \d{4}")
_FIRST_REVIEWS = 1995


def has_buddhist_years(values: Iterable[str]) -> bool:
    recent = range(_FIRST_REVIEWS + _OFFSET, date.today().year + _OFFSET + 2)
    dates = filter(_DATE.search, values)
    return any(int(year) in recent for each in dates for year in re.findall(_YEAR, each))


def gregorian_sql(text: str) -> str:
    """The year changes in the text, as 29/02/2567 is no Gregorian date."""
    year = f"nullif(regexp_extract({text}, '{_YEAR}', 1), '')"
    bare = f"regexp_replace({text}, 'พ\\.ศ\\. ?', '')"
    return f"coalesce(replace({bare}, {year}, ({year}::INTEGER - {_OFFSET})::VARCHAR), {text})"
