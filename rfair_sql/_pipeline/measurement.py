"""One ranking of the reviews, and every table that follows from it.

The stages are those that the public macros are made of. Here each result is kept in a temporary
table, so that several groupings, queries and tables share one scan and one sort.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self, Unpack

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import capitalised
from rfair_sql._catalog.catalog import Catalog, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.steadiness import UnseenError
from rfair_sql._db import chain, templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._db.scratch import Scratch
from rfair_sql._db.udfs import wre_macro_for
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import split_alias
from rfair_sql._options.measuring import GroupBy
from rfair_sql._pipeline import partitions
from rfair_sql._pipeline.cache import Kept
from rfair_sql._resolve.columns import Columns, covariates_of
from rfair_sql._resolve.searches import LOG_COLUMNS, Searches
from rfair_sql._resolve.settings import Settings

NO_GROUPING = Group("no grouping", "'all'")

# Up to this many reviews, every method looks for ties and repeated reviews.
_ALWAYS_THOROUGH = 1_000_000
# What these are made from is small beside the ranking, and the next method may well need it again.
_WORTH_KEEPING = ("verdicts", "warnings")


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
        kept: Kept | None = None,
    ) -> None:
        self.engine, self.catalog, self.groups = engine, catalog, list(groups)
        self.settings, self.searches = settings, searches
        self.layout, self.ranking = catalog.dataset.layout, Ranking(engine, catalog.dataset)
        self.scratch = Scratch(engine)
        self.carried: dict[str, str] = {}
        """Further columns of `ranked_reviews`: the SQL for each. Set them before it is made."""
        self.is_thorough = thorough or catalog.dataset.size <= _ALWAYS_THOROUGH
        self._kept = kept
        self._tables: dict[str, str] = {}
        self._lasting: set[str] = set()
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
        self.table("validated")
        other = copy.copy(self)
        other.settings = self.settings | options
        return other

    def select(self, stage: str, **instead: object) -> str:
        """A query for the stage's rows, perhaps with some of what it takes replaced."""
        self._require_possible(stage)
        if stage == "quality_counts" and not self.is_thorough:
            instead["repeats"] = None

        def supply(name: str) -> str | None:
            if name in instead or name not in chain.stages():
                return literal(instead[name] if name in instead else self._argument(name))
            if chain.stages()[name].is_inlined:
                return None
            table = self.table(name)
            return literal(None if name == "validated" else table)

        return str(chain.statement(stage, supply))

    def reordered(
        self,
        *,
        order_by: str | None = None,
        ranked_reviews: str | None = None,
        log: str | None = None,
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
        )
        if ranked_reviews:
            other._tables = {
                "ranked_reviews": ranked_reviews,
                self._key("validated"): self.table("validated"),
            }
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
        if stage == "ranked_reviews":
            return stage
        names = _taken_by(stage)
        return f"{stage} {[value for name, value in self.settings.items() if name in names]}"

    def _is_ranked(self) -> bool:
        return "ranked_reviews" in self._tables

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
        if stage == "ranked_reviews":
            with progress("Ranking the reviews"):
                return self._rank()
        self._require_possible(stage)
        if (key := self._lasting_key(stage)) and self._kept:
            return self._kept.stage(stage, key, partial(self._compute, stage))
        return self._compute(stage, self.scratch)

    def _compute(self, stage: str, scratch: Scratch) -> str:
        if "wre_macro" in (names := chain.stages()[stage].parameters):
            with_wre = "with_wre" not in names or bool(self._argument("with_wre"))
            return partitions.by_lists(self, stage, scratch, with_wre=with_wre)
        if chain.stages()[stage].scope == "by reviewer":
            return partitions.by_families(self, stage, scratch)
        select = self.select(stage)
        if stage == "query_rows":
            settings = self.settings
            options = {"query_weight": settings["query_weight"], "queries": LOG_COLUMNS}
            options["item_attention"] = settings["item_attention"]
            require_valid(self.engine, select, options, self.log_columns)
        return scratch.table(select)

    def _lasting_key(self, stage: str) -> object:
        """All that the stage's rows depend on, if they can serve a later method."""
        names = _taken_by(stage)
        is_wanted = stage in _WORTH_KEEPING or any(stage in _taken_by(n) for n in _WORTH_KEEPING)
        if not (self._kept and is_wanted) or (self.searches and "queries" in names):
            return None
        if self.table("ranked_reviews") not in self._lasting:
            return None
        try:
            attention = "attention" in names and self.ranking.stamps.of(
                [self.settings["attention"]]
            )
        except UnseenError:
            return None
        return self.select(stage), attention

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
        return split_alias(self.settings["value"] or "", self.ranking.every_column)[0]

    @property
    def covariates(self) -> dict[str, str]:
        return covariates_of(self.ranking, self.settings)

    @cached_property
    def _queries(self) -> str | None:
        return self.searches.source(self.engine, self.catalog, self.scratch)

    @cached_property
    def size(self) -> int:
        return int(self.engine.value(f"SELECT count(*) FROM {self.table('ranked_reviews')}"))

    @cached_property
    def _columns(self) -> Columns:
        return Columns.of(self.ranking, self._groupings, self.settings, thorough=self.is_thorough)

    def _rank(self) -> str:
        carried = self._columns.carried | self.carried | {"bucket": partitions.BUCKET}
        columns = replace(self._columns, carried=carried)
        query_rows = self.table("query_rows") if self.searches else None
        # What one method carries for itself may be the reviews' whole rows, too much to keep.
        kept = None if self.carried else self._kept
        if not (kept and (found := kept.placed(self.ranking, columns, query_rows))):
            return self.scratch.table(columns.rows(self.ranking, only_items=query_rows))
        select, is_whole = found
        if not is_whole:
            return self.scratch.view(select)
        self._lasting.add(
            name := kept.stage("ranked_reviews", select, lambda each: each.view(select))
        )
        return name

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
        tables = self.table("query_rows"), self.table("ranked_reviews")
        return self.scratch.table(*self.searches.problems(self.engine, self.catalog, *tables))


def _taken_by(stage: str) -> set[str]:
    """The options and the stages that lead from `ranked_reviews` to this one."""
    stages = chain.upstream([stage], lambda name: name == "ranked_reviews")
    return {name for each in stages for name in each.parameters}
