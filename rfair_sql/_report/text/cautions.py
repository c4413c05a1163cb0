"""What a reader must know to trust the numbers."""

import re
from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching, outside
from rfair_sql._report.text import gates
from rfair_sql._report.text.tables import Row

_COUNT_OF_RUNS = re.compile(
    r"(?i)(\w+_)?(freq(uency)?|count|weight|volume|searches|runs|traffic|hits|n)"
)
# The warnings on the data that the findings repeat.
_GRAVE = ("empty query key", "unmatched query item")
_INDEPENDENT = (
    "The reviews name no reviewer, so they are taken as independent. If people wrote several, the "
    "tests can raise false alarms and the intervals be too narrow. Name the author with "
    "reviewer_id."
)


def on_findings(families: Sequence[Measurement]) -> list[str]:
    measurement = families[0]
    return [
        *on_inferred(measurement),
        *outside.notes(measurement),
        *on_reviewers(measurement),
        *_nothing_tested(families),
        *on_cut_lists(measurement),
        *_two_families(families),
        *_copies(measurement),
        *on_unweighted(measurement),
        *(row["advice"] for name in _GRAVE for row in _problem(measurement, name)),
    ]


def on_reviewers(measurement: Measurement) -> list[str]:
    layout = measurement.layout
    if layout.adopts_reviewer:
        name = str(layout.reviewer_id).strip('"')
        return [
            f"The column {name} is taken to name the reviewer. If another does, "
            "pass it as reviewer_id (--reviewer-id)."
        ]
    return [] if layout.reviewer_id else [_INDEPENDENT]


def _copies(measurement: Measurement) -> list[str]:
    return [
        f"{words.counted(row['count'], 'copy of a review is', 'copies of reviews are')} left out: "
        "a review counts once in its list, at its first place. To count them all, load with "
        "keep_repeats=True (--keep-repeats)."
        for row in _problem(measurement, "repeated review")
    ]


def on_cut_lists(measurement: Measurement) -> list[str]:
    if measurement.request.has_totals:
        return [outside.UNREADABLE] * outside.is_unreadable(measurement)

    def sign(row: Row) -> str:
        if row["is_short"]:
            return (
                f"the items' review_count adds up to {row['published']:,.0f}, and "
                f"{row['held']:,.0f} of those reviews are in hand"
            )
        return (
            f"{row['page_items']:,} of {row['item_count']:,} items have exactly "
            f"{row['page_length']:,} reviews"
        )

    return [
        f"The lists look cut: {sign(row)}. The results compare only the reviews in hand, and miss "
        "any that the order pushed off a list. To count those, load what the site publishes as "
        "totals or histogram. If the lists are whole, load them with complete=True (--complete)."
        for row in measurement.engine.records(f"FROM {measurement.table('cut_lists')} WHERE is_cut")
    ]


def on_unweighted(measurement: Measurement) -> list[str]:
    columns = measurement.searches.log_columns
    if measurement.settings["query_weight"] is not None or "frequency" in map(str.lower, columns):
        return []
    return [
        f"The log's column {name} is not used, so every query counts the same. If it says how "
        "often a query was run, pass it as query_weight, which weighs the pooled log."
        for name in filter(_COUNT_OF_RUNS.fullmatch, columns)
    ][:1]


def _nothing_tested(families: Sequence[Measurement]) -> list[str]:
    lifts = f"SELECT count(exposure_lift) FROM ({fetching.rows_of(families, 'verdicts')})"
    if not families[0].engine.value(lifts):
        return [
            "No review gets any attention, so nothing was tested. Check exposure, query_weight, "
            "top_k, top_items and the models of attention."
        ]
    return gates.untested(families)


def _two_families(families: Sequence[Measurement]) -> list[str]:
    alpha = families[0].settings["alpha"]
    return [f"The log is tested as a whole and query by query, each at a level of {alpha:g}."] * (
        len(families) > 1
    )


def on_inferred(measurement: Measurement) -> list[str]:
    inferred = [group for group in measurement.groups if group.method]
    sizes = digest.sizes(measurement) if inferred else []
    shares = {(row["group_by"], row["group_name"]): row["share"] for row in sizes}
    notes = []
    for group in inferred:
        unknown = words.percent(shares.get((group.name, words.UNKNOWN), 0))
        failed = shares.get((group.name, words.NOT_LABELLED))
        rest = f", {words.percent(failed)} could not be labelled" if failed else ""
        notes.append(
            f"The groups of {group.name} are inferred, not stated by the reviewers. Method: "
            f"{group.method}. {unknown} of the reviews are left unknown{rest}, and other labels "
            "may be wrong. So a verdict is about the guesses: a model that errs more on reviews "
            "that rank low invents a gap. To correct it, label a sample (rfair sample)."
        )
    return notes


def _problem(measurement: Measurement, name: str) -> list[Row]:
    found = measurement.engine.records(f"FROM {measurement.table('warnings')} ORDER BY advice")
    return [row for row in found if row["problem"] == name]
