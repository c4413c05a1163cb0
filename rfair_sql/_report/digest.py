"""Fetches the few rows that sentences and charts are made from. SQL does the aggregating."""

from collections.abc import Sequence
from dataclasses import dataclass

from rfair_sql._base.quoting import literal
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching
from rfair_sql._report.text.tables import Row

MOST_VIEWS = 12


@dataclass(frozen=True)
class Digest:
    """A summary, with the pooled rows of a log."""

    rows: list[Row]
    """The columns of `digest.sql`, and the phrases of `fetching.described`."""

    @property
    def shown(self) -> list[Row]:
        return [row for row in self.rows if row["shown"]]

    @property
    def omissions(self) -> list[str]:
        counts = {noun: self.rows[0][noun] for noun in ("queries", "slices")}
        if max(counts["queries"], 1) * max(counts["slices"], 1) <= MOST_VIEWS:
            return []
        covered = " and ".join(f"{count:,} {noun}" for noun, count in counts.items() if count > 1)
        return [
            f"The findings cover all {covered}. Only {MOST_VIEWS} are set out in "
            "full: those with the widest disparities, then by name."
        ]


def digest(families: Sequence[Measurement]) -> Digest:
    measurement = families[0]
    rows = fetching.fetched(
        measurement,
        "digest",
        verdicts=fetching.rows_of(families, "verdicts"),
        most_views=MOST_VIEWS,
        groupings=[group.name for group in measurement.groups],
        queries=measurement.searches.names,
    )
    return Digest(fetching.described(measurement, rows))


def bursts(measurement: Measurement, summary: Digest) -> list[Row]:
    """The gaps whose verdict was taken away by the allowance for bursts."""
    if all(row["p_without_bursts"] is None for row in summary.rows):
        return []
    tables = {stage: measurement.table(stage) for stage in ("tests", "verdicts", "cut_lists")}
    rows = fetching.fetched(measurement, "bursts", **tables, **fetching.thresholds(measurement))
    return fetching.described(measurement, rows)


def slices(measurement: Measurement) -> list[Row]:
    """The lifts in every slice: of the whole log, or else of the first query."""
    verdicts = measurement.table("verdicts")
    first = f"SELECT min(query) FROM {verdicts}"
    first = literal(measurement.searches.names[0]) if measurement.searches.names else first
    chosen = f"FROM {verdicts} WHERE query IS NULL OR query = ({first})"
    return fetching.described(measurement, fetching.records(measurement, chosen))


def ratings(measurement: Measurement) -> list[Row]:
    return fetching.fetched(measurement, "rating_grid", ratings=measurement.table("ratings"))


def sizes(measurement: Measurement) -> list[Row]:
    return fetching.fetched(measurement, "sizes", item_rows=counted_rows(measurement))


def spreads(measurement: Measurement) -> list[Row]:
    return fetching.fetched(measurement, "spreads", item_rows=measurement.table("item_rows"))


def skewed_items(measurement: Measurement, *, most: int) -> list[Row]:
    min_reviews = measurement.settings["min_reviews"]
    rows = counted_rows(measurement)
    return fetching.fetched(
        measurement, "skewed_items", item_rows=rows, most=most, min_reviews=min_reviews
    )


def positions(measurement: Measurement) -> list[Row]:
    reviews, rows = f"({measurement.select('grouped_reviews')})", counted_rows(measurement)
    return fetching.fetched(measurement, "positions", grouped_reviews=reviews, item_rows=rows)


def counted_rows(measurement: Measurement) -> str:
    """The rows of `item_rows`, in which `written` counts the reviews on no page too."""
    if not measurement.request.has_totals:
        return measurement.table("item_rows")
    return f"(FROM {measurement.table('counted_rows')} WHERE is_reported)"
