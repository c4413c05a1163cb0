"""Reads reviews, items and reviewers into the database, and refuses them if they are unsound."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rfair_sql import _views
from rfair_sql._catalog import Catalog, Dataset
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, as_order, blaming
from rfair_sql._progress import progress
from rfair_sql._quoting import call
from rfair_sql._ranking import ROLES, Ranking
from rfair_sql._readers import ReadOptions, Source, read


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    item_id: str = "item_id"
    reviewer_id: str | None = None
    items_key: str | None = None
    reviewers_key: str | None = None
    order_by: str | None = None
    utility: str | None = None
    dedupe: bool = False
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class Loaded:
    warnings: list[str]
    distinct_keys: bool
    """Whether no row of the items or reviewers repeats, so that a join needs no guard."""


def load(engine: Engine, sources: Mapping[str, Source], options: LoadOptions) -> Loaded:
    """Replaces the data, groups and queries, inside the caller's transaction."""
    earlier = Catalog.read(engine)
    for query in earlier.queries if earlier else []:
        engine.drop(_views.query_view(query.name))
    catalog = Catalog(_read(engine, sources, options))
    distinct_keys = _check(engine, catalog.dataset)
    _views.write_ranked(engine, catalog)
    _views.write_queries(engine, catalog)
    catalog.write(engine)
    return Loaded(catalog.dataset.warnings, distinct_keys)


def _read(engine: Engine, sources: Mapping[str, Source], options: LoadOptions) -> Dataset:
    reviewer_id = options.reviewer_id or "reviewer_id"
    keys = {
        "reviews": [options.item_id, reviewer_id],
        "items": [options.items_key or options.item_id],
        "reviewers": [options.reviewers_key or reviewer_id],
    }
    readings = {}
    for role in ROLES:
        engine.drop(f"rfair_{role}")
        if role in sources:
            with progress(f"Reading the {role}"):
                readings[role] = read(
                    engine,
                    sources[role],
                    name=f"rfair_{role}",
                    options=options.reading,
                    keys=keys[role],
                )
    columns = {role: list(engine.columns(f"FROM rfair_{role}")) for role in readings}
    every_column = [name for names in columns.values() for name in names]

    def key(role: str, option: str, text: str) -> str:
        expression = as_expression(text, columns[role])
        with blaming({f"{option}, in {readings[role].origin},": expression}, columns[role]):
            select = engine.value(f"SELECT {call('_rfair_expression_sql', expression)}")
            engine.columns(f"SELECT {select} FROM rfair_{role} AS {role}")
        return expression

    needs_reviewer = options.reviewer_id or options.dedupe or "reviewers" in sources
    has_reviewer = needs_reviewer or reviewer_id in map(str.lower, columns["reviews"])
    dataset = Dataset(
        item_id=key("reviews", "item_id", options.item_id),
        reviewer_id=key("reviews", "reviewer_id", reviewer_id) if has_reviewer else None,
        items_key=key("items", "items_key", *keys["items"]) if "items" in sources else "item_id",
        reviewers_key=(
            key("reviewers", "reviewers_key", *keys["reviewers"])
            if "reviewers" in sources
            else "reviewer_id"
        ),
        order_by=options.order_by and as_order(options.order_by, every_column),
        utility=options.utility and as_expression(options.utility, every_column),
        dedupe=options.dedupe,
        size=engine.value("SELECT count(*) FROM rfair_reviews"),
        readings=readings,
    )
    if dataset.utility is None and "utility" in map(str.lower, columns["reviews"]):
        dataset.utility = "utility"
    for role, review_key in (("items", dataset.item_id), ("reviewers", dataset.reviewer_id)):
        if role not in sources:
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
        repeats = [
            engine.value(
                f"SELECT (SELECT count(*) FROM rfair_{role}) - count(*) FROM {ranking.keyed(role)}"
            )
            for role in dataset.readings.keys() - {"reviews"}
        ]
        select = ranking.select(distinct_keys=not any(repeats))
        if dataset.order_by:
            # The positions will be our own, so this needs no sort.
            unranked = f"SELECT * REPLACE (1 AS _rfair_position) FROM ({select})"
            engine.run(f"SELECT count(*) FROM ({ranking.narrow(unranked, [])})")
        else:
            placed = f"SELECT item_id, position, '' AS group_1 FROM ({ranking.narrow(select, [])})"
            sound = call("_rfair_require_sound", "_rfair_placed", "group_1", True, None)
            engine.run(f"WITH _rfair_placed AS MATERIALIZED ({placed}) FROM {sound}")
    return not any(repeats)
