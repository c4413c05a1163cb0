"""Finds the reviews inside JSON by a path such as `places.reviews`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

EACH = "*"
"""As a step of a path: each value of an object."""
_SEARCHED = 50
# Each review gets a copy of the lists and objects around it, unless one has more characters.
_LONGEST_NESTED = 10_000

Level = tuple[str, dict[str, Any]]
"""The name of an enclosing object, and its other fields."""


@dataclass
class RecordPath:
    text: str
    _fields: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By depth, where a review's own is 0."""
    _too_long: set[tuple[str, str]] = field(default_factory=set)

    @property
    def is_found(self) -> bool:
        return bool(self._fields)

    def study(self, values: Iterable[Any]) -> None:
        """Notes every name first, so that no review takes its item's `rating` for its own."""
        measured: tuple[Level, ...] = ()
        for value in values:
            for levels, record in _walk(value, self.text.split("."), "parent", ()):
                self._note_lengths(each for each in levels if not any(each is m for m in measured))
                measured = levels
                fields = [record if isinstance(record, dict) else {}, *(f for _, f in levels[::-1])]
                for depth, names in enumerate(fields):
                    self._fields[depth].update(str(name).lower() for name in names)

    def records_in(self, value: Any) -> Iterator[Any]:
        for levels, record in _walk(value, self.text.split("."), "parent", ()):
            if isinstance(record, dict):
                for depth, (level, fields) in enumerate(levels[::-1], 1):
                    record = record | {
                        self._name(name, level, depth): part
                        for name, part in fields.items()
                        if (level, name) not in self._too_long
                    }
            yield record

    def _note_lengths(self, levels: Iterable[Level]) -> None:
        self._too_long.update(
            (level, name)
            for level, fields in levels
            for name, part in fields.items()
            if isinstance(part, list | dict) and len(repr(part)) > _LONGEST_NESTED
        )

    def _name(self, name: str, level: str, depth: int) -> str:
        while any(str(name).lower() in self._fields[nearer] for nearer in range(depth)):
            name = f"{level}_{name}"
        return name


def paths_in(value: Any, steps: Sequence[str] = ()) -> Iterator[tuple[str, dict[str, Any]]]:
    """Some of the records inside a value, each with its path."""
    if isinstance(value, list):
        for element in value[:_SEARCHED]:
            yield from paths_in(element, steps)
    elif isinstance(value, dict) and _is_keyed(value) and _are_alike(value):
        yield from paths_in([*value.values()], steps or [EACH])
    elif isinstance(value, dict):
        if steps:
            yield ".".join(steps), value
        for name, part in islice(value.items(), _SEARCHED):
            yield from paths_in(part, [*steps, str(name)])


def _walk(
    value: Any, steps: list[str], name: str, levels: tuple[Level, ...]
) -> Iterator[tuple[tuple[Level, ...], Any]]:
    """`name` is that of the field which holds the value."""
    if isinstance(value, list):
        for element in value:
            yield from _found(element, steps, name, levels)
    elif not isinstance(value, dict):
        if not steps and value not in (None, ""):
            yield levels, value
    elif steps and steps[0] in value:
        others = {key: part for key, part in value.items() if key != steps[0]}
        yield from _walk(value[steps[0]], steps[1:], steps[0], (*levels, (name, others)))
    elif steps[:1] == [EACH] or _is_keyed(value):
        column = f"{name}_key" if levels else "key"
        rest = steps[1:] if steps[:1] == [EACH] else steps
        for key, part in value.items():
            yield from _found(part, rest, name, (*levels, (name, {column: key})))
    elif not steps and value:
        yield levels, value


def _found(
    value: Any, steps: list[str], name: str, levels: tuple[Level, ...]
) -> Iterable[tuple[tuple[Level, ...], Any]]:
    """At the end of the path, an object in a collection is a review, whatever it holds."""
    is_review = not steps and isinstance(value, dict)
    return [(levels, value)] if is_review else _walk(value, steps, name, levels)


def _is_keyed(value: dict[str, Any]) -> bool:
    """Whether its keys are ids, and no fields: it holds nothing but records."""
    parts = [
        each for part in value.values() for each in (part if isinstance(part, list) else [part])
    ]
    return any(parts) and all(isinstance(part, dict | None) for part in parts)


def _are_alike(value: dict[str, Any]) -> bool:
    firsts = [part[0] if isinstance(part, list) else part for part in value.values() if part]
    return len(firsts) > 1 and bool(set.intersection(*(set(each or ()) for each in firsts)))
