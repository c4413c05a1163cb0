"""What a report must disclose: the choices behind its numbers, and the faults in its data."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from rfair_sql._base import words
from rfair_sql._catalog.catalog import Dataset, Query
from rfair_sql._options.measuring import ATTENTION
from rfair_sql._pipeline.measurement import Measurement

_NO_REVIEWER = "None was given, so reviews are taken as independent."
_QUOTED = re.compile(r"""(?<!\w)(['"])(\\.|(?!\1).)*\1""")


@dataclass(frozen=True)
class Assumption:
    name: str
    sql: str | None = None
    text: str = ""

    @property
    def code(self) -> str:
        """The SQL on one line, and without the quotes that a plain name does not need."""
        return re.sub(r'"([a-z_]+)"', r"\1", re.sub(r"\s*\n\s*", " ", self.sql or ""))


def assumptions(measurement: Measurement) -> list[Assumption]:
    dataset, layout, settings = (
        measurement.catalog.dataset,
        measurement.layout,
        measurement.settings,
    )
    ties = "share their attention" if layout.ties == "share" else "keep the order of the rows"
    order = f"Ties {ties}." if layout.order_by else "As given in the data."
    no_utility = "None was given, so the treatment ratio and WRE are left out."
    stated = [
        Assumption("Data", text=_sources(dataset)),
        Assumption("Item", layout.item_id),
        Assumption(
            "Order of reviews",
            layout.order_by or layout.position_column or "position",
            " ".join([*dataset.assumptions, order]),
        ),
        Assumption("Utility", layout.utility, "" if layout.utility else no_utility),
        *_attention(measurement),
        Assumption(
            "Reviewer",
            layout.reviewer_id,
            "" if layout.reviewer_id else _NO_REVIEWER,
        ),
    ]
    parted = {"Snapshots": layout.snapshot, "Slices": settings["slice_by"]}
    stated += [Assumption(name, sql) for name, sql in parted.items() if sql]
    if dataset.totals:
        unseen = "Reviews that the totals count and no page holds get no attention."
        stated.append(Assumption("Totals", dataset.histogram, unseen))
    if layout.complete:
        stated.append(Assumption("Lists", text="Declared whole, and not checked for cuts."))
    if layout.keep_repeats:
        stated.append(Assumption("Copies of a review", text="Each counts as a review."))
    if layout.dedupe:
        stated.append(
            Assumption(
                "Repeated reviews", text="Only a reviewer's best-ranked review of an item is kept."
            )
        )
    stated += [
        Assumption(
            f"Groups: {group.name}",
            None if group.method else group.expression,
            f"Inferred. Method: {group.method}." if group.method else "",
        )
        for group in measurement.groups
    ]
    least = words.counted(settings["min_reviews"], "review")
    verdicts = (
        f"A disparity needs at least {least}, an adjusted p below {settings['alpha']:g}, and a "
        f"lift more than {settings['min_effect']:g} away from 1."
    )
    return [*stated, *_queries(measurement), Assumption("Verdicts", text=verdicts)]


def data_warnings(measurement: Measurement) -> list[tuple[str, str]]:
    """Each warning's name and text. None quotes a cell of the data."""
    problems = measurement.engine.records(f"{measurement.problems()} ORDER BY problem")
    found = [
        (words.capitalised(row["problem"]), f"Count: {row['count']:,}. {row['advice']}")
        for row in problems
    ]
    dataset = measurement.catalog.dataset
    columns = {repr(name) for name in measurement.ranking.every_column}
    return found + [
        (
            "Reading",
            _QUOTED.sub(lambda value: value[0] if value[0] in columns else "[withheld]", text),
        )
        for text in dataset.warnings
    ]


def _attention(measurement: Measurement) -> list[Assumption]:
    dataset, settings = measurement.catalog.dataset, measurement.settings
    if dataset.has_exposure:
        how = "The number of its impressions." if dataset.impressions else "Observed."
        text = f"{how} A review that was never shown counts as 0."
        return [Assumption("Attention to a review", dataset.layout.exposure, text)]
    return [
        _curve("Attention to a review", settings["attention"]),
        Assumption(
            "Cut-off of reviews", text=_cut_off(measurement.request.top_k, "review", "an item")
        ),
    ]


def _queries(measurement: Measurement) -> list[Assumption]:
    if not measurement.searches:
        return [Assumption("Order of items", text="None: every item counts the same.")]
    settings = measurement.settings
    named = [_query(query) for query in measurement.searches.added]
    log = "Taken from a log. The items that it lists are the only candidates."
    has_frequency = "frequency" in map(str.lower, measurement.searches.log_columns)
    weight = settings["query_weight"] or "frequency" * has_frequency
    divisor = {
        "count": "the number of items that hold the group",
        "exposure": "all items' attention",
    }
    return [
        *(named or [Assumption("Order of items", text=log)]),
        *[Assumption("Weight of a query", weight)] * bool(weight),
        _curve("Attention to an item", settings["item_attention"]),
        Assumption(
            "Cut-off of items", text=_cut_off(measurement.request.top_items, "item", "a query")
        ),
        Assumption("Query-level measures", text=f"Divided by {divisor[settings['normalize']]}."),
    ]


def _query(query: Query) -> Assumption:
    where = f"WHERE {query.filter_by} " if query.filter_by else ""
    near = "Distance is from latitude {}, longitude {}.".format(*query.near) if query.near else ""
    return Assumption(f"Query: {query.name}", f"{where}ORDER BY {query.order_by}", near)


def _sources(dataset: Dataset) -> str:
    """File names without their folders, which say more of the auditor than of the data."""
    parts = []
    for role, reading in dataset.readings.items():
        files = words.listed([PurePath(path).name for path in reading.paths])
        parts.append(f"{role.capitalize()}: {files or 'a table'}.")
    if dataset.preset:
        parts.append(f"Preset: {PurePath(dataset.preset).name}.")
    return " ".join(parts)


def _curve(name: str, given: str | None) -> Assumption:
    falls = "The second position gets 63% of the attention of the first, and the tenth 29%."
    attention = given or ATTENTION
    return Assumption(name, attention, falls if attention == ATTENTION else "")


def _cut_off(count: int | None, noun: str, within: str) -> str:
    if count is None:
        return "None."
    return f"Readers see only the first {words.counted(count, noun)} of {within}."
