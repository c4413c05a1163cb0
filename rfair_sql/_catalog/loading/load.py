"""Reads reviews, items and reviewers into the database, and refuses them if they are invalid."""

import re
from collections.abc import Mapping

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog import derived, views
from rfair_sql._catalog.catalog import Catalog, Dataset, Group
from rfair_sql._catalog.loading import impressions, totals
from rfair_sql._catalog.loading.preparing import Preparation
from rfair_sql._catalog.loading.validation import require_valid_rows
from rfair_sql._catalog.names import require_free_for_load
from rfair_sql._catalog.presets import Preset, find_preset
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.sources import Sources
from rfair_sql._db.database import restrict_to
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._expressions.attribution import with_hints
from rfair_sql._expressions.expression import ROLES
from rfair_sql._options.declaring import without_none
from rfair_sql._options.loading import LoadOptions, Source


def load(engine: Engine, reviews: Source, options: LoadOptions, earlier: Catalog | None) -> Catalog:
    """Replaces the data, groups and queries, inside the caller's transaction."""
    preset = None if options["preset"] is None else find_preset(options["preset"])
    sources = preset.sources(reviews) if preset else {"reviews": reviews}
    sources |= without_none({"items": options["items"], "reviewers": options["reviewers"]})
    if options["ignore_identical_ids"] and not (preset and preset.parts["reviews"].format):
        raise RFairError("ignore_identical_ids is for runs. Load them with the preset trec.")
    others = without_none({"impressions": options["impressions"], "totals": options["totals"]})
    require_free_for_load(engine, earlier, [*others, *["totals"] * bool(options["histogram"])])
    given = Sources(engine, preset.inputs(reviews) if preset else [])
    given.add(*sources.values(), *others.values())
    given.add_sql(preset.sql if preset else [])
    inputs = given.inputs()
    restrict_to(engine, inputs)
    views.drop_queries(engine, earlier.queries if earlier else [])
    catalog = Catalog(_read(engine, sources, options, preset))
    catalog.dataset.sources, catalog.labelled = inputs, earlier.labelled if earlier else {}
    for role in earlier.dataset.inputs.keys() - ROLES if earlier else ():
        engine.drop(f"rfair_{role}")
    _check(engine, catalog.dataset, options)
    totals.store(engine, catalog.dataset, options)
    if preset:
        columns = Ranking(engine, catalog.dataset).columns
        catalog.groups = [Group(*each) for each in preset.supported_groups(columns).items()]
    views.write_all(engine, catalog)
    restrict_to(engine, catalog.dataset.files)
    return catalog


def _read(
    engine: Engine, sources: Mapping[str, Source], options: LoadOptions, preset: Preset | None
) -> Dataset:
    for role in ROLES:
        engine.drop(f"rfair_{role}")
    prepared = Preparation(engine, sources, options, preset)
    size = engine.value("SELECT count(*) FROM rfair_reviews")
    dataset = Dataset(layout=prepared.layout, readings=prepared.readings, size=size)
    if preset:
        dataset.preset = preset.name
        dataset.name_column = preset.name_column or None
        dataset.text_column = preset.text_column or None
        dataset.derives_review_count = _derives_review_count(preset, prepared, sources)
        if preset.assumed_order and prepared.options.get("order_by") == preset.load.get("order_by"):
            dataset.assumptions.append(
                f"The preset {preset.name} assumes that reviews are shown {preset.assumed_order}."
            )
    for role in ("items", "reviewers"):
        if role not in prepared.readings:
            derived.write(engine, dataset, role)
    return dataset


def _derives_review_count(
    preset: Preset, prepared: Preparation, sources: Mapping[str, Source]
) -> bool:
    if "items" not in sources:
        return True
    layout = prepared.layout
    select = preset.select(
        "items",
        source="rfair_items",
        reviews="rfair_reviews",
        columns=prepared.columns("items"),
        review_columns=prepared.columns("reviews"),
        key=layout.items_key,
        item_id=layout.item_id,
        reviewer_id=layout.reviewer_id,
    )
    return bool(re.search(r'(?i)\bAS\s+"?review_count\b', select))


def _check(engine: Engine, dataset: Dataset, options: LoadOptions) -> None:
    ranking = Ranking(engine, dataset)
    if not dataset.size:
        raise RFairError(f"There are no reviews in {dataset.readings['reviews'].origin}.")
    for option, sql in ({"order_by": "position"} | dataset.layout.expressions).items():
        if option != "snapshot":  # It is a label, and may be any text.
            ranking.require_parsed(sql, option)
    if (log := options["impressions"]) is not None:
        counted = impressions.count(engine, log, dataset.layout, options)
        dataset.impressions, dataset.viewer_id = counted
    elif options["viewer_id"]:
        raise RFairError("viewer_id names a column of impressions. Pass those, or leave it out.")
    with progress("Checking the data"), with_hints(engine, dataset.readings):
        require_valid_rows(engine, dataset)
