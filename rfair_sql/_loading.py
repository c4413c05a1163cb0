"""Reads reviews, items and reviewers into the database, and refuses them if they are unsound."""

from collections.abc import Mapping
from dataclasses import dataclass

from rfair_sql import _views
from rfair_sql._catalog import Catalog, Dataset, Group
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, as_order
from rfair_sql._preparing import LoadOptions, Preparation
from rfair_sql._progress import progress
from rfair_sql._ranking import ROLES, Ranking
from rfair_sql._readers import Source
from rfair_sql._soundness import require_sound, stamp


@dataclass(frozen=True)
class Loaded:
    warnings: list[str]
    distinct_keys_at: list[object] | None
    """The stamp of the items and reviewers, if none of their rows repeats."""


def load(engine: Engine, sources: Mapping[str, Source], options: LoadOptions) -> Loaded:
    """Replaces the data, groups and queries, inside the caller's transaction."""
    earlier = Catalog.read(engine)
    for query in earlier.queries if earlier else []:
        engine.drop(_views.query_view(query.name))
    catalog = Catalog(_read(engine, sources, options))
    distinct_keys = _check(engine, catalog.dataset)
    if options.preset:
        columns = Ranking(engine, catalog.dataset).columns
        catalog.groups = [Group(*each) for each in options.preset.supported_groups(columns).items()]
    _views.write_ranked(engine, catalog)
    _views.write_queries(engine, catalog)
    catalog.write(engine)
    notes = catalog.dataset.assumptions + catalog.dataset.warnings
    return Loaded(notes, stamp(engine, catalog.dataset) if distinct_keys else None)


def _read(engine: Engine, sources: Mapping[str, Source], options: LoadOptions) -> Dataset:
    for role in ROLES:
        engine.drop(f"rfair_{role}")
    prepared = Preparation(engine, sources, options)
    every_column = [name for role in prepared.readings for name in prepared.columns(role)]
    dataset = Dataset(
        item_id=prepared.item_id,
        reviewer_id=prepared.reviewer_id,
        items_key=prepared.items_key,
        reviewers_key=prepared.reviewers_key,
        order_by=options.order_by and as_order(options.order_by, every_column),
        utility=options.utility and as_expression(options.utility, every_column),
        dedupe=options.dedupe,
        size=engine.value("SELECT count(*) FROM rfair_reviews"),
        readings=prepared.readings,
    )
    if dataset.utility is None and "utility" in map(str.lower, prepared.columns("reviews")):
        dataset.utility = "utility"
    if preset := options.preset:
        dataset.preset = preset.name
        dataset.name_column = preset.name_column or None
        dataset.text_column = preset.text_column or None
        if preset.assumed_order and options.order_by == preset.load.get("order_by"):
            dataset.assumptions.append(
                f"The preset {preset.name} assumes that reviews are shown {preset.assumed_order}."
            )
    for role, review_key in (("items", dataset.item_id), ("reviewers", dataset.reviewer_id)):
        if role not in prepared.readings:
            _views.write_derived(engine, role, review_key)
    return dataset


def _check(engine: Engine, dataset: Dataset) -> bool:
    """Raises on unsound data. Returns whether every key of the items and reviewers is distinct."""
    ranking = Ranking(engine, dataset)
    if not dataset.size:
        raise RFairError(f"There are no reviews in {dataset.readings['reviews'].origin}.")
    ranking.require_parsed(dataset.order_by or "position", option="order_by")
    ranking.require_parsed(dataset.utility, option="utility")
    with progress("Checking the data"):
        return require_sound(engine, dataset)
