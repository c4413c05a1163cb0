"""The chain of stages, as their own signatures wire it. `sql/README.md` draws it.

A stage is a private macro with a `-- Stage:` line. Each of its parameters is named after the
earlier stage, or the option, that it takes.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from rfair_sql._base.shipped import shipped
from rfair_sql._options import in_sql

_STAGE = re.compile(r"(?ms)^-- Stage: (.*?)$.*?MACRO _rfair_(\w+)\((.*?)\) AS TABLE")

Supplier = Callable[[str], str | None]
"""Gives the SQL for a parameter, or None for a stage that the statement must make itself."""


@dataclass(frozen=True)
class Stage:
    name: str
    parameters: list[str]
    scope: str
    """The rows that it must see together: `by item`, `by query` or `overall`."""
    is_inlined: bool
    """Whether it is cheaper to make again than to keep."""


@dataclass(frozen=True)
class Statement:
    steps: list[str]
    call: str

    @property
    def ctes(self) -> str:
        return ",\n\n".join(self.steps)

    def __str__(self) -> str:
        # In a stored macro, DuckDB 1.4 takes cubic time to bind the CTEs of one WITH.
        opening = "".join(f"WITH {step}\n\nSELECT * FROM (\n" for step in self.steps)
        return f"{opening}SELECT * FROM {self.call}{')' * len(self.steps)}"


@cache
def stages() -> dict[str, Stage]:
    found = {}
    for path in sorted(shipped("sql").rglob("_rfair_*.sql")):
        if match := _STAGE.search(path.read_text(encoding="utf-8")):
            scope, _, inlined = match[1].partition(", ")
            found[match[2]] = Stage(match[2], re.findall(r"\w+", match[3]), scope, bool(inlined))
    return found


def upstream(
    names: Iterable[str], stop_at: Callable[[str], bool], substitutes: Mapping[str, str] = {}
) -> dict[str, Stage]:
    """These stages, each after those that it needs, less those to stop at and all behind them.

    `substitutes` names, for a stage, another that gives the same rows.
    """
    found: dict[str, Stage] = {}
    pending = list(names)[::-1]
    while pending:
        stage = stages()[substitutes.get(pending[-1], pending[-1])]
        unmade = (name for name in stage.parameters if name in stages() and name not in found)
        if needed := next((name for name in unmade if not stop_at(name)), None):
            pending.append(needed)
        else:
            found[pending.pop()] = stage
    return found


def statement(name: str, supply: Supplier) -> Statement:
    """The query for a stage's rows. The stages that `supply` does not give become CTEs."""

    def call(stage: Stage) -> str:
        arguments = (supply(each) or f"'_rfair_the_{each}'" for each in stage.parameters)
        return f"_rfair_{stage.name}({', '.join(arguments)})"

    *earlier, last = upstream([name], lambda each: supply(each) is not None).values()
    ctes = [
        f"_rfair_the_{stage.name} AS {'NOT ' * stage.is_inlined}MATERIALIZED (\n"
        f"    SELECT * FROM {call(stage)}\n)"
        for stage in earlier
    ]
    return Statement(ctes, call(last))


def in_macro(name: str, options: Iterable[str], supplied: Mapping[str, str]) -> Statement:
    """The same inside a macro that has these options. Any other has its default."""
    arguments = {option: in_sql.default(option) for option in in_sql.OPTIONS}
    arguments |= {option: in_sql.parameter(option) for option in options} | dict(supplied)
    return statement(
        name, lambda each: arguments.get(each) if each in stages() else arguments[each]
    )
