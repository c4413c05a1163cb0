"""One ranking of the reviews, and every table that follows from it.

The stages are those that the public macros are made of. Here each result is kept in a temporary
table, so that several groupings, queries and tables share one scan and one sort.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, Unpack

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import capitalised
from rfair_sql._dataset.blame import require_valid
from rfair_sql._dataset.catalog import Catalog, Group
from rfair_sql._dataset.expression import split_alias
from rfair_sql._dataset.ranking import Ranking
from rfair_sql._db import chain, templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._db.scratch import Scratch
from rfair_sql._db.udfs import wre_macro_for
from rfair_sql._measure import parts
from rfair_sql._measure.searches import LOG_COLUMNS, Searches
from rfair_sql._measure.settings import Settings
from rfair_sql._options.in_sql import per_review
from rfair_sql._options.measuring import GroupBy

NO_GROUPING = Group("no grouping", "'all'")

# Up to this many reviews, every verb looks for ties and repeated reviews.
_ALWAYS_THOROUGH = 1_000_000


def groups_of(engine: Engine, catalog: Catalog, group_by: GroupBy | None) -> list[Group]:
    """None means every added group."""
    if group_by is None:
        return catalog.groups
    groups: dict[str, Group] = {}
    ranking = Ranking(engine, catalog.dataset)
    for text in [group_by] if isinstance(group_by, str) else group_by:
        name, expression = split_alias(text, ranking.every_column)
        group = catalog.group(text) or Group(name, ranking.typed(expression))
        if groups.setdefault(group.name, group) != group:
            raise RFairError(f"Two groupings are named {group.name}. Rename one with AS.")
    return list(groups.values())


class Measurement:
    """A context manager. The relations that it names last for the block."""

    def __init__(
        self,
        engine: Engine,
        catalog: Catalog,
        groups: Sequence[Group],
        settings: Settings,
        searches: Searches,
        *,
        thorough: bool = False,
        distinct_keys: bool = False,
    ) -> None:
        self.engine, self.catalog, self.groups = engine, catalog, list(groups)
        self.settings, self.searches = settings, searches
        self.layout, self.ranking = catalog.dataset.layout, Ranking(engine, catalog.dataset)
        self.scratch = Scratch(engine)
        self.carried: dict[str, str] = {}
        """Further columns of `placed`: the SQL for each. Set them before it is made."""
        self.is_thorough = thorough or catalog.dataset.size <= _ALWAYS_THOROUGH
        self._distinct_keys = distinct_keys
        self._tables: dict[str, str] = {}
        attention = settings["attention"]
        curve = f"SELECT ({attention}\n)::DOUBLE FROM range(1) AS t (position)"
        require_valid(engine, curve, {"attention": attention}, ["position"])
        if settings["top_items"] is not None and not searches:
            raise RFairError(
                "top_items cuts the items of a query, and there is no query. "
                "Give one, or leave top_items out."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.scratch.close()

    def table(self, stage: str) -> str:
        """The name of a table of the stage's rows, which is made once."""
        if (key := self._key(stage)) not in self._tables:
            self._tables[key] = self._make(stage)
        return self._tables[key]

    def under(self, **options: Unpack[Settings]) -> Self:
        """The same ranking under other settings. Tables that those do not bear on are shared."""
        self.table("sound")
        other = copy.copy(self)
        other.settings = self.settings | options
        return other

    def select(self, stage: str, **instead: object) -> str:
        """A query for the stage's rows, perhaps with some of what it takes replaced."""
        self._require_possible(stage)
        if stage == "oddities" and not self.is_thorough:
            instead["repeats"] = None

        def supply(name: str) -> str | None:
            if name in instead or name not in chain.stages():
                return literal(instead[name] if name in instead else self._argument(name))
            if chain.stages()[name].is_inlined:
                return None
            table = self.table(name)
            return literal(None if name == "sound" else table)

        return str(chain.statement(stage, supply))

    def reordered(
        self, *, order_by: str | None = None, placed: str | None = None, log: str | None = None
    ) -> "Measurement":
        """The same, without WRE, under another order: SQL for it, or reviews and items placed."""
        dataset = self.catalog.dataset
        dataset = replace(dataset, layout=replace(self.layout, order_by=order_by or "position"))
        other = Measurement(
            self.engine,
            replace(self.catalog, dataset=dataset),
            self.groups,
            self.settings | {"with_wre": False},
            Searches([], log) if log else self.searches,
            distinct_keys=self._distinct_keys,
        )
        if placed:
            other._tables = {"placed": placed, self._key("sound"): self.table("sound")}
        return other

    def require_modelled_attention(self) -> None:
        if self.catalog.dataset.has_exposure:
            raise RFairError(
                "Observed exposure belongs to the order that was shown, so no other can be judged "
                "by it. Load the reviews without exposure or impressions, to model attention."
            )

    def problems(self) -> str:
        """A query for the warnings of `rfair_check`."""
        found = [self.table("warnings"), self._unknown_items, self._query_problems]
        return " UNION ALL ".join(f"FROM {each}" for each in found if each)

    def warnings(self) -> list[str]:
        """Sentences on `problems`. There are none until something has ranked the reviews."""
        found = (
            self.engine.records(f"{self.problems()} ORDER BY problem") if self._is_ranked() else []
        )
        sentence = "{problem}: {count:,}, such as {example}. {advice}"
        return [capitalised(sentence.format(**row)) for row in found]

    def _key(self, stage: str) -> str:
        """The stage's name with the settings that its rows depend on."""
        if stage == "placed":
            return stage
        stages = chain.upstream([stage], lambda name: name == "placed")
        names = {name for each in stages for name in each.parameters}
        return f"{stage} {[value for name, value in self.settings.items() if name in names]}"

    def _is_ranked(self) -> bool:
        return "placed" in self._tables

    def _argument(self, name: str) -> object:
        """What a stage takes under this name, other than an earlier stage."""
        has_utility = self.layout.utility is not None
        match name:
            case "groupings":
                return [group.name for group in self._groupings]
            case "queries":
                return self._queries
            case "positions_given":
                return self.layout.order_by is None
            case "order_by":
                return self.layout.order_by
            case "has_utility":
                return has_utility
            case "has_snapshots":
                return self.layout.snapshot is not None
            case "has_exposure":
                return self.catalog.dataset.has_exposure
            case "is_sliced":
                return self.settings["slice_by"] is not None
            case "covariates":
                return len(self.covariates)
            case "value_name":
                return self.value_name
            case "with_wre":
                return self.settings["with_wre"] and has_utility
            case "wre_macro":
                return wre_macro_for(self.size)
        return dict(self.settings)[name]

    def _require_possible(self, stage: str) -> None:
        if stage in ("item_rows", "pairs") and not self.groups:
            raise RFairError("There is no grouping. Pass group_by, or add one with add_group.")
        for group in self.groups:
            if stage in ("summary", "verdicts", "lifts"):
                group.require_labels("Lift counts every review.")
            elif stage in ("item_rows", "pairs"):
                advice = f"Pass a top_k of at most {group.labelled_top_k}."
                group.require_labels(advice, down_to=self.settings["top_k"])

    def _make(self, stage: str) -> str:
        if stage == "placed":
            return self._rank()
        self._require_possible(stage)
        if "wre_macro" in chain.stages()[stage].parameters:
            return parts.by_lists(self, stage)
        if stage == "reviewer_power_sums":
            return parts.by_families(self, stage)
        select = self.select(stage)
        if stage == "query_rows":
            settings = self.settings
            options = {"query_weight": settings["query_weight"], "queries": LOG_COLUMNS}
            options["item_attention"] = settings["item_attention"]
            require_valid(self.engine, select, options, self.log_columns)
        return self.scratch.table(select)

    @property
    def _groupings(self) -> list[Group]:
        return self.groups or [NO_GROUPING]

    @property
    def log_columns(self) -> list[str]:
        """The columns of the log of searches, if there is one."""
        if self.searches.log is None:
            return []
        scan = self.engine.evaluate("_rfair_scan_sql", self._queries)
        return list(self.engine.columns(f"FROM {scan}"))

    @property
    def value_name(self) -> str:
        return self._split(self.settings["value"] or "")[0]

    @property
    def covariates(self) -> dict[str, str]:
        """The SQL of each of `given`, by name."""
        given = self.settings["given"] or []
        return dict(map(self._split, [given] if isinstance(given, str) else given))

    def _split(self, text: str) -> tuple[str, str]:
        return split_alias(text, self.ranking.every_column)

    @cached_property
    def _queries(self) -> str | None:
        return self.searches.source(self.engine, self.catalog, self.scratch)

    @cached_property
    def size(self) -> int:
        return int(self.engine.value(f"SELECT count(*) FROM {self.table('placed')}"))

    @cached_property
    def _per_review(self) -> dict[str, str]:
        """The options that are given as an expression for each review."""
        settings: Mapping[str, Any] = self.settings
        given = [name for name in per_review(settings) if settings[name] is not None]
        ranking = self.ranking
        found = {name: ranking.labels(ranking.typed(settings[name]), name) for name in given}
        numbers = {f"given {name}": sql for name, sql in self.covariates.items()}
        numbers |= {"value": self._split(settings["value"])[1]} if settings["value"] else {}
        return found | {
            name: ranking.parsed(ranking.typed(sql), name) for name, sql in numbers.items()
        }

    def _ranking_sql(self, *, only_items: str | None = None) -> tuple[str, dict[str, str]]:
        """The query that ranks, and what it carries."""
        engine, options = self.engine, self._per_review
        columns = [{"name": "unmatched", "sql": "_rfair_unmatched"}] + [
            engine.evaluate("_rfair_carried", name, options.get(name), optional)
            for name, optional in (per_review(self.settings) | {"value": False}).items()
        ]
        if self.settings["given"] is not None:
            covariates = [options[f"given {name}"] for name in self.covariates]
            columns += engine.evaluate("_rfair_covariates", covariates)
        carried = {each["name"]: each["sql"] for each in columns} | self.carried
        select = self.ranking.select(
            self._groupings,
            options=options,
            carried=carried,
            only_items=only_items,
            distinct_keys=self._distinct_keys,
            with_ties=self.is_thorough or self.settings["ties"] == "share",
        )
        return select, carried

    def _rank(self) -> str:
        self.carried["bucket"] = parts.BUCKET
        only_items = None if self._covers_every_review() else self.table("query_rows")
        select, carried = self._ranking_sql(only_items=only_items)
        with progress("Ranking the reviews"):
            self.ranking.require_sortable(select)
            return self.scratch.table(self.ranking.narrow(select, len(self._groupings), carried))

    @cached_property
    def _unknown_items(self) -> str | None:
        """The warning on reviews whose item is not among the items, if that is looked into."""
        if not (self.is_thorough and "items" in self.catalog.dataset.readings):
            return None
        items = self.ranking.keyed("items", distinct_keys=True)
        reviews = self.ranking.select(distinct_keys=True)
        return self.scratch.table(
            templates.render("views/unknown_items.sql", reviews=reviews, items=items)
        )

    @cached_property
    def _query_problems(self) -> str | None:
        if not self.searches:
            return None
        tables = self.table("query_rows"), self.table("placed")
        return self.scratch.table(self.searches.problems(self.engine, self.catalog, *tables))

    def _covers_every_review(self) -> bool:
        """Whether the queries leave no item out, so that the reviews need no filter."""
        if not self.searches:
            return True
        if all(query.filter_by for query in self.searches.added) or not self._unknown_items:
            return False
        return not self.engine.rows(f"FROM {self._unknown_items}")
