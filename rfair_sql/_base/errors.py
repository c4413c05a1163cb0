"""The package's error and warning, and wording that their messages share."""

import difflib
from collections.abc import Collection

from rfair_sql._base.urls import without_credentials

_MOST_NAMES_LISTED = 12


class RFairError(ValueError):
    """Bad input. The message says what is wrong, where, and what to do."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_credentials(message, is_message=True))


class RFairWarning(UserWarning):
    """Something in the data that was kept, but that may bear on the result."""


def suggest(name: str, known: Collection[str]) -> str:
    """A sentence that offers the nearest known name, or lists them when none is near."""
    by_lower_case = {each.lower(): each for each in known}
    if nearest := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    listed = ", ".join(list(known)[:_MOST_NAMES_LISTED])
    more = ", …" if len(known) > _MOST_NAMES_LISTED else ""
    return f"Choose from: {listed}{more}." if known else ""


def require_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise RFairError(f"{option} cannot be '{value}'. {suggest(str(value), choices)}")
