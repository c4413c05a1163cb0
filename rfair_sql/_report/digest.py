"""Fetches the few rows that sentences and charts are made from. SQL does the aggregating."""

from dataclasses import dataclass

from rfair_sql import _templates
from rfair_sql._engine import Engine
from rfair_sql._infer.store import NOT_LABELLED
from rfair_sql._measurement import Measurement
from rfair_sql._report import words
from rfair_sql._report.tables import Row

MOST_QUERIES = 12


@dataclass(frozen=True)
class Digest:
    """A summary, and what must be said beside it."""

    rows: list[Row]
    """The summary's columns, those of `digest.sql`, and `grouping`, the label of `group_by`."""
    cautions: list[str]

    @property
    def shown(self) -> list[Row]:
        return [row for row in self.rows if row["shown"]]

    @property
    def omissions(self) -> list[str]:
        if (queries := self.rows[0]["queries"]) <= MOST_QUERIES:
            return []
        return [
            f"The findings cover all {queries:,} queries. Only {MOST_QUERIES} are set out in "
            "full: those with the widest disparities, then by name."
        ]


def digest(measurement: Measurement, summary: str | None = None) -> Digest:
    """`summary` is a query for the measurement's summary, when that is at hand already."""
    labels = {group.name: label(measurement, group.name) for group in measurement.groups}
    rows = fetch(
        measurement.engine,
        _templates.render(
            "report/digest.sql",
            summary=f"({summary or measurement.summary_table()})",
            most_queries=MOST_QUERIES,
            groupings=list(labels),
            queries=measurement.query_names or [],
        ),
    )
    labelled: list[Row] = [{**row, "grouping": labels[row["group_by"]]} for row in rows]
    return Digest(labelled, _inferred_notes(measurement))


def label(measurement: Measurement, grouping: str) -> str:
    inferred = any(group.method for group in measurement.groups if group.name == grouping)
    return f"{grouping} (inferred)" if inferred else grouping


def sizes(measurement: Measurement) -> list[Row]:
    return _of_items(measurement, "sizes")


def spreads(measurement: Measurement) -> list[Row]:
    return _of_items(measurement, "spreads")


def skewed_items(measurement: Measurement, *, most: int) -> list[Row]:
    min_reviews = measurement.settings.min_reviews
    return _of_items(measurement, "skewed_items", most=most, min_reviews=min_reviews)


def positions(measurement: Measurement) -> list[Row]:
    return [
        row
        for group in measurement.groups
        for row in fetch(
            measurement.engine,
            _templates.render("report/positions.sql", ranked=measurement.ranked(group)),
        )
    ]


def fetch(engine: Engine, select: str) -> list[Row]:
    result = engine.run(select)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _of_items(measurement: Measurement, template: str, **values: object) -> list[Row]:
    select = _templates.render(f"report/{template}.sql", item_rows=measurement.item_rows, **values)
    return fetch(measurement.engine, select)


def _inferred_notes(measurement: Measurement) -> list[str]:
    inferred = [group for group in measurement.groups if group.method]
    shares = {
        (row["group_by"], row["group_name"]): row["share"]
        for row in (sizes(measurement) if inferred else [])
    }
    notes = []
    for group in inferred:
        unknown = words.percent(shares.get((group.name, words.UNKNOWN), 0))
        failed = shares.get((group.name, NOT_LABELLED))
        rest = f", {words.percent(failed)} could not be labelled" if failed else ""
        notes.append(
            f"The groups of {group.name} are inferred, not stated by the reviewers. Method: "
            f"{group.method}. {unknown} of the reviews are left unknown{rest}, and other labels "
            "may be wrong."
        )
    return notes
