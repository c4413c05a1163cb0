"""What can be said of the groups that have no disparity. None of it certifies fairness."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._report.text import phrases
from rfair_sql._report.text.sentences import Finding
from rfair_sql._report.text.tables import DISPARITIES, Row, Unnamed, split

_REMARKS = {
    "incomplete": "the lists look cut, so a gap cannot be ruled out for {}",
    "negligible": "only a small gap for {}",
    "no evidence": "no evidence of a gap for {}",
    "too few": "too few reviews to judge {}",
}


def headline(summary: Sequence[Row]) -> str:
    """For a summary in which no group with a known label has a finding."""
    verdicts = {row["verdict"] for row in summary}
    if verdicts & set(DISPARITIES):
        opening = "No labelled group shows a disparity, but the reviews that lack a label do."
    elif verdicts == {"too few"}:
        opening = "Every group has too few reviews to judge."
    elif not summary[0]["tests"]:
        opening = "No group could be tested."
    elif "incomplete" in verdicts:
        opening = (
            "The lists look cut, so a gap cannot be ruled out. No disparity shows within them."
        )
    else:
        opening = "No evidence of a gap"
        if "negligible" in verdicts:
            opening = "The gaps that are more than chance look small"
        row = widest_open(summary)
        opening += f", but {_still_possible(row)}." if row else "."
    return opening


def remarks(summary: Sequence[Row], found: Sequence[Finding], told: str = "") -> list[str]:
    """For each grouping, the groups that no finding tells of. `told` is not said again."""
    told_of = [row for each in found for row in (each.counts, each.disparity) if row]
    pairs = {(row["group_by"], row["place"]) for row in told_of if row["is_mirrored"]}
    mirrors = [row for row in summary if (row["group_by"], row["place"]) in pairs]
    covered = {
        (row["group_by"], row["group_name"])
        for row in [*told_of, *mirrors]
        if row["verdict"] != "too few"
    }
    sentences = []
    for grouping, every in split(summary, "grouping").items():
        verdicts = _gravest(every)
        rows = [
            row
            for row in every
            if verdicts[row["group_name"]] in _REMARKS
            and (row["group_by"], row["group_name"]) not in covered
            # What could not be tested has no evidence either way, and a note says why.
            and (row["verdict"] != "no evidence" or row["p_adjusted"] is not None)
        ]
        row = widest_open(rows)
        room = _still_possible(row) if row else ""
        is_told = bool(room) and room in told and len(rows) == len(summary)
        if rows and not (is_told and set(verdicts.values()) == {"no evidence"}):
            ending = "" if room in told else f" At the widest, {room}."
            sentences.append(f"By {grouping}: {_clauses(rows, len(verdicts))}.{ending}")
    return sentences


def on_bursts(row: Row) -> str:
    """The order of time may run either way, so this speaks of the first reviews, not the newest."""
    lift = row["exposure_lift"]
    return (
        "The lists are in order of time, and their first reviews do lean "
        f"{'towards' if lift > 1 else 'away from'} {phrases.who(row)}{row['place']} "
        f"({words.signed_gap(lift)}). But such reviews come in runs, and the lean is no more than "
        "runs give by chance."
    )


def widest_open(rows: Sequence[Row]) -> Row | None:
    """The row that leaves room for the widest gap: of a known label and a whole log, if any."""
    return min(
        (
            row
            for row in rows
            if row["verdict"] in ("no evidence", "negligible") and (row["reach"] or 0) >= 0.0005
        ),
        key=lambda row: (row["is_unknown"], row["query"] is not None, -row["reach"]),
        default=None,
    )


def _still_possible(row: Row) -> str:
    return phrases.still_possible(row, row["lift_low"], row["lift_high"])


def _clauses(rows: Sequence[Row], group_count: int) -> str:
    clauses, verdicts, by_group = [], _gravest(rows), split(rows, "group_name")
    for verdict, remark in _REMARKS.items():
        if groups := [by_group[group][0] for group in verdicts if verdicts[group] == verdict]:
            every = len(groups) == group_count > 3 and verdict != "negligible"
            names = f"any of the {len(groups):,} groups" if every else _listed(groups)
            clauses.append(remark.format(names))
    return "; ".join(clauses)


def _listed(groups: Sequence[Row]) -> str:
    named = [
        phrases.who(row) if label in ("true", "false") else words.quoted(label)
        for row in groups
        if not isinstance(label := row["group_name"], Unnamed)
    ]
    count = len(groups) - len(named)
    unnamed = words.counted(count, "unnamed group") * bool(count)
    return ", and for ".join(filter(None, [words.listed(named, most=6), unnamed]))


def _gravest(rows: Sequence[Row]) -> dict[str, str]:
    """Each group's gravest verdict under any query."""
    gravity = [*DISPARITIES, *_REMARKS].index
    by_group = split(rows, "group_name")
    return {
        group: min((row["verdict"] for row in by_group[group]), key=gravity)
        for group in words.in_natural_order(by_group)
    }
