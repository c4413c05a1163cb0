"""How labels are ordered and shown, and how numbers are written."""

import re
from collections.abc import Iterable, Sequence

UNKNOWN = "unknown"
NOT_LABELLED = "not labelled"
INFERRED = " (inferred)"
"""What follows the name of a grouping whose labels are guesses."""
MISSING = "–"

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BOUND = re.compile(r"(?:(?P<below>up to|under|<=?|≤)|(?P<above>over|>=?|≥))\s*(?=-?\d)")
_NUMBER = re.compile(r"((?:^-)?\d+(?:\.\d+)?)")


def harmless(text: object, *, keep: str = "") -> str:
    """The text as typed, except that a character which would act on the display is spelt out."""

    def spelt(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else found[0].encode("unicode_escape").decode()

    return _UNPRINTABLE.sub(spelt, str(text))


def label_of(value: object) -> str:
    """The name of the group that a value stands for, as `label` in `sql/fragments.jinja` has it."""
    if isinstance(value, str):
        return value
    if str(value) in ("True", "False"):  # NumPy's too.
        return str(value).lower()
    return UNKNOWN if value is None else re.sub(r"^(-?\d+)\.0+$", r"\1", str(value))


def natural_key(label: str) -> tuple[object, ...]:
    """Sorts `6-20` before `21-50`, `up to 5` before `over 5 to 20`, and `unknown` last."""
    text, side = label.casefold(), 0
    if bound := _BOUND.match(text):
        text, side = text[bound.end() :], -1 if bound["below"] else 1
    parts: list[object] = [
        float(part) if index % 2 else part for index, part in enumerate(_NUMBER.split(text))
    ]
    return label == UNKNOWN, parts[:2], side, parts[2:], label


def in_natural_order(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=natural_key)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(label: object) -> str:
    return f"“{label}”"


def listed(names: Sequence[str], *, most: int = 4) -> str:
    """`a, b and c`, or `a, b, c and 7 others`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def decimal(value: float | None, places: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{places}f}".replace("-", "−")


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def gap(lift: float) -> str:
    """The size of a lift's distance from 1: `18%`, or `2.4%` when it is small."""
    size = abs(lift - 1)
    # Short of a group that gets nothing, 100% would say too much.
    return f"{size:.1%}" if size < 0.095 or 0 < lift < 0.005 else f"{size:,.0%}"


def signed_gap(lift: float) -> str:
    size = gap(lift)
    return size if size == "0.0%" else ("+" if lift > 1 else "−") + size


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else decimal(p, 3)


def excerpt(value: str) -> str:
    """A value as a message quotes it: short, and with control characters spelled out."""
    return repr(value if len(value) <= 60 else value[:59] + "…")
