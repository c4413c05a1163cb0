"""Fetches the few rows that sentences and charts are made from. SQL does the aggregating."""

from dataclasses import dataclass

from rfair_sql._base import words
from rfair_sql._db import templates
from rfair_sql._infer.store import NOT_LABELLED
from rfair_sql._measure.measurement import Measurement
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


def digest(measurement: Measurement) -> Digest:
    labels = {group.name: label(measurement, group.name) for group in measurement.groups}
    rows = _rows(
        measurement,
        "digest",
        summary=measurement.table("summary"),
        most_queries=MOST_QUERIES,
        groupings=list(labels),
        queries=measurement.searches.names,
    )
    labelled: list[Row] = [{**row, "grouping": labels[row["group_by"]]} for row in rows]
    return Digest(labelled, _inferred_notes(measurement) + _empty_keys(measurement))


def label(measurement: Measurement, grouping: str) -> str:
    inferred = any(group.method for group in measurement.groups if group.name == grouping)
    return f"{grouping} (inferred)" if inferred else grouping


def sizes(measurement: Measurement) -> list[Row]:
    return _of_items(measurement, "sizes")


def spreads(measurement: Measurement) -> list[Row]:
    return _of_items(measurement, "spreads")


def skewed_items(measurement: Measurement, *, most: int) -> list[Row]:
    min_reviews = measurement.settings["min_reviews"]
    return _of_items(measurement, "skewed_items", most=most, min_reviews=min_reviews)


def positions(measurement: Measurement) -> list[Row]:
    return _rows(measurement, "positions", ranked=f"({measurement.select('ranked')})")


def _of_items(measurement: Measurement, template: str, **values: object) -> list[Row]:
    return _rows(measurement, template, item_rows=measurement.table("item_rows"), **values)


def _rows(measurement: Measurement, template: str, **values: object) -> list[Row]:
    return list(measurement.engine.records(templates.render(f"report/{template}.sql", **values)))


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


def _empty_keys(measurement: Measurement) -> list[str]:
    select = f"SELECT advice FROM ({measurement.problems()}) WHERE problem = 'empty order key'"
    return [advice for (advice,) in measurement.engine.rows(f"{select} ORDER BY advice")]
