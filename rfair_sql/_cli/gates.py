"""The gates, which turn findings into an exit status."""

from typer import Exit

import rfair_sql
from rfair_sql._base.messages import say

_MOST_REASONS = 5


def fail_on_disparity(found: "rfair_sql.Answer | rfair_sql.Findings") -> None:
    """A gate that tested nothing has not passed."""
    disparities, untested = found.disparities, found.untested
    _explain("Failed on a disparity.", disparities[:1])
    _explain("The gate cannot judge.", untested)
    if disparities or untested:
        raise Exit(2 if untested else 1)


def require_parity(unproven: list[str]) -> None:
    _explain("Parity is not shown.", unproven)
    if unproven:
        raise Exit(1)


def _explain(opening: str, reasons: list[str]) -> None:
    for number, reason in enumerate(reasons[:_MOST_REASONS]):
        say(reason if number else f"{opening} {reason}")
