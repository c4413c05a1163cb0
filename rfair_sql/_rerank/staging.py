"""Takes the ranked reviews from SQL to arrays, and a new order back."""

import re
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow as pa

from rfair_sql import _templates
from rfair_sql._errors import RFairError
from rfair_sql._measurement import Measurement
from rfair_sql._quoting import call, identifier, literal
from rfair_sql._rerank.lists import Floats, Lists
from rfair_sql._rerank.problem import Outcome, Problem

_SOLE_GROUP = "all"
_NO_GROUPING = "no grouping"
UNGROUPED = f"'{_SOLE_GROUP}' AS {identifier(_NO_GROUPING)}"
_MADE = ("item_id", "position", "previous_position", "utility")


class Stage:
    """Its relations are temporary ones, valid until `scratch` closes."""

    def __init__(self, measurement: Measurement, scratch: ExitStack) -> None:
        self._measurement, self._engine, self._scratch = measurement, measurement.engine, scratch
        (self._group,) = measurement.groups
        self._is_grouped = self._group.name != _NO_GROUPING
        self._columns = self._carry_columns()
        self._require_one_query()
        self.before = self._table(measurement.summary_table())
        self._lists = self._table(
            _sql(
                "lists",
                item_rows=measurement.item_rows,
                weights=measurement.weights,
                has_query=measurement.has_queries,
            )
        )

    def problem(self, keep: str | None) -> Problem:
        """`keep` chooses the base score, for a method that has one."""
        engine, measurement = self._engine, self._measurement
        summary = engine.rows(
            f"SELECT group_name, expected_share, exposure_share FROM {self.before} ORDER BY 1"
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
                placed=measurement.placed,
                lists=self._lists,
                codes=self._frame(group_name=names, code=np.arange(len(names))),
                curve=self._curve(measurement.settings.top_k),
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
                return np.asarray(engine.run(select).fetchnumpy()["draw"])

        return Problem(
            lists=lists,
            base_sql=base_sql,
            positions=slots["position"],
            utility=slots["utility"],
            group_by=self._group.name,
            group_names=names,
            item_names=item_names.to_pylist(),
            item_positions=items["place"],
            top_k=measurement.settings.top_k,
            draws=draws,
        )

    def rows(self, problem: Problem, outcome: Outcome) -> str:
        """The query for the reviews in their new order."""
        moves = self._frame(
            list=problem.lists.owners,
            position=problem.positions,
            previous_position=problem.positions[outcome.order],
        )
        placed = self._measurement.placed
        return _sql("rows", placed=placed, lists=self._lists, moves=moves, columns=self._columns)

    def items(self, problem: Problem, outcome: Outcome) -> str:
        """The query for the items in their new order."""
        moves = self._frame(list=outcome.item_order, position=problem.item_positions)
        return _sql("items", lists=self._lists, moves=moves)

    def after(self, rows: str, items: str) -> str:
        """The summary of the tables that hold `rows` and `items`, measured afresh."""
        settings, weights = self._measurement.settings, self._measurement.weights
        sole_group = None if self._is_grouped else _SOLE_GROUP
        select = _sql("ranked", rows=rows, group=self._group.name, sole_group=sole_group)
        ranked = self._scratch.enter_context(self._engine.scratch(select, kind="VIEW"))
        item_rows = self._macro(
            "_rfair_item_rows", ranked, settings.attention, settings.top_k, None
        )
        if self._measurement.has_queries:
            cuts = settings.item_attention, settings.top_items
            weights = self._macro("_rfair_query_weights", items, *cuts)
        sums = self._macro("_rfair_query_sums", item_rows, weights)
        return self._table(f"FROM {settings.summary_call(sums, weights)}")

    def _carry_columns(self) -> dict[str, str]:
        """Takes the input's columns through the ranking, and returns their source by output name.

        A column whose name the output needs for something else gets the prefix `source_`.
        """
        dataset, group = self._measurement.catalog.dataset, self._group
        if group.name.lower() in _MADE:
            raise RFairError(f'The output has its own {group.name}. Write "{group.name} AS name".')
        names = list(self._engine.columns("FROM rfair_reviews"))
        columns = {"utility": "utility"} if dataset.utility else {}
        if self._is_grouped and not any(_is_column(group.expression, group.name, n) for n in names):
            columns[group.name] = "group_1"
        restated = {
            "item_id": dataset.item_id,
            "utility": dataset.utility,
            "position": None if dataset.order_by else "position",
        }
        taken = {*_MADE, *map(str.lower, columns)}
        for number, name in enumerate(names):
            if _is_column(restated.get(name.lower()), name, name):
                continue
            self._measurement.extra.append(f"{identifier(name)} AS _rfair_column_{number}")
            output = name
            while output.lower() in taken or (output != name and output in names):
                output = f"source_{output}"
            taken.add(output.lower())
            columns[output] = f"_rfair_column_{number}"
        return columns

    def _require_one_query(self) -> None:
        if not self._measurement.has_queries:
            return
        weights = self._measurement.weights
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
            attention = call("_rfair_expression_sql", self._measurement.settings.attention)
            sql = f"{self._engine.value(f'SELECT {attention}')}::DOUBLE"
            return curve["exposure"][curve["position"].searchsorted(slots["position"])], sql
        return np.empty(0), ""

    def _curve(self, top_k: int | None) -> str:
        placed, attention = self._measurement.placed, self._measurement.settings.attention
        return self._macro("_rfair_attention", placed, attention, top_k, "attention", "top_k")

    def _arrays(self, select: str) -> dict[str, Any]:
        return dict(self._engine.run(select).fetchnumpy())

    def _frame(self, **columns: object) -> str:
        return self._scratch.enter_context(self._engine.registered(pa.table(columns)))

    def _macro(self, macro: str, *arguments: object) -> str:
        return self._table(f"FROM {call(macro, *arguments)}")

    def _table(self, select: str) -> str:
        return self._scratch.enter_context(self._engine.scratch(select))


def _is_column(expression: str | None, *names: str) -> bool:
    """Whether an expression is just a column of the reviews, which has each of these names."""
    column = re.sub(r"^reviews\.", "", (expression or "").lower())
    return all(column in (name.lower(), identifier(name.lower())) for name in names)


def _sql(template: str, **values: object) -> str:
    return _templates.render(f"rerank/{template}.sql", **values)
