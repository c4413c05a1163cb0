"""Resolve: from a method's arguments to one request, in which every option is settled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import Struct
from rfair_sql._catalog.catalog import Catalog, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.runs import system_sql
from rfair_sql._db.chain import WITHOUT_TOTALS
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import split_alias
from rfair_sql._expressions.repeatable import is_repeatable
from rfair_sql._options.measuring import TOP_ITEMS, TOP_K, GroupBy
from rfair_sql._resolve.attributes import attributes_of
from rfair_sql._resolve.columns import Columns, covariates_of
from rfair_sql._resolve.groups import NO_GROUPING, groups_of
from rfair_sql._resolve.searches import Searches
from rfair_sql._resolve.settings import Settings

# Up to this many reviews, every sort finds the ties, so that it serves every later method.
_ALWAYS_WITH_TIES = 1_000_000
_NEED_EVERY_REVIEW = {
    "explanation": "explain",
    "contributions": "The level of single reviews",
    "levels": "discover",
    "worths": "A sample",
}


@dataclass(frozen=True, kw_only=True)
class Request:
    catalog: Catalog
    ranking: Ranking
    groups: list[Group]
    searches: Searches
    settings: Settings
    columns: Columns
    covariates: dict[str, str]
    """The SQL of each of `given`, by name."""
    value_name: str
    attributes: dict[str, str]
    """The SQL of each of those of `discover`, by name."""

    @cached_property
    def top_k(self) -> int | None:
        """The last position of a list that readers see. None is for whole lists."""
        usual = None if self.catalog.dataset.has_exposure else TOP_K
        return self._cut_off(self.settings["top_k"], self.settings["attention"], usual)

    @cached_property
    def top_items(self) -> int | None:
        """The same among the items of a query."""
        usual = TOP_ITEMS if self.searches else None
        return self._cut_off(self.settings["top_items"], self.settings["item_attention"], usual)

    @cached_property
    def given_top_k(self) -> int | None:
        """`top_k` without its default."""
        return self._cut_off(self.settings["top_k"], None, None)

    def _cut_off(self, given: object, model: str | None, usual: int | None) -> int | None:
        found = self.ranking.engine.evaluate("_rfair_cut_off", given, model, usual)
        return None if found is None else int(found)

    @property
    def has_totals(self) -> bool:
        return bool(self.catalog.dataset.totals) and self.settings["with_totals"]

    @property
    def arguments(self) -> dict[str, object]:
        """What the stages take besides tables, by the name of their parameter."""
        layout, settings = self.ranking.layout, self.settings
        return dict(settings) | {
            "top_k": self.top_k,
            "top_items": self.top_items,
            "cuts_observed": self.catalog.dataset.has_exposure and self.top_k is not None,
            "groupings": [group.name for group in self.columns.groups],
            "queries": self.searches.log_name,
            "order_by": self.ranking.order_by,
            "positions_given": layout.order_by is None,
            "has_utility": layout.utility is not None,
            "has_snapshots": layout.snapshot is not None,
            "complete": layout.complete,
            **self.ranking.review_counts._asdict(),
            **({"has_totals": True} if self.has_totals else WITHOUT_TOTALS),
            "scales_exposure": self.catalog.dataset.has_exposure and bool(self.searches),
            "is_sliced": settings["slice_by"] is not None,
            "covariates": len(self.covariates),
            "value_name": self.value_name,
            "attributes": [
                Struct(name=name, expression=self.ranking.engine.expression(sql))
                for name, sql in self.attributes.items()
            ],
            "with_wre": settings["with_wre"] and layout.utility is not None,
        }

    @property
    def unrepeatable(self) -> set[str]:
        """The arguments whose same text may stand for other values in a later call."""
        models = {name: self.arguments[name] for name in ("attention", "item_attention")}
        found = {name for name, sql in models.items() if not is_repeatable(sql)}
        return found | {"labels"} | ({"queries"} if self.searches.log is not None else set())

    def reordered(self, order_by: str) -> Self:
        """The same, without WRE, under another order of the reviews."""
        layout = replace(self.ranking.layout, order_by=order_by, position_column=None)
        dataset = replace(self.catalog.dataset, layout=layout)
        return replace(
            self,
            catalog=replace(self.catalog, dataset=dataset),
            ranking=Ranking(self.ranking.engine, dataset),
            settings=self.settings | {"with_wre": False},
        )

    def require_possible(self, stage: str) -> None:
        if stage in _NEED_EVERY_REVIEW:
            self.require_every_review(_NEED_EVERY_REVIEW[stage])
        if stage in ("item_rows", "pairs") and not self.groups:
            raise RFairError(
                "There is no grouping. Pass group_by, or add one with add_group. "
                "With no suspect, let discover look for one."
            )
        for group in self.groups:
            if stage == "lifts":
                group.require_labels("Lift counts every review.")
            elif stage in ("item_rows", "pairs"):
                advice = f"Pass a top_k of at most {group.labelled_top_k}."
                group.require_labels(advice, down_to=self.top_k)

    def require_every_review(self, method: str) -> None:
        if self.catalog.dataset.totals:
            raise RFairError(
                f"{method} needs every review, and totals only count those that are on no page. "
                "To ask it of the pages alone, load them without totals or histogram."
            )

    def require_modelled_attention(self) -> None:
        if self.catalog.dataset.has_exposure:
            raise RFairError(
                "Observed exposure belongs to the order that was shown, so no other can be judged "
                "by it. Load the reviews without exposure or impressions, to model attention."
            )


def resolve(
    engine: Engine,
    catalog: Catalog,
    group_by: GroupBy | None,
    searches: Searches,
    settings: Settings,
    *,
    needs_grouping: bool = True,
    whole_rows: bool = False,
) -> Request:
    """Refuses a mistake in any option before a review is ranked.

    With `whole_rows`, the ranked reviews carry the columns of the source.
    """
    settings = settings | {"slice_by": settings["slice_by"] or system_sql(engine, catalog.dataset)}
    loaded = catalog.dataset.layout
    layout = replace(loaded, ties=settings["ties"] or loaded.ties, **settings.get("layout", {}))
    ranking = Ranking(engine, replace(catalog.dataset, layout=layout))
    groups = groups_of(ranking, catalog, group_by)
    for group in groups if layout.ties != loaded.ties else []:
        group.require_labels("Under other ties, other reviews come first.")
    if (attention := settings["attention"]) is not None:
        curve = f"SELECT ({attention}\n)::DOUBLE FROM range(1) AS t (position)"
        require_valid(engine, curve, {"attention": attention}, ["position"])
    if settings["top_items"] not in (None, "all") and not searches:
        raise RFairError(
            "top_items cuts the items of a query, and there is no query. "
            "Give one, or leave top_items out."
        )
    attributes = {}
    if "attributes" in settings:
        attributes = attributes_of(ranking, catalog, settings["attributes"])
    if guessed := catalog.group(settings.get("guess") or ""):
        guessed.require_labels("A guess is needed for every review.")
        settings["guess"] = guessed.expression
    with_ties = settings["needs_ties"] or catalog.dataset.size <= _ALWAYS_WITH_TIES
    return Request(
        catalog=catalog,
        ranking=ranking,
        groups=groups or ([] if needs_grouping else [NO_GROUPING]),
        searches=searches,
        settings=settings,
        columns=Columns.of(
            ranking, groups, settings, attributes, with_ties=with_ties, whole_rows=whole_rows
        ),
        attributes=attributes,
        covariates=covariates_of(ranking, settings),
        value_name=split_alias(settings["value"] or "", ranking.every_column)[0],
    )
