"""Takes the ranked reviews from SQL to arrays, and a new order back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, literal
from rfair_sql._db import templates
from rfair_sql._expressions.expression import Expression
from rfair_sql._options.reranking import MADE_COLUMNS
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._rerank.aftermath import Aftermath
from rfair_sql._rerank.lists import Floats, Lists, Mask, narrow
from rfair_sql._rerank.problem import Outcome, Problem
from rfair_sql._resolve.groups import NO_GROUPING


class _Standing(NamedTuple):
    codes: dict[tuple[str, str], int]
    shares: dict[str | None, Floats]
    unfair: dict[str | None, Mask]
    lifts: Floats


class Staging:
    def __init__(self, measurement: Measurement) -> None:
        self._measurement, self._engine = measurement, measurement.engine
        # A policy takes its groupings by name, however they were given.
        numbered = sorted(enumerate(measurement.groups, 1), key=lambda each: each[1].name.encode())
        self._groups = {f"group_{number}": group for number, group in numbered}
        self._types = self._engine.columns("FROM rfair_reviews")
        self._source_columns = measurement.request.columns.source_columns
        self._columns = self._output_columns()
        self._require_one_query()
        settings = measurement.settings
        is_one_query = bool(measurement.searches) and not settings["pooled"]
        self.can_move_items = is_one_query and not (
            settings["slice_by"] or measurement.layout.snapshot
        )
        query_rows = measurement.table("query_rows") if is_one_query else None
        select = _sql("lists", weights=measurement.table("weights"), query_rows=query_rows)
        self.lists = measurement.scratch.table(select)
        self._reviews = measurement.scratch.view(measurement.select("named_reviews"))

    def problem(self, keep: str | None) -> Problem:
        """`keep` chooses the base score, for a method that has one."""
        engine, measurement = self._engine, self._measurement
        codes, shares, unfair, lifts = self._groups_as_they_stand()
        combinations = engine.rows(
            f"SELECT DISTINCT {', '.join(self._groups)} FROM {self._reviews} ORDER BY ALL"
            if len(self._groups) > 1
            else f"SELECT unnest({literal([name for _, name in codes])})"
        )
        labels = dict(zip(self._groups, zip(*combinations, strict=True), strict=True))
        members = [[codes[self._groups[key].name, name] for name in labels[key]] for key in labels]
        items = engine.arrays(
            "SELECT concat(item_id) AS name, length, weight, coalesce(position, list + 1) AS place,"
            f" coalesce(list_position({literal(list(shares))}::VARCHAR[], slice), 0) - 1 AS slice "
            f"FROM {self.lists} ORDER BY list"
        )
        item_names = pa.array(items["name"], pa.large_string())
        slots = engine.arrays(
            _sql(
                "slots",
                labelled_reviews=self._reviews,
                lists=self.lists,
                codes=self._stored({**labels, "code": np.arange(len(combinations))}),
                group_columns=list(labels),
                curve=self._curve(measurement.request.top_k),
            )
        )
        lists = Lists(
            lengths=items["length"],
            weights=items["weight"],
            attention=slots["attention"],
            groups=narrow(slots.pop("code")),
            base=self._base(keep, slots),
            positions=narrow(slots.pop("position")),
            shares=next(iter(shares.values())),
            members=np.array(members) if len(members) > 1 else None,
        )

        def draws(salt: str) -> Floats:
            cells = {
                "cell": np.arange(len(lists.cells.lists)),
                "item": item_names.take(lists.cells.lists),
                "group_name": pa.array(map(":".join, combinations)).take(lists.cells.groups),
            }
            with engine.registered(pa.table(cells)) as frame:
                select = _sql("draws", cells=frame, salt=salt)
                return np.asarray(engine.arrays(select)["draw"])

        return Problem(
            lists=lists,
            list_slices=items["slice"],
            shares=shares,
            unfair=unfair,
            lifts=lifts,
            utility=slots["utility"],
            group_by=[grouping for grouping, _ in codes],
            group_names=[name for _, name in codes],
            item_names=item_names.to_pylist(),
            item_positions=items["place"],
            can_move_items=self.can_move_items,
            top_k=measurement.request.top_k,
            given_top_k=measurement.request.given_top_k,
            draws=draws,
        )

    def tables(
        self, problem: Problem, outcome: Outcome
    ) -> tuple[DuckDBPyRelation, DuckDBPyRelation, Aftermath]:
        """The reviews and the items in their new order, and what measures them."""
        engine, measurement, positions = self._engine, self._measurement, problem.lists.positions
        moves = {"list": problem.lists.owners, "position": positions}
        moves["previous_position"] = positions[outcome.order]
        joined = {
            "labelled_reviews": self._reviews,
            "lists": self.lists,
            "moves": self._stored(moves),
        }
        # From here on DuckDB does the work, and can spill.
        del moves
        problem.lists.forget()
        rows = engine.keep(_sql("rows", columns=self._columns, **joined))
        left_out = {"item", "item_id", "position", "tie_first", "tie_last", "review_row"}
        left_out |= set(self._source_columns.values())
        measured = [
            n for n in engine.columns(f"FROM {joined['labelled_reviews']}") if n not in left_out
        ]
        places = self._stored({"list": outcome.item_order, "position": problem.item_positions})
        items = engine.keep(_sql("items", lists=self.lists, moves=places))
        return (
            rows,
            items,
            Aftermath(measurement, _sql("moved", columns=measured, **joined), items),
        )

    def _groups_as_they_stand(self) -> _Standing:
        """One that no reader sees has no share."""
        measurement = self._measurement
        rows = self._engine.records(
            _sql(
                "standing",
                lifts=measurement.table("lifts"),
                verdicts=measurement.table("verdicts"),
            )
        )
        if not any(row["share"] for row in rows):
            raise RFairError(
                "No review gets any attention, so no order is fairer than another. "
                "Check top_k, top_items and the attention options."
            )
        groups = sorted({(row["group_by"], row["group_name"]) for row in rows})
        codes = {group: code for code, group in enumerate(groups)}
        found = _Standing(codes, {}, {}, np.zeros(len(codes)))
        for row in rows:
            code, part = codes[row["group_by"], row["group_name"]], row["slice"]
            found.shares.setdefault(part, np.zeros(len(codes)))[code] = row["share"]
            found.unfair.setdefault(part, np.zeros(len(codes), bool))[code] = row["is_unfair"]
            found.lifts[code] = row["lift"]
        return found

    def _output_columns(self) -> dict[str, str]:
        """By the output's name for it, each column of `labelled_reviews` that it shows.

        A column whose name the output needs for something else gets the prefix `source_`.
        """
        layout, names = self._measurement.layout, list(self._types)
        columns = {name: name for name in ("snapshot", "utility") if getattr(layout, name)}
        for column, group in self._groups.items():
            if (name := group.name).lower() in MADE_COLUMNS:
                raise RFairError(f'The output has its own {name}. Write "{name} AS name".')
            is_own_column = name.lower() in map(str.lower, names)
            is_own_column &= Expression(group.expression).is_column(name)
            # An inferred label is a guess, and must not stand beside a person's name.
            if group != NO_GROUPING and not is_own_column and not group.method:
                columns[name] = column
        # Under their own names, the source's ties would be read as those of the new order.
        taken = {*MADE_COLUMNS, "tie_first", "tie_last", *map(str.lower, columns)}
        for name, carried in self._source_columns.items():
            output = name
            while output.lower() in taken or (output != name and output in names):
                output = f"source_{output}"
            taken.add(output.lower())
            columns[output] = carried
        return columns

    def _require_one_query(self) -> None:
        if not self._measurement.searches or self._measurement.settings["pooled"]:
            return
        weights = self._measurement.table("query_rows")
        found = self._engine.rows(f"SELECT DISTINCT query FROM {weights} ORDER BY 1 LIMIT 3")
        if len(found) > 1:
            raise RFairError(
                "Reviews are re-ranked for one query at a time, and there are several, such as "
                f"{literal(found[0][0])} and {literal(found[1][0])}. Name one, pass pooled=True "
                "(--pooled) for one policy over all of them, or queries=[] for all items alike."
            )

    def _base(self, keep: str | None, slots: dict[str, Any]) -> Floats:
        """Each review's base score."""
        if keep == "utility":
            known = ~np.isnan(slots["utility"])
            if not known.any():
                raise RFairError(
                    'keep="utility" needs a utility, and no review has one. Give one, as in '
                    'utility="votes + 1".'
                )
            return np.asarray(np.where(known, slots["utility"], slots["utility"][known].min()))
        if keep == "order":
            curve = self._engine.arrays(
                f"SELECT position, exposure FROM {self._curve(None)} ORDER BY 1"
            )
            return np.asarray(curve["exposure"][curve["position"].searchsorted(slots["position"])])
        return np.empty(0)

    def _curve(self, top_k: int | None) -> str:
        ranked = self._measurement.table("ranked_reviews")
        attention = self._measurement.settings["attention"]
        curve = call("_rfair_attention", ranked, attention, top_k, "attention", "top_k")
        return self._measurement.scratch.table(f"FROM {curve}")

    def _stored(self, columns: Mapping[str, object]) -> str:
        with self._engine.registered(pa.table(columns)) as frame:
            return self._measurement.scratch.table(f"FROM {frame}")


def _sql(template: str, **values: object) -> str:
    return templates.render(f"rerank/{template}.sql", **values)
