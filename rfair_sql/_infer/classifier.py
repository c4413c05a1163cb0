"""What every classifier offers to the code that stores its labels."""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from rfair_sql._base.errors import RFairError

SENTIMENTS = NEGATIVE, NEUTRAL, POSITIVE = "negative", "neutral", "positive"
UNNAMED = "the Python function "
"""Starts the method of a function with no `model`. It may change unseen, so no label is reused."""


@dataclass(frozen=True)
class Failure:
    """Stands in for the label of a value that got none."""

    reason: str


# Outcomes by value, in any order. Each dict is stored as soon as it is yielded.
Outcomes = Generator[dict[str, str | Failure], None, None]


@dataclass(frozen=True)
class Classifier:
    """`label` loads its model on the first call, so a run with nothing to label loads none."""

    method: str  # Shown to readers. Stored labels are reused when it is the same.
    label: Callable[[Sequence[str]], Outcomes]


def batches(values: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def version_of(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def import_extra(module: str, *, extra: str, packages: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise RFairError(
            f"This needs the '{extra}' extra ({error}).\n"
            f'In a clone of rfair-sql, run: pip install ".[{extra}]"\n'
            f"Anywhere else, run: pip install {packages}"
        ) from error
