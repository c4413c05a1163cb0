"""What a summary says, in sentences that need no statistics to read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import log

from rfair_sql._base import words
from rfair_sql._report.tables import DISPARITIES, Row, split, under_query

# One order is named as the source of a gap when it is this many times the other's size.
_DOMINANT = 3
# A mean WRE nearer to 0 than this is not worth a claim in either direction.
_CLEAR_WRE = 0.02
_REMARKS = {
    "negligible": "only a small gap for {}",
    "no evidence": "no evidence of a gap for {}",
    "too few": "too few reviews to judge {}",
}


@dataclass(frozen=True)
class Finding:
    """One group's disparity, told by the query under which it is widest."""

    verdict: str
    figure: str
    claim: str
    support: str


def headline(summary: Sequence[Row]) -> str:
    verdicts = Counter(
        verdict
        for rows in split(summary, "group_by").values()
        for verdict in _gravest(rows).values()
    )
    total = verdicts.total()
    if flagged := sum(verdicts[verdict] for verdict in DISPARITIES):
        return (
            f"{flagged:,} of {words.counted(total, 'group')} {'gets' if flagged == 1 else 'get'} "
            "more or less attention than chance explains."
        )
    if verdicts["too few"] == total:
        return "Every group has too few reviews to judge."
    if verdicts["negligible"]:
        return "Some gaps are more than chance, but all of those are small."
    return "No evidence that any group gets more or less attention than chance explains."


def disparities(summary: Sequence[Row]) -> list[Finding]:
    """A finding per group and direction, the widest gap first."""
    flagged = sorted((row for row in summary if row["verdict"] in DISPARITIES), key=_widest_first)
    by_group: dict[tuple[str, str, str], list[Row]] = {}
    for row in flagged:
        by_group.setdefault((row["group_by"], row["group_name"], row["verdict"]), []).append(row)
    return [_finding(widest, others) for widest, *others in by_group.values()]


def left_out(found: Sequence[Finding], most: int) -> list[str]:
    """A sentence on the findings past the first `most`, if there are any."""
    rest = words.counted(len(found) - most, "narrower disparity", "narrower disparities")
    return [f"The summary holds {rest} as well."] if len(found) > most else []


def remarks(summary: Sequence[Row]) -> list[str]:
    """For each grouping, what can be said of the groups that have no disparity."""
    sentences = []
    for grouping, rows in split(summary, "grouping").items():
        verdicts = _gravest(rows)
        clauses = []
        for verdict, remark in _REMARKS.items():
            groups = [words.quoted(group) for group in verdicts if verdicts[group] == verdict]
            if groups:
                every = len(groups) == len(verdicts) > 3 and verdict != "negligible"
                names = (
                    f"any of the {len(groups):,} groups" if every else words.listed(groups, most=6)
                )
                clauses.append(remark.format(names))
        if clauses:
            sentences.append(f"By {grouping}: {'; '.join(clauses)}.{_blind_spot(rows, verdicts)}")
    return sentences


def _blind_spot(rows: Sequence[Row], verdicts: dict[str, str]) -> str:
    """How wide a gap "no evidence" leaves room for."""
    lifts = [
        max(row["chance_high"], 1 + abs(row["exposure_lift"] - 1))
        for row in rows
        if row["verdict"] == verdicts[row["group_name"]] == "no evidence" and row["chance_high"]
    ]
    return f" Gaps as wide as {words.gap(max(lifts))} can be chance here." if lifts else ""


def _gravest(rows: Sequence[Row]) -> dict[str, str]:
    """Each group's gravest verdict under any query."""
    gravity = [*DISPARITIES, *_REMARKS].index
    by_group = split(rows, "group_name")
    return {
        group: min((row["verdict"] for row in by_group[group]), key=gravity)
        for group in words.in_natural_order(by_group)
    }


def _widest_first(row: Row) -> tuple[object, ...]:
    return -_size(row["exposure_lift"]), words.natural_key(row["group_name"]), row["query"] or ""


def _size(lift: float) -> float:
    """Half and double are gaps of the same size."""
    return abs(log(lift)) if lift > 0 else float("inf")


def _finding(row: Row, others: Sequence[Row]) -> Finding:
    lift = row["exposure_lift"]
    if lift == 0:
        amount = "no attention at all"
    elif lift >= 2:
        amount = f"{lift:,.1f} times the attention that a group-blind order would give them"
    else:
        more = "more" if lift > 1 else "less"
        amount = f"{words.gap(lift)} {more} attention than a group-blind order would give them"
    who = f"Reviews where {row['grouping']} is {words.quoted(row['group_name'])}"
    support = [
        f"They receive {words.percent(row['exposure_share'])} of all attention, where "
        f"{words.percent(row['expected_share'])} is expected.",
        _source(row),
        _merit(row),
        _elsewhere(row, others),
    ]
    return Finding(
        verdict=row["verdict"],
        figure=f"{lift:,.1f}×" if lift >= 2 else words.signed_gap(lift),
        claim=f"{who} get {amount}{under_query(row['query'])}.",
        support=" ".join(filter(None, support)),
    )


def _source(row: Row) -> str:
    if row["query"] is None:
        return "The gap comes from the order of reviews within items."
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


def _merit(row: Row) -> str:
    """Whether utility accounts for the order of reviews. It has no bearing on that of items."""
    wre, by_reviews = row["wre"], row["review_lift"]
    if wre is None or not by_reviews:
        return ""
    direction = 1 if row["exposure_lift"] > 1 else -1
    if _DOMINANT * direction * log(by_reviews) <= _size(row["item_lift"]):
        return ""
    if abs(wre) < 1e-9:
        return "Within items, these reviews stand where their utility puts them."
    if abs(wre) < _CLEAR_WRE:
        return ""
    opening = "Within items" if direction * wre > 0 else "Yet within items"
    side = "higher" if wre > 0 else "lower"
    return f"{opening}, these reviews stand {side} than their utility earns."


def _elsewhere(row: Row, others: Sequence[Row]) -> str:
    places = [
        f"{words.quoted(other['query'])} ({words.signed_gap(other['exposure_lift'])})"
        for other in others[:3]
    ]
    if rest := row["queries_alike"] - 1 - len(places):
        places.append(words.counted(rest, "other query", "other queries"))
    return f"The group is also {row['verdict']} under {words.listed(places)}." if places else ""
