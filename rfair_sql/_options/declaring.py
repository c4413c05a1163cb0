"""How options are declared: a TypedDict per group, each key annotated with its `Option`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from rfair_sql._base.checks import require_count, require_depth
from rfair_sql._base.errors import require_choice, suggest

_Function = TypeVar("_Function", bound=Callable[..., Any])

DEPTH = "N|all"
"""The metavar of an option that takes a number of positions, or "all" for whole lists."""


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    """On the command line: N takes a whole number, X and P any number, and the others text."""
    default: Any = None
    fallback: Any = None
    """What None comes to, where it must be told from a given value. It is the default in SQL."""
    choices: tuple[str, ...] = ()
    least: int | None = None
    """Makes it a whole number, from this up."""
    repeats: bool = False
    flag: str | None = None
    """Its spelling on the command line, if that does not follow from its name."""
    per_review: Literal["given", "optional"] | None = None
    """Makes it an expression that `ranked_reviews` carries, as a column of the option's name.
    If it is not given, that is NULL or, with `optional`, the source's own column of that name."""


def declared(group: Any) -> dict[str, Option]:
    return {name: get_args(hint)[1] for name, hint in group.__annotations__.items()}


def filled(group: Any, given: Mapping[str, Any]) -> Any:
    """Every option of a group: those given, once they are checked, and the others' defaults."""
    options = declared(group)
    for name, value in given.items():
        if (option := options.get(name)) is None:
            raise TypeError(f"There is no option '{name}' here. {suggest(name, options)}")
        if option.choices and (value is not None or option.default is not None):
            require_choice(name, value, option.choices)
        if option.least is not None and value is not None:
            require_count(name, value, least=option.least)
        if option.metavar == DEPTH and value is not None:
            require_depth(name, value)
    return {name: given.get(name, option.default) for name, option in options.items()}


def picked(group: Any, given: Mapping[str, Any]) -> Any:
    """Those of the given options that belong to a group."""
    return {name: value for name, value in given.items() if name in group.__annotations__}


def without_none(given: Mapping[str, Any]) -> Any:
    return {name: value for name, value in given.items() if value is not None}


def spelt_out(function: _Function) -> _Function:
    """Shows `**options: Unpack[Group]` as the keywords that it stands for, as in `help`."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    (group,) = get_args(rest.annotation)
    for name, hint in group.__annotations__.items():
        type_, option = get_args(hint)
        named.append(
            inspect.Parameter(name, rest.KEYWORD_ONLY, default=option.default, annotation=type_)
        )
    function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
    return function
