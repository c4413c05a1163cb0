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
from rfair_sql._options.measuring import DEPTHS

_STAGE = re.compile(r"(?ms)^-- Stage: (.*?)$.*?MACRO _rfair_(\w+)\((.*?)\) AS TABLE")

WITHOUT_TOTALS: dict[str, object] = {"has_totals": False} | dict.fromkeys(
    ["coverage", "hidden_reviews", "hidden_ratings", "hidden_power_sums"]
)
"""The arguments that leave out the stages which only published totals need."""

FOR_LEADS = {
    "counted_rows": "lead_rows",
    "units": "lead_units",
    "lag_sums": "lead_lags",
    "reviewer_power_sums": "lead_powers",
}
"""The stages that stand in for others, so that the summary's tests apply to `discover`'s leads."""

Supplier = Callable[[str], str | None]
"""Gives the SQL for a parameter, or None for a stage that the statement must make itself."""


@dataclass(frozen=True)
class Stage:
    name: str
    parameters: list[str]
    scope: str
    """The rows that it must see together: `by item`, `by query` or `overall`, for example."""
    is_inlined: bool
    """Whether it is cheaper to make again than to keep."""
    is_at_each_depth: bool
    """Whether its rows are those under each of `DEPTHS` as `top_k`, one after another."""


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
            scope, _, kind = match[1].partition(", ")
            parameters = re.findall(r"\w+", match[3])
            found[match[2]] = Stage(
                match[2], parameters, scope, kind == "inlined", kind == "at each depth"
            )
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


def statement(
    name: str, supply: Supplier, prefix: str = "_rfair_the_", substitutes: Mapping[str, str] = {}
) -> Statement:
    """The query for a stage's rows. The stages that `supply` does not give become CTEs."""

    def call(stage: Stage) -> str:
        arguments = (supply(each) or f"'{prefix}{each}'" for each in stage.parameters)
        return f"_rfair_{stage.name}({', '.join(arguments)})"

    def at_depth(stage: Stage, depth: int) -> str:
        """It shares the stages that the depth does not bear on."""

        def supply_there(each: str) -> str | None:
            if each in stages() and not takes_depth(each):
                return supply(each) or f"'{prefix}{each}'"
            return str(depth) if each == "top_k" else supply(each)

        return f"({statement(stage.name, supply_there, f'_rfair_at_{depth}_')})"

    def takes_depth(name: str) -> bool:
        return any("top_k" in each.parameters for each in upstream([name], is_given).values())

    def is_given(name: str) -> bool:
        return supply(name) is not None

    def rows(stage: Stage) -> str:
        if stage.is_at_each_depth:
            return " UNION ALL ".join(at_depth(stage, depth) for depth in DEPTHS)
        return f"SELECT * FROM {call(stage)}"

    *earlier, (_, last) = upstream([name], is_given, substitutes).items()
    ctes = [
        f"{prefix}{role} AS {'NOT ' * stage.is_inlined}MATERIALIZED (\n    {rows(stage)}\n)"
        for role, stage in earlier
    ]
    return Statement(ctes, call(last))


def in_macro(name: str, options: Iterable[str], supplied: Mapping[str, str]) -> Statement:
    """The same inside a macro that has these options. Any other has its default."""
    arguments = {option: in_sql.default(option) for option in in_sql.OPTIONS}
    arguments |= {option: in_sql.parameter(option) for option in options} | dict(supplied)
    return statement(
        name,
        lambda each: arguments.get(each) if each in stages() else arguments[each],
        substitutes=FOR_LEADS if "attributes" in supplied else {},
    )
