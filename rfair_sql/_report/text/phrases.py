"""Groups and lifts as a person would say them."""

import re

from rfair_sql._base import words
from rfair_sql._report.text.tables import Row, Unnamed

BLIND = "a group-blind order"

_COMPARISON = re.compile(r"([\w.]+) *(<=|>=|<>|!=|==|<|>|=) *(-?[\d.]+|'[^']*')")
# Where a comparison is NULL, the group is `unknown`, so these are exact.
_OPPOSITES = {
    "<=": ">",
    ">=": "<",
    "<": ">=",
    ">": "<=",
    "=": "!=",
    "==": "!=",
    "!=": "=",
    "<>": "=",
}
_PLAIN_NAME = re.compile(r"(?!\d)[\w .]+")
_NOT_A_NAME = re.compile(r"(?i)\b(is|not|in|like|ilike|and|or|between)\b")


def who(row: Row) -> str:
    """`bad reviews`, `reviews with stars <= 2` or `reviews with tier “gold”`."""
    name, label = row["group_by"], row["group_name"]
    mark: str = row["grouping"].removeprefix(name)
    is_name = bool(_PLAIN_NAME.fullmatch(name)) and not _NOT_A_NAME.search(name)
    if isinstance(label, Unnamed):
        return f"reviews in {label} by {name}{mark}"
    if mark:
        about = "that" if name == "sentiment" else f"whose {name}"
        return f"reviews {about} the model calls {words.quoted(label)}"
    if label in ("true", "false"):
        return _having(name, label == "true") if is_name else _meeting(name, label == "true")
    if not is_name:
        return f"reviews where {name} is {words.quoted(label)}"
    if label == words.UNKNOWN:
        return f"reviews with unknown {name}"
    return f"reviews with {name} {words.quoted(label)}"


def _having(name: str, holds: bool) -> str:
    spoken = name.rpartition(".")[2].replace("_", " ").strip()
    verb, _, rest = spoken.partition(" ")
    if verb.lower() == "has" and rest:
        return f"reviews {'with' if holds else 'without'} {rest}"
    quality = rest if verb.lower() == "is" and rest else spoken
    return f"{quality} reviews" if holds else f"reviews that are not {quality}"


def _meeting(condition: str, holds: bool) -> str:
    if found := _COMPARISON.fullmatch(condition):
        column, sign, value = found.groups()
        return f"reviews with {column} {sign if holds else _OPPOSITES[sign]} {value}"
    return f"reviews where {condition}" if holds else f"reviews where not ({condition})"


def subject(row: Row) -> str:
    return words.capitalised(who(row))


def amount(lift: float) -> str:
    """`18% less`, `9.0% more` or `2.1 times as much`. No group gets less than nothing."""
    if lift <= 0:
        return "100% less"
    if lift >= 2:
        return f"{lift:,.1f} times as much"
    return f"{words.gap(lift)} {'more' if lift > 1 else 'less'}"


def span(low: float, high: float) -> str:
    """`from 10% to 17% less`, or `from 4.0% less to 9.0% more`."""
    near, far = (amount(end) for end in ((high, low) if high < 1 else (low, high)))
    number, _, unit = near.partition(" ")
    return f"from {number if far.endswith(unit) else near} to {far}"


def still_possible(row: Row, low: float, high: float) -> str:
    than = "attention as" if high >= 2 else "attention than"
    return (
        f"{who(row)} could still get {span(low, high)} {than} {BLIND} would give them{row['place']}"
    )


def attention(lift: float) -> str:
    """What a group gets, against a shuffle."""
    if lift == 0:
        return "no attention at all"
    if lift >= 2:
        return f"{lift:,.1f} times the attention that {BLIND} would give them"
    return f"{amount(lift)} attention than {BLIND} would give them"


def count(value: float) -> str:
    """Ties and expectations are fractions. One below 10 keeps a decimal, so 0.4 is not 0."""
    if abs(value - round(value)) < 1e-6:
        return f"{value:,.0f}"
    return f"about {value:,.0f}" if value >= 10 else f"about {value:.2g}"
