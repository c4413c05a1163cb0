"""What a summary says, in sentences that need no statistics to read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from rfair_sql._base import words
from rfair_sql._report.text.tables import DISPARITIES, Row, Unnamed, split

# One order is named as the source of a gap when it is this many times the other's size.
_DOMINANT = 3
_REMARKS = {
    "incomplete": "the lists look cut, so a gap cannot be ruled out for {}",
    "negligible": "only a small gap for {}",
    "no evidence": "no evidence of a gap for {}",
    "too few": "too few reviews to judge {}",
}


@dataclass(frozen=True)
class Finding:
    """One group's disparity, told by a whole log, or else where it is widest."""

    verdict: str
    number: str
    claim: str
    support: str


def headline(summary: Sequence[Row]) -> str:
    """The widest disparity and where it is, or that there is none."""
    flagged = _flagged(summary)
    return _claim(flagged[0]) if flagged else tally(summary)


def tally(summary: Sequence[Row]) -> str:
    verdicts = Counter(
        verdict
        for rows in split(summary, "group_by").values()
        for verdict in _gravest(rows).values()
    )
    total = verdicts.total()
    if flagged := sum(verdicts[verdict] for verdict in DISPARITIES):
        small = verdicts["negligible"]
        beyond = flagged + small
        return (
            f"{beyond:,} of {words.counted(total, 'group')} {'gets' if beyond == 1 else 'get'} "
            "more or less attention than chance explains"
            + f", {small:,} of them only a little" * bool(small)
            + "."
        )
    if verdicts["too few"] == total:
        return "Every group has too few reviews to judge."
    if not summary[0]["tests"]:
        return "No group could be tested."
    if verdicts["incomplete"]:
        return "The lists look cut, so a gap cannot be ruled out. No disparity shows within them."
    if verdicts["negligible"]:
        return "Some gaps are more than chance, but all of those are small."
    return "No evidence that any group gets more or less attention than chance explains."


def disparities(summary: Sequence[Row]) -> list[Finding]:
    """A finding per group and direction, the widest gap first."""
    by_group: dict[tuple[str, str, str], list[Row]] = {}
    for row in _flagged(summary):
        by_group.setdefault((row["group_by"], row["group_name"], row["verdict"]), []).append(row)
    return [_finding(widest, others) for widest, *others in by_group.values()]


def left_out(found: Sequence[Finding], most: int) -> list[str]:
    """A sentence on the findings past the first `most`, if there are any."""
    rest = words.counted(len(found) - most, "other disparity", "other disparities")
    return [f"The summary holds {rest} as well."] if len(found) > most else []


def remarks(summary: Sequence[Row]) -> list[str]:
    """For each grouping, what can be said of the groups that have no disparity."""
    sentences = []
    for grouping, rows in split(summary, "grouping").items():
        verdicts = _gravest(rows)
        clauses = []
        for verdict, remark in _REMARKS.items():
            groups = [group for group in verdicts if verdicts[group] == verdict]
            if groups:
                every = len(groups) == len(verdicts) > 3 and verdict != "negligible"
                names = f"any of the {len(groups):,} groups" if every else _listed(groups)
                clauses.append(remark.format(names))
        if clauses:
            sentences.append(f"By {grouping}: {'; '.join(clauses)}.{_blind_spot(rows, verdicts)}")
    return sentences


def _listed(groups: Sequence[str]) -> str:
    named = [words.quoted(group) for group in groups if not isinstance(group, Unnamed)]
    count = len(groups) - len(named)
    unnamed = words.counted(count, "unnamed group") * bool(count)
    return ", and for ".join(filter(None, [words.listed(named, most=6), unnamed]))


def _blind_spot(rows: Sequence[Row], verdicts: dict[str, str]) -> str:
    """How wide a gap "no evidence" leaves room for."""
    reaches = [
        row["reach"]
        for row in rows
        if row["verdict"] == verdicts[row["group_name"]] == "no evidence"
        and (row["reach"] or 0) >= 0.0005
    ]
    return f" The data cannot rule out a gap of {words.gap(1 + max(reaches))}." if reaches else ""


def _gravest(rows: Sequence[Row]) -> dict[str, str]:
    """Each group's gravest verdict under any query."""
    gravity = [*DISPARITIES, *_REMARKS].index
    by_group = split(rows, "group_name")
    return {
        group: min((row["verdict"] for row in by_group[group]), key=gravity)
        for group in words.in_natural_order(by_group)
    }


def _flagged(summary: Sequence[Row]) -> list[Row]:
    """The disparities: those of a whole log first, then the widest."""

    def order(row: Row) -> tuple[object, ...]:
        group = words.natural_key(row["group_name"])
        return row["query"] is not None, -_size(row["exposure_lift"]), group, row["place"]

    return sorted((row for row in summary if row["verdict"] in DISPARITIES), key=order)


def _size(lift: float) -> float:
    """Half and double are gaps of the same size."""
    return abs(log(lift)) if lift > 0 else float("inf")


def who(row: Row) -> str:
    return f"Reviews where {row['grouping']} is {words.quoted(row['group_name'])}"


def _claim(row: Row) -> str:
    lift, blind = row["exposure_lift"], "a group-blind order would give them"
    if lift == 0:
        amount = "no attention at all"
    elif lift >= 2:
        amount = f"{lift:,.1f} times the attention that {blind}"
    else:
        amount = f"{words.gap(lift)} {'more' if lift > 1 else 'less'} attention than {blind}"
    return f"{who(row)} get {amount}{row['place']}."


def range_of(row: Row) -> str:
    if row["lift_low"] is None:
        return "no interval for their lift"
    low, high = words.decimal(row["lift_low"]), words.decimal(row["lift_high"])
    return f"a 95% interval for their lift from {low} to {high}"


def _finding(row: Row, others: Sequence[Row]) -> Finding:
    lift = row["exposure_lift"]
    support = [
        f"They receive {words.percent(row['exposure_share'])} of all attention, where "
        f"{words.percent(row['expected_share'])} is expected.",
        f"They have {range_of(row)}.",
        _source(row),
        _elsewhere(row, others),
    ]
    return Finding(
        verdict=row["verdict"],
        number=f"{lift:,.1f}×" if lift >= 2 else words.signed_gap(lift),
        claim=_claim(row),
        support=" ".join(filter(None, support)),
    )


def _source(row: Row) -> str:
    """How the lift divides into its two factors. That is arithmetic, and no test."""
    if not row["has_query"]:
        return "The gap lies within items."
    by_reviews, by_items = row["review_lift"], row["item_lift"]
    if by_reviews is None or not by_items:
        return "The gap comes from the order of items: readers reach none that the group reviewed."
    parts = {"reviews": by_reviews, "items": by_items}
    major, minor = sorted(parts, key=lambda name: -_size(parts[name]))
    first, second = (
        f"the order of {name} ({words.signed_gap(parts[name])})" for name in (major, minor)
    )
    if _size(parts[major]) >= _DOMINANT * _size(parts[minor]):
        return f"The gap comes mainly from {first}, not {second}."
    if (by_reviews > 1) != (by_items > 1):
        return f"The gap comes from {first}, while {second} works against it."
    return f"The gap comes from both {first} and {second}."


def _elsewhere(row: Row, others: Sequence[Row]) -> str:
    places = [
        f"{other['place'].strip()} ({words.signed_gap(other['exposure_lift'])})"
        for other in others[:3]
    ]
    if rest := row["views_alike"] - 1 - len(places):
        places.append(f"in {words.counted(rest, 'other case')}")
    return f"The group is also {row['verdict']} {words.listed(places)}." if places else ""
