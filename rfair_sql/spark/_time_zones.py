"""Spark's name for a time zone, as DuckDB reads it."""

import re

_OFFSET = re.compile(r"(?:GMT|UTC?)?([+-])(\d\d?):?(\d\d?)?:?(\d\d)?")


def for_duckdb(zone: str) -> str:
    """DuckDB refuses `Z` and `+02:00`. It drops the minutes of `UTC+05:30`, and 1.4 its sign."""
    if not (offset := _OFFSET.fullmatch(zone)):
        return "UTC" if zone in ("Z", "UT") else zone
    sign, (hours, minutes, seconds) = offset[1], map(int, offset.groups("0")[1:])
    east = -hours if sign == "-" else hours
    if minutes == seconds == 0 and -12 <= east <= 14:
        return f"Etc/GMT{-east:+}"  # These names count westwards.
    return f"GMT{sign}{hours:02}:{minutes:02}" + f":{seconds:02}" * bool(seconds)
