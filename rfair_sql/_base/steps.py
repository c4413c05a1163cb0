"""What to run next, apart from how it is spelt: as a call in Python, or as a command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, kw_only=True)
class NextStep:
    purpose: str
    method: str
    """Of `Audit`."""
    options: Mapping[str, object]
    """Those of the method that are not at their default."""
    grouping: str | None = None
    """The name of the one to keep, if not all."""
    query: str | None = None
    """The same among the added queries."""


class Hiding(Protocol):
    def __call__(self, text: str, *, is_path: bool = False) -> str:
        """The text of an argument, less what its reader may not see."""


Spelling = Callable[[NextStep, Hiding], str | None]
"""Gives the text to paste, or None if the step cannot be taken there."""
