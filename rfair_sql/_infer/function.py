"""A classifier made of the user's own function."""

import dis
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import CodeType
from typing import Any

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import UNKNOWN
from rfair_sql._infer.classifier import Classifier, Outcomes, batches, version_of

Function = Callable[[list[str]], Iterable[object]]

_BATCH = 256


def by_function(function: Function, *, group: str, model: str | None) -> Classifier:
    name = getattr(function, "__name__", type(function).__name__)

    def label(values: Sequence[str]) -> Outcomes:
        for batch in batches(values, _BATCH):
            labels = _checked(function(list(batch)), name, len(batch))
            yield dict(zip(batch, labels, strict=True))

    version = version_of(_recipe((group, function, _settings(function))))
    return Classifier(f"Python function, {model or f'{name} (version {version})'}", label)


def _checked(result: object, name: str, expected: int) -> list[str]:
    rule = f"{name} must return one label for each value, in order"
    import pandas as pd  # Here, as an audit of files has no other need of it.

    if isinstance(result, str | Mapping | set | pd.DataFrame) or not isinstance(result, Iterable):
        raise RFairError(f"{rule}, as a list, not a {type(result).__name__}.")
    labels = list(result)
    if len(labels) != expected:
        raise RFairError(f"{rule}, but gave {len(labels)} for {expected}.")
    for label in labels:
        if not pd.api.types.is_scalar(label):
            raise RFairError(f"{rule}: text, a number or None, not a {type(label).__name__}.")
    return [UNKNOWN if pd.isna(label) else str(label) for label in labels]


def _settings(function: Function) -> tuple[object, ...]:
    """The outer variables that a function reads, less those that it sets, such as counters."""
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return ()
    outer = inspect.getclosurevars(function)
    assigned = {step.argval for step in dis.get_instructions(function) if "STORE" in step.opname}
    variables = {**outer.globals, **outer.nonlocals}
    return tuple((name, variables[name]) for name in sorted(variables.keys() - assigned))


def _recipe(thing: Any) -> object:
    """What a function's code and arguments say, in a form that is the same in every process."""
    match thing:
        case None | str() | bytes() | int() | float():
            return thing
        case tuple():
            return [_recipe(part) for part in thing]
        case frozenset():
            return sorted(repr(_recipe(part)) for part in thing)
        case partial():
            return _recipe((thing.func, thing.args, tuple(thing.keywords.items())))
        case CodeType():
            return _recipe((thing.co_code, thing.co_names, thing.co_consts))
        case object(__code__=code, __defaults__=defaults, __kwdefaults__=named):
            return _recipe((code, defaults, tuple((named or {}).items())))
        case _:
            return type(thing).__name__
