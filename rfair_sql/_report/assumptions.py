"""What a report must disclose: the choices behind its figures, and the faults in its data."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from rfair_sql._catalog import Dataset, Query
from rfair_sql._errors import RFairError
from rfair_sql._measurement import Measurement
from rfair_sql._options import ATTENTION
from rfair_sql._ranking import Ranking
from rfair_sql._report import digest, words

_PERSONAL_COLUMN = re.compile(
    r"reviewers\.name|(\w+\.)?((reviewer|user|author|profile)[_ ]?(name|id)|(review[_ ]?)?text)"
)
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


def require_aggregates(measurement: Measurement) -> None:
    """Refuses a grouping whose labels would be reviewers' ids, names or text."""
    dataset = measurement.catalog.dataset
    keys = {_plain(key) for key in (dataset.reviewer_id, dataset.reviewers_key) if key}
    personal = {_plain(each) for each in (dataset.name_column, dataset.text_column) if each}
    for group in measurement.groups:
        column = _plain(group.expression)
        is_key = re.sub(r"^review(er)?s\.", "", column) in keys
        if is_key or column in personal or _PERSONAL_COLUMN.fullmatch(column):
            raise RFairError(
                f"A report holds aggregates only, and the groups of {group.name} would identify "
                "reviewers. Group by something that they share, or leave the report out."
            )


def assumptions(measurement: Measurement) -> list[Assumption]:
    dataset, settings = measurement.catalog.dataset, measurement.settings
    order = "Ties keep the order of the rows." if dataset.order_by else "As given in the data."
    no_utility = "None was given, so the treatment ratio and WRE are left out."
    stated = [
        Assumption("Data", text=_sources(dataset)),
        Assumption("Item", dataset.item_id),
        Assumption(
            "Order of reviews",
            dataset.order_by or "position",
            " ".join([*dataset.assumptions, order]),
        ),
        Assumption("Utility", dataset.utility, "" if dataset.utility else no_utility),
        Assumption("Attention to a review", settings.attention, _curve(settings.attention)),
        Assumption("Cut-off of reviews", text=_cut_off(settings.top_k, "review", "an item")),
    ]
    if dataset.dedupe:
        stated.append(
            Assumption(
                "Repeated reviews", text="Only a reviewer's best-placed review of an item is kept."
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
    verdicts = (
        f"A disparity needs at least {words.counted(settings.min_reviews, 'review')}, an adjusted "
        f"p below {settings.alpha:g}, and a lift more than {settings.min_effect:g} away from 1."
    )
    return [*stated, *_queries(measurement), Assumption("Verdicts", text=verdicts)]


def data_warnings(measurement: Measurement) -> list[tuple[str, str]]:
    """Each warning's name and text. None quotes a cell of the data."""
    problems = digest.fetch(measurement.engine, f"FROM {measurement.problems} ORDER BY problem")
    found = [
        (
            row["problem"][0].upper() + row["problem"][1:],
            f"Count: {row['count']:,}. {row['advice']}",
        )
        for row in problems
    ]
    dataset = measurement.catalog.dataset
    columns = {repr(name) for name in Ranking(measurement.engine, dataset).every_column}
    return found + [
        (
            "Reading",
            _QUOTED.sub(lambda value: value[0] if value[0] in columns else "[withheld]", text),
        )
        for text in dataset.warnings
    ]


def _queries(measurement: Measurement) -> list[Assumption]:
    if not measurement.has_queries:
        return [Assumption("Order of items", text="None: every item counts the same.")]
    settings = measurement.settings
    registered = {query.name: query for query in measurement.catalog.queries}
    named = [_query(registered[name]) for name in measurement.query_names or []]
    log = "Taken from a log. The items that it lists are the only candidates."
    divisor = {
        "count": "the number of items that hold the group",
        "exposure": "all items' attention",
    }
    return [
        *(named or [Assumption("Order of items", text=log)]),
        Assumption(
            "Attention to an item", settings.item_attention, _curve(settings.item_attention)
        ),
        Assumption("Cut-off of items", text=_cut_off(settings.top_items, "item", "a query")),
        Assumption("Query-level measures", text=f"Divided by {divisor[settings.normalize]}."),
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


def _curve(attention: str) -> str:
    falls = "The second position gets 63% of the attention of the first, and the tenth 29%."
    return falls if attention == ATTENTION else ""


def _cut_off(count: int | None, noun: str, within: str) -> str:
    if count is None:
        return f"None: every {noun} gets some attention."
    return f"Readers see only the first {words.counted(count, noun)} of {within}."


def _plain(expression: str) -> str:
    return expression.replace('"', "").strip("() ").lower()
