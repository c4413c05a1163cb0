"""Spells a next step as a command, on the data that this run's arguments name."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from rfair_sql._base.steps import Hiding, NextStep
from rfair_sql._cli import config_paths
from rfair_sql._cli.infer import INFER_PARAMETERS
from rfair_sql._options.declaring import declared
from rfair_sql._options.loading import LimitOptions, LoadOptions, SearchOptions
from rfair_sql._options.measuring import LEVELS

if TYPE_CHECKING:
    from rfair_sql import Audit

_LEVELS = {method: level for level, (method, _) in LEVELS.items()} | {"findings": "summary"}
_LOADING = ["reviews", *declared(LoadOptions), *INFER_PARAMETERS]
_SEARCHING = ["query", "queries", *(name for name in declared(SearchOptions) if name != "ties")]
_RUNNING = ["db", *declared(LimitOptions), "engine", "master"]


def spell_as_commands(
    audit: "Audit",
    context: typer.Context,
    groupings: Sequence[str],
    values: Mapping[str, Any] | None = None,
) -> None:
    """From here on, the audit's next steps are commands. `values` stand in for what was typed."""
    from rfair_sql._audit import spell_next_steps

    spell_next_steps(audit, _CommandLine(context, values or context.params, groupings))


@dataclass(frozen=True)
class _CommandLine:
    context: typer.Context
    values: Mapping[str, Any]
    """By parameter, as typed or as a config gave them."""
    groupings: Sequence[str]
    """The names of those that are measured, in the order of --group-by."""

    def __call__(self, step: NextStep, hidden: Hiding) -> str | None:
        """It takes no output, report or gate over, so it replaces no file. Nor does `sample`."""
        command = "audit" if step.method in _LEVELS else step.method
        if self.values.get("engine") == "spark" and (
            command != "audit" or step.method == "profile"
        ):
            return None
        root: Any = self.context.find_root().command
        parameters = {each.name: each for each in root.commands[command].params}
        arguments = [
            argument
            for name, value in self.values_for(step).items()
            if name in parameters and value not in (None, parameters[name].default)
            for argument in _arguments(parameters[name], value, hidden)
        ]
        return " ".join(["rfair", command, *map(_quoted, arguments)])

    def values_for(self, step: NextStep) -> dict[str, Any]:
        def typed(names: Sequence[str]) -> dict[str, Any]:
            return {name: self.values.get(name) for name in names}

        # The database holds the data by now, and the labels, which are costly.
        db = self.values.get("db")
        is_stored = db and os.access(Path(db).expanduser(), os.W_OK)
        values = {} if is_stored else typed(_LOADING)
        texts = dict(
            zip(self.groupings, self.values.get("group_by") or self.groupings, strict=True)
        )
        values["group_by"] = [text for name, text in texts.items() if step.grouping in (None, name)]
        if step.method != "item_fairness":
            values |= typed(_SEARCHING)
        if step.method == "sample":  # There, --infer would label it with the same guesses.
            values = {name: each for name, each in values.items() if not name.startswith("infer")}
            values["output"] = "sample.xlsx"
        if step.query:
            values |= {"query": [step.query]} if values["query"] else {"queries": step.query}
        return values | typed(_RUNNING) | dict(step.options) | {"level": _LEVELS.get(step.method)}


def _arguments(parameter: Any, value: Any, hidden: Hiding) -> Iterator[str]:
    if isinstance(value, bool):
        yield (parameter.opts if value else parameter.secondary_opts)[0]
        return
    is_path = config_paths.is_source(parameter) or parameter.metavar in config_paths.PATHS
    for each in value if isinstance(value, list | tuple) else [value]:
        is_name = parameter.metavar == "NAME|FOLDER" and not Path(each).expanduser().is_dir()
        text = hidden(str(each), is_path=is_path and not is_name)
        if parameter.name == "reviews":
            yield f"./{text}" if text.startswith("-") else text
        else:
            yield from (parameter.opts[0], text)


def _quoted(argument: str) -> str:
    """For a POSIX shell. A character that would act on the terminal is spelt as its bytes."""
    if argument.isprintable():
        return shlex.quote(argument)

    def spelt(letter: str) -> str:
        is_plain = letter.isprintable() and letter not in "'\\"
        return letter if is_plain else "".join(f"\\x{byte:02x}" for byte in os.fsencode(letter))

    return f"$'{''.join(map(spelt, argument))}'"
