"""Reads the values that are neither plain text nor one number."""

from collections.abc import Callable

from typer import BadParameter

from rfair_sql._base.errors import RFairError


def depth(text: str) -> int | str:
    """Typer calls this one itself, so that a saved config holds a number as a number."""
    try:
        return text if text == "all" else int(text)
    except ValueError:
        raise BadParameter(f"it takes a whole number or all, not {text}.") from None


def _shares(option: str, text: str) -> dict[str, float]:
    """`a=0.3,b=0.7`, or `0.3,0.7` for the groups 0 and 1."""
    shares: dict[str, float] = {}
    for number, part in enumerate(text.split(",")):
        name, equals, share = part.rpartition("=")
        name = name.strip() if equals else str(number)
        if name in shares:
            raise RFairError(f"{option} names the group '{name}' twice. Give it one share.")
        try:
            shares[name] = float(share)
        except ValueError:
            raise RFairError(f"{option} takes shares as in a=0.3,b=0.7, not {text}.") from None
    return shares


def _pair(form: str, example: str) -> Callable[[str, str], tuple[float, float]]:
    def parse(option: str, text: str) -> tuple[float, float]:
        try:
            first, second = map(float, text.split(","))
        except ValueError:
            raise RFairError(f"{option} takes {form}, as in {example}, not {text}.") from None
        return first, second

    return parse


# By an option's metavar.
PARSERS: dict[str, Callable[[str, str], object]] = {
    "SHARES": _shares,
    "LAT,LON": _pair("LAT,LON", "39.95,-75.17"),
    "LOW,HIGH": _pair("LOW,HIGH", "0.2,0.8"),
}
