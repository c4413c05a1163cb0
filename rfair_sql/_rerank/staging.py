"""Takes the ranked reviews from SQL to arrays, and a new order back."""

from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, identifier, literal
from rfair_sql._dataset.expression import Expression
from rfair_sql._db import templates
from rfair_sql._measure.measurement import NO_GROUPING, Measurement
from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.problem import Outcome, Problem

_MADE = ("item_id", "position", "previous_position", "utility")
_FRACTIONAL = ("DOUBLE", "FLOAT", "DECIMAL")


class Staging:
    def __init__(self, measurement: Measurement) -> None:
        self._measurement, self._engine = measurement, measurement.engine
        (self._group,) = measurement.groups
        self._types = self._engine.columns("FROM rfair_reviews")
        self._columns = self._carry_columns()
        self._require_one_query()
        self._before = measurement.table("summary")
        has_query = bool(measurement.searches)
        self._lists = measurement.scratch.table(
            _sql(
                "lists",
                item_rows=measurement.table("item_rows"),
                weights=measurement.table("query_rows" if has_query else "weights"),
                has_query=has_query,
            )
        )

    def problem(self, keep: str | None) -> Problem:
        """`keep` chooses the base score, for a method that has one."""
        engine, measurement = self._engine, self._measurement
        summary = engine.rows(
            f"SELECT group_name, expected_share, exposure_share FROM {self._before} ORDER BY 1"
        )
        if all(exposure is None for *_, exposure in summary):
            raise RFairError(
                "No review gets any attention, so no order is fairer than another. "
                "Check top_k, top_items and the attention options."
            )
        names = [name for name, *_ in summary]
        items = self._arrays(
            "SELECT concat(item_id) AS name, length, weight, coalesce(position, list + 1) AS place "
            f"FROM {self._lists} ORDER BY list"
        )
        item_names = pa.array(items["name"], pa.large_string())
        slots = self._arrays(
            _sql(
                "slots",
                placed=measurement.table("placed"),
                lists=self._lists,
                codes=self._frame(group_name=names, code=np.arange(len(names))),
                curve=self._curve(measurement.settings["top_k"]),
            )
        )
        base, base_sql = self._base(keep, slots)
        lists = Lists(
            lengths=items["length"],
            weights=items["weight"],
            attention=slots["attention"],
            groups=slots["code"],
            base=base,
            shares=np.array([share for _, share, _ in summary]),
        )

        def draws(salt: str) -> Floats:
            cells = {
                "cell": np.arange(len(lists.cells.lists)),
                "item": item_names.take(lists.cells.lists),
                "group_name": pa.array(names).take(lists.cells.groups),
            }
            with engine.registered(pa.table(cells)) as frame:
                select = _sql("draws", cells=frame, salt=salt)
                return np.asarray(engine.arrays(select)["draw"])

        return Problem(
            lists=lists,
            base_sql=base_sql,
            positions=slots["position"],
            utility=slots["utility"],
            group_by=self._group.name,
            is_fractional=any(
                name.lower() == self._group.name.lower() and type_.startswith(_FRACTIONAL)
                for name, type_ in self._types.items()
            ),
            group_names=names,
            item_names=item_names.to_pylist(),
            item_positions=items["place"],
            top_k=measurement.settings["top_k"],
            draws=draws,
        )

    def tables(self, problem: Problem, outcome: Outcome) -> tuple[DuckDBPyRelation, ...]:
        """The reviews and the items in their new order, and the lifts before and after."""
        engine, measurement = self._engine, self._measurement
        moves = self._frame(
            list=problem.lists.owners,
            position=problem.positions,
            previous_position=problem.positions[outcome.order],
        )
        placed = measurement.table("placed")
        joined = {"placed": placed, "lists": self._lists, "moves": moves}
        rows = engine.keep(_sql("rows", columns=self._columns, **joined))
        left_out = {"item_id", "position", *measurement.carried} - {"bucket"}
        measured = [name for name in engine.columns(f"FROM {placed}") if name not in left_out]
        placed = measurement.scratch.table(_sql("placed", columns=measured, **joined))
        moves = self._frame(list=outcome.item_order, position=problem.item_positions)
        items = engine.keep(_sql("items", lists=self._lists, moves=moves))
        with measurement.reordered(
            placed=placed, log=items.alias if measurement.searches else None
        ) as after:
            return (
                rows,
                items,
                engine.keep(_sql("lifts", before=self._before, after=after.table("summary"))),
            )

    def _carry_columns(self) -> dict[str, str]:
        """Takes the input's columns through the ranking, and returns their source by output name.

        A column whose name the output needs for something else gets the prefix `source_`.
        """
        layout, group = self._measurement.layout, self._group
        if group.name.lower() in _MADE:
            raise RFairError(f'The output has its own {group.name}. Write "{group.name} AS name".')
        names = list(self._types)
        is_own_column = Expression(group.expression).is_column(group.name) and (
            group.name.lower() in map(str.lower, names)
        )
        columns = {"utility": "utility"} if layout.utility else {}
        if group != NO_GROUPING and not is_own_column:
            columns[group.name] = "group_1"
        restated = {
            "item_id": layout.item_id,
            "utility": layout.utility,
            "position": None if layout.order_by else "position",
        }
        taken = {*_MADE, *map(str.lower, columns)}
        for number, name in enumerate(names):
            if Expression(restated.get(name.lower()) or "NULL").is_column(name):
                continue
            self._measurement.carried[f"column_{number}"] = identifier(name)
            output = name
            while output.lower() in taken or (output != name and output in names):
                output = f"source_{output}"
            taken.add(output.lower())
            columns[output] = f"column_{number}"
        return columns

    def _require_one_query(self) -> None:
        if not self._measurement.searches:
            return
        weights = self._measurement.table("query_rows")
        found = self._engine.rows(f"SELECT DISTINCT query FROM {weights} ORDER BY 1 LIMIT 3")
        if len(found) > 1:
            raise RFairError(
                "Reviews are re-ranked for one query at a time, and there are several, such as "
                f"{literal(found[0][0])} and {literal(found[1][0])}. Name one, or pass queries=[] "
                "for all items alike."
            )

    def _base(self, keep: str | None, slots: dict[str, Any]) -> tuple[Floats, str]:
        """Each review's base score, and the SQL that gives it."""
        if keep == "utility":
            known = ~np.isnan(slots["utility"])
            if not known.any():
                raise RFairError(
                    'keep="utility" needs a utility, and no review has one. Give one, as in '
                    'utility="votes + 1".'
                )
            lowest = float(slots["utility"][known].min())
            sql = f"coalesce(utility::DOUBLE, {lowest!r}{'' if 'e' in repr(lowest) else 'e0'})"
            return np.where(known, slots["utility"], lowest), sql
        if keep == "order":
            curve = self._arrays(f"SELECT position, exposure FROM {self._curve(None)} ORDER BY 1")
            sql = self._engine.expression(self._measurement.settings["attention"]) + "::DOUBLE"
            return curve["exposure"][curve["position"].searchsorted(slots["position"])], sql
        return np.empty(0), ""

    def _curve(self, top_k: int | None) -> str:
        placed, attention = (
            self._measurement.table("placed"),
            self._measurement.settings["attention"],
        )
        curve = call("_rfair_attention", placed, attention, top_k, "attention", "top_k")
        return self._measurement.scratch.table(f"FROM {curve}")

    def _arrays(self, select: str) -> dict[str, Any]:
        return self._engine.arrays(select)

    def _frame(self, **columns: object) -> str:
        return self._measurement.scratch.frame(pa.table(columns))


def _sql(template: str, **values: object) -> str:
    return templates.render(f"rerank/{template}.sql", **values)
