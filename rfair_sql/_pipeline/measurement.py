"""A request in progress: asks for a stage's table, and gets it planned and run."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Self, Unpack

from rfair_sql._base.quoting import call
from rfair_sql._base.words import capitalised, label_of
from rfair_sql._db import templates
from rfair_sql._db.scratch import Scratch
from rfair_sql._pipeline.cache import Cache
from rfair_sql._pipeline.plan import Inputs, plan
from rfair_sql._pipeline.run import run
from rfair_sql._pipeline.sorting import inputs_of
from rfair_sql._resolve.request import Request
from rfair_sql._resolve.settings import Settings


class Measurement:
    """The tables that it names last to the end of the method's call, as do those of `scratch`."""

    def __init__(self, request: Request, cache: Cache, scratch: Scratch) -> None:
        self.request, self.cache, self.scratch = request, cache, scratch
        self.engine, self.catalog, self.ranking = cache.engine, request.catalog, request.ranking
        self.groups, self.searches = request.groups, request.searches
        self.layout = request.ranking.layout

    @property
    def settings(self) -> Settings:
        return self.request.settings

    @cached_property
    def inputs(self) -> Inputs:
        return inputs_of(self.request, self.cache)

    def table(self, stage: str) -> str:
        """The name of a table of the stage's rows."""
        given = self.inputs.arguments.get(stage)
        steps = [] if given else plan(self.request, self.inputs, stage)
        run([*self.inputs.steps, *steps], self.cache)
        return str(given or steps[-1].table)

    def select(self, stage: str) -> str:
        """A query for the stage's rows."""
        *earlier, last = plan(self.request, self.inputs, stage)
        run([*self.inputs.steps, *earlier], self.cache)
        return last.selects[0]

    def under(self, **options: Unpack[Settings]) -> Self:
        """The same ranking under other settings. Tables that those do not bear on are shared."""
        other = copy.copy(self)
        other.request = replace(self.request, settings=self.settings | options)
        other.inputs = self.inputs
        return other

    def given(self, **arguments: object) -> Self:
        """The same, with further arguments for its stages."""
        other = copy.copy(self)
        other.inputs = replace(self.inputs, arguments={**self.inputs.arguments, **arguments})
        return other

    @contextmanager
    def beside(
        self, request: Request, tables: Mapping[str, object] | None = None
    ) -> Iterator["Measurement"]:
        """Measures another request for the block. `tables` stand in for the loaded data."""
        with self.cache.briefly(), Scratch(self.engine) as scratch:
            other = Measurement(request, self.cache, scratch)
            if tables:
                other.inputs = Inputs(tables)
            yield other

    def group_name(self, group: object) -> str:
        """The name of the group that a label of the user's spells. If there is none, the label."""
        label = label_of(group)
        name = self.engine.value(
            f"SELECT min(group_name) FROM {self.table('group_names')} "
            f"WHERE _rfair_folded(spelling) = {call('_rfair_folded', label)}"
        )
        return str(name or label)

    def problems(self) -> str:
        """A query for the warnings of `rfair_check`."""
        found = [self.table("warnings"), self._unknown_items, self._query_problems]
        return " UNION ALL ".join(f"FROM {each}" for each in found if each)

    def warnings(self) -> list[str]:
        """Sentences on `problems`."""
        sentence = "{problem}: {count:,}, such as {example}. {advice}"
        found = self.engine.records(f"{self.problems()} ORDER BY problem")
        return [capitalised(sentence.format(**row)) for row in found]

    @cached_property
    def _unknown_items(self) -> str | None:
        """The warning on reviews whose item is not among the items."""
        if "items" not in self.catalog.dataset.readings:
            return None
        items = self.ranking.keyed("items", distinct_keys=True)
        numbers = self.inputs.arguments["item_numbers"]
        return self.scratch.table(
            templates.render("views/unknown_items.sql", item_numbers=numbers, items=items)
        )

    @cached_property
    def _query_problems(self) -> str | None:
        if not self.searches:
            return None
        tables = self.table("query_rows"), self.table("ranked_reviews")
        return self.scratch.table(*self.searches.problems(self.engine, self.catalog, *tables))
