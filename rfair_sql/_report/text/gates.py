"""Why a gate does not pass, short of a disparity: nothing was tested, or parity is not shown."""

from collections.abc import Sequence
from math import inf

from rfair_sql._base import words
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching
from rfair_sql._report.text import phrases
from rfair_sql._report.text.tables import Row, at_depth

# By stage, why groups that are large enough may have no test.
_NO_TEST = {
    "verdicts": "no shuffle would change what its groups get, as when each list holds one review "
    "or one group, or all positions get the same attention. Check item_id and the grouping",
    "explanation": "the group or the order follows from the covariates alone, or does not vary "
    "within a list. Check item_id and given",
    "comparison": "no group has a lift that can vary on both sides, as when each list holds one "
    "review or one group. Check item_id and slice_by",
}
# Two slices that rank alike have no p-value, and yet they were compared.
_UNCHANGED = "(verdict != 'too few' AND abs(difference) < 1e-9 AND abs(baseline_lift - 1) > 1e-9)"


def untested(families: Sequence[Measurement], stage: str = "verdicts") -> list[str]:
    """A sentence for each grouping of which no group could be tested."""
    measurement = families[0]
    rows = fetching.fetched(
        measurement,
        "untested",
        verdicts=fetching.rows_of(families, stage),
        also_tested=_UNCHANGED if stage == "comparison" else "FALSE",
    )
    least = words.counted(measurement.settings["min_reviews"], "review")

    def reason(row: Row) -> str:
        if row["group_count"] == 1:
            keys = ", and the keys of any table that it reads" * (
                row["group_name"] == words.UNKNOWN
            )
            only = words.quoted(row["group_name"])
            return f"every review is in the group {only}. Check the grouping{keys}"
        if row["are_too_few"]:
            sides = " on both sides" * (stage == "comparison")
            return f"no group has {least}{sides}. Add reviews, merge groups, or lower min_reviews"
        return _NO_TEST[stage]

    return [f"Nothing was tested by {row['group_by']}: {reason(row)}." for row in rows]


def unproven(summary: Sequence[Row], min_effect: float) -> list[str]:
    """A sentence for each group with an interval that leaves 1 ± `min_effect`, the widest first."""
    widest: dict[tuple[str, str], Row] = {}
    for row in sorted(summary, key=_reach, reverse=True):
        if _reach(row) > min_effect + 1e-12:
            widest.setdefault((row["group_by"], row["group_name"]), row)
    return [
        at_depth(
            f"{phrases.subject(row)} have {_range(row)}{row['place']}, and parity needs one within "
            f"{1 - min_effect:g} to {1 + min_effect:g}.",
            row["depth"],
        )
        + _enough(row, min_effect)
        for row in widest.values()
    ]


def _range(row: Row) -> str:
    if row["lift_low"] is None:
        return "no interval for their lift"
    low, high = words.decimal(row["lift_low"]), words.decimal(row["lift_high"])
    return f"a 95% interval for their lift from {low} to {high}"


def _reach(row: Row) -> float:
    """How far from 1 the interval goes."""
    return inf if row["reach"] is None else float(row["reach"])


def _enough(row: Row, min_effect: float) -> str:
    """An interval narrows with the root of the reviews, and usually fits once it is as narrow as
    the room that the true lift leaves: half is its own reach, and half the estimate's error."""
    low, high = row["lift_low"], row["lift_high"]
    if low is None or not min_effect:
        return ""
    lift = 1 if low <= 1 <= high else row["exposure_lift"]
    if (room := min_effect - abs(lift - 1)) <= 0:
        return " The lift itself is outside that range, so more reviews are unlikely to help."
    needed = row["reviews"] * ((high - low) / room) ** 2
    return (
        f" If the true lift is {lift:.3g}, roughly {float(f'{needed:.2g}'):,.0f} such reviews "
        f"would be enough, in more lists that readers reach. There are {row['reviews']:,}."
    )
