"""Turns declared options into flags. A parameter that is a group stands for all of its options.

A group is a TypedDict of `rfair_sql._options`, or a dataclass of parameters. `Annotated[Group,
"prefix_"]` puts a prefix before each name.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from typing import Annotated, Any, Literal, get_args, is_typeddict

import typer

from rfair_sql._cli.parsing import PARSERS, depth
from rfair_sql._options.declaring import DEPTH, Option, declared

_NUMBERS = {"N": int, "X": float, "P": float}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**values: Any) -> None:
        _call(command, values)

    # An option of several groups, as `ties` is, has one flag.
    parameters = list({each.name: each for each in _flattened(command)}.values())
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def given(group: Any, options: Any, prefix: str = "") -> list[str]:
    """The flags of those of a group's options that are not at their default."""
    changed = [name for name, each in declared(group).items() if options[name] != each.default]
    return [flag(prefix + name) for name in changed]


def _group_of(annotation: Any) -> tuple[Any, str] | None:
    group, prefix, *_ = (*get_args(annotation), annotation, "")
    return (group, prefix) if is_typeddict(group) else None


def _flattened(function: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if found := _group_of(parameter.annotation):
            group, prefix = found
            yield from (_parameter(prefix + name, each) for name, each in declared(group).items())
        elif is_dataclass(parameter.annotation):
            yield from _flattened(parameter.annotation)
        else:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    type_: Any = (
        Literal[option.choices] if option.choices else _NUMBERS.get(option.metavar or "", str)
    )
    type_ = bool if isinstance(option.default, bool) else list[type_] if option.repeats else type_
    fallback = option.fallback
    fallback = ",".join(map(str, fallback)) if isinstance(fallback, tuple) else fallback
    help_ = option.help + " Repeatable." * option.repeats
    help_ += "" if fallback is None else f"  [default: {fallback}]"
    parser = depth if option.metavar == DEPTH else None
    spelt = typer.Option(
        option.flag or flag(name), metavar=option.metavar, help=help_, parser=parser
    )
    annotation: Any = Annotated[type_ | None if option.default is None else type_, spelt]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=option.default, annotation=annotation)


def _call(function: Any, values: dict[str, Any]) -> Any:
    def argument(name: str, annotation: Any) -> Any:
        if found := _group_of(annotation):
            group, prefix = found
            return {
                key: _parsed(prefix + key, each, values) for key, each in declared(group).items()
            }
        return _call(annotation, values) if is_dataclass(annotation) else values[name]

    parameters = inspect.signature(function).parameters.values()
    return function(**{each.name: argument(each.name, each.annotation) for each in parameters})


def _parsed(name: str, option: Option, values: dict[str, Any]) -> Any:
    parser = PARSERS.get(option.metavar or "")
    return parser(flag(name), values[name]) if parser and values[name] is not None else values[name]
