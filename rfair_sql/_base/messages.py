"""Notes and warnings, and the way onto standard error."""

import inspect
import logging
import sys
import warnings

from rfair_sql._base.errors import RFairWarning
from rfair_sql._base.words import harmless

NOTES = logging.getLogger("rfair_sql.notes")
"""What a long step has done, at level INFO. The command line shows it."""


def say(message: str) -> None:
    print(harmless(message, keep="\t\n"), file=sys.stderr)


def warn(message: str) -> None:
    """Warns, and points at the user's own line of code."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith(("rfair_sql.", "contextlib")):
        level, frame = level + 1, frame.f_back
    warnings.warn(harmless(message, keep="\t\n"), RFairWarning, stacklevel=level)
