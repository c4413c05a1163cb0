"""What the table of `estimate` says, and what more labels would give."""

from collections.abc import Sequence
from math import log

from rfair_sql._base import words
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching
from rfair_sql._report.text import cautions, phrases
from rfair_sql._report.text.answers import Answer
from rfair_sql._report.text.sentences import claim
from rfair_sql._report.text.tables import (
    DISPARITIES,
    Cells,
    Row,
    at_depth,
    interval,
    once,
    split,
    tables_of,
)

_MOST_SENTENCES = 4


def answer(measurement: Measurement) -> Answer:
    select = f"FROM {measurement.table('judged_estimates')} ORDER BY group_by, query, group_name"
    rows = fetching.described(measurement, fetching.records(measurement, select))
    rows = [{**row, "grouping": row["group_by"]} for row in rows]  # These labels are no guesses.
    tested = sorted((row for row in rows if row["p_value"] is not None), key=_order)
    depth = fetching.depth(measurement)
    claims = [claim(row) for row in once(tested) if row["verdict"] in DISPARITIES]
    sentences = claims[:_MOST_SENTENCES] or [_no_gap(row) for row in _widest(tested)]
    untested = [
        f"Nothing was tested by {name}: no group has ten labelled members and ten others. Label "
        "more of the sample."
        for name in split(rows, "group_by").keys() - split(tested, "group_by").keys()
    ]
    sentences = [*(at_depth(each, depth) for each in sentences[:1]), *sentences[1:], *untested]
    used = measurement.table("used_labels")
    for row in fetching.fetched(measurement, "agreement", used_labels=used):
        sentences += _on_labels(row, has_guess=measurement.settings["guess"] is not None)
        own = split(tested, "group_by").get(row["group_by"], [])
        told = [each for each in own if each["verdict"] in DISPARITIES][:1] or _widest(own)
        sentences += [_on_halving(each, row["labelled"]) for each in told if not row["blanks"]]
    sentences += [*cautions.on_cut_lists(measurement), *cautions.on_reviewers(measurement)]
    cells: Cells = {
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        "95% interval": lambda row: interval(row["lift_low"], row["lift_high"]),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
        "Labelled": lambda row: f"{row['labelled']:,}",
    }
    tables = tables_of(rows, cells)
    disparities = [at_depth(each, depth) for each in claims]
    return Answer(sentences, disparities, "Estimated from a labelled sample", tables, untested)


def _order(row: Row) -> tuple[bool, float]:
    return row["verdict"] not in DISPARITIES, -abs(log(max(row["exposure_lift"], 1e-9)))


def _widest(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row["lift_low"] - row["lift_high"])[:1]


def _no_gap(row: Row) -> str:
    room = phrases.still_possible(row, row["lift_low"], row["lift_high"])
    return f"The labels show no disparity, but {room}."


def _on_labels(row: Row, *, has_guess: bool) -> list[str]:
    labelled = words.counted(int(row["labelled"]), "labelled review")
    guess = "The guess" if row["speaks_alike"] else "Read as its commonest label, the guess"
    agreed = f"{guess} agreed with {row['group_by']} in {row['share']:.0%} of the {labelled}."
    blanks = (
        f"{words.counted(row['blanks'], 'label is', 'labels are')} blank before the last one. The "
        "intervals allow for the worst that they could hide, so filling them in narrows those most."
    )
    return [agreed if has_guess else f"This rests on {labelled}.", *[blanks] * bool(row["blanks"])]


def _on_halving(row: Row, labelled: int) -> str:
    """Only the variance from drawing falls with more labels. The platform's own chance stays."""
    own = row["own_variance"]
    if (room := row["variance"] / 4 - own) <= 0:
        best = 1 - (own / row["variance"]) ** 0.5
        return (
            f"More labels are unlikely to halve the interval of {phrases.who(row)}: with every "
            f"review labelled, it would be roughly {round(best, 1):.0%} narrower."
        )
    factor = (1 + row["saturation"]) / (room / (row["variance"] - own) + row["saturation"])
    more = float(f"{labelled * (factor - 1):.2g}")
    return f"About {more:,.0f} more labels would halve the interval of {phrases.who(row)}."
