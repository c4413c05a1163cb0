"""Measures both orders afresh, at any depth. It holds its own rows, and outlasts a new `load`."""

from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyRelation

from rfair_sql._base.quoting import literal
from rfair_sql._db import templates
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import TOP_K, TestOptions
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._resolve.attributes import with_few_values
from rfair_sql._resolve.searches import Searches

_FIRST_FEW = 3


class Aftermath:
    def __init__(self, measurement: Measurement, moved: str, items: DuckDBPyRelation) -> None:
        """`moved` is a query for the reviews in their new places, and `items` the new query."""
        self._like, self._engine = measurement, measurement.engine
        self._moved = self._engine.keep(moved).alias
        self._logs: tuple[str | None, str | None] = None, None
        if measurement.searches:
            log = self._engine.keep(f"FROM {measurement.table('query_rows')}").alias
            self._logs = log, log if measurement.settings["pooled"] else items.alias

    def lifts(self, before: str) -> DuckDBPyRelation:
        with self._measurement(self._moved, self._logs[1]) as after:
            return self._engine.keep(
                self._side_by_side(before, after.table("verdicts"), after, None)
            )

    def disparities_within_items(self, groupings: list[str]) -> list[dict[str, Any]]:
        """Those of the new order, in the lists that share a value of some column of the items."""
        like, tests = self._like, {}
        if "items" not in like.ranking.columns or like.searches:
            return []
        key = self._engine.evaluate("_rfair_key_sql", "moved.item_id")
        for column in with_few_values(like.ranking, "items"):
            sliced = like.scratch.view(
                f"SELECT moved.* REPLACE (items.value AS slice_by) FROM {self._moved} AS moved "
                f"LEFT JOIN (SELECT _rfair_key, {column.expression} AS value "
                f"FROM {like.ranking.keyed('items')} AS items) AS items ON _rfair_key = {key}"
            )
            with self._measurement(sliced, None) as after:
                table = after.under(slice_by=column.name).table("tests")
                tests[column.name] = like.scratch.table(f"FROM {table}")
        if not tests:
            return []
        thresholds = {name: literal(each.default) for name, each in declared(TestOptions).items()}
        shared = {"groupings": groupings, "cut_lists": like.table("cut_lists"), **thresholds}
        return self._engine.records(templates.render("rerank/within.sql", tests=tests, **shared))

    def depths(self) -> DuckDBPyRelation:
        top_k = self._like.request.top_k or TOP_K
        longest = self._engine.value(f"SELECT max(position) FROM {self._moved}")
        depths = sorted(
            {each for each in (_FIRST_FEW, top_k, 2 * top_k, 4 * top_k) if each < longest}
        )
        places = (
            "previous_position AS position, previous_first AS tie_first, previous_last AS tie_last"
        )
        earlier = f"SELECT * REPLACE ({places}) FROM {self._moved}"
        with ExitStack() as stack:
            view = stack.enter_context(self._engine.scratch(earlier, kind="VIEW"))
            before = stack.enter_context(self._measurement(view, self._logs[0]))
            after = stack.enter_context(self._measurement(self._moved, self._logs[1]))
            selects = [
                self._side_by_side(
                    before.under(top_k=depth or "all").table("lifts"),
                    after.under(top_k=depth or "all").table("tests"),
                    after,
                    str(depth or "NULL"),
                )
                for depth in [*depths, None]
            ]
            return self._engine.keep(" UNION ALL ".join(f"({select})" for select in selects))

    def _measurement(self, reviews: str, log: str | None) -> AbstractContextManager[Measurement]:
        request = self._like.request.reordered("position")
        weight = "runs" if request.settings["pooled"] else None
        settings = request.settings | {"query_weight": weight}
        request = replace(request, searches=Searches([], log, log), settings=settings)
        tables = {"ranked_reviews": reviews, "labelled_reviews": reviews}
        return self._like.beside(request, tables | {"validated": None, "wre_macro": None})

    def _side_by_side(self, before: str, after: str, like: Measurement, depth: str | None) -> str:
        is_sliced = self._like.settings["slice_by"] is not None
        return templates.render(
            "rerank/lifts.sql",
            before=before,
            after=after,
            depth=depth,
            is_sliced=is_sliced,
            cut_offs=like.table("cut_offs"),
        )
