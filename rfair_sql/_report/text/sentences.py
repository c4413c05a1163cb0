"""The gaps that a summary shows, in sentences that need no statistics to read."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, log

from rfair_sql._base import words
from rfair_sql._report.text import phrases
from rfair_sql._report.text.tables import DISPARITIES, Row, at_depth, depth_of

# One order is named as the source of a gap when it is this many times the other's size.
_DOMINANT = 3
_OPPOSITE = dict(zip(DISPARITIES, reversed(DISPARITIES), strict=True))

_Key = tuple[str, str, str]


@dataclass(frozen=True)
class Finding:
    """A group's gap in one direction, with that of its mirror image. It has one row or both."""

    disparity: Row | None
    """The row of the summary: that of a whole log, or else the widest."""
    counts: Row | None
    """A row of `depths.sharpest`."""
    elsewhere: Sequence[Row] = ()
    mirror: Row | None = None
    """The summary's row of the only other group."""

    @property
    def row(self) -> Row:
        """The one that is told first."""
        return self.counts or self.disparity or {}

    @property
    def ratio(self) -> float:
        return float(self.counts["ratio"] if self.counts else self.row["exposure_lift"])

    @property
    def number(self) -> str:
        return f"{self.ratio:,.1f}×" if self.ratio >= 2 else words.signed_gap(self.ratio)

    @property
    def claim(self) -> str:
        """With what keeps it from being read as a verdict of the summary, where it is none."""
        if not self.counts:
            return claim(self.row)
        return _counted(self.counts) + ("" if self.disparity else f" {_only_there(self.counts)}")

    def support(self, *, is_apart: bool = False) -> str:
        """Apart from the claim, it names the group again."""
        row = self.disparity
        if row is None:
            return ""
        they = phrases.who(row) if is_apart else "they"
        shares = words.capitalised(
            f"{they} receive {words.percent(row['exposure_share'])} of all attention, where "
            f"{words.percent(row['expected_share'])} is expected."
        )
        whole = f"Overall, {they} get {phrases.attention(row['exposure_lift'])}{row['place']}."
        counts = self.counts
        is_other = counts and not (counts["is_summarised"] and counts["place"] == row["place"])
        parts = [
            at_depth(whole, row["depth"]) if is_other else shares,
            _interval(row),
            _mirrored(self.mirror),
            _source(row),
            _elsewhere(row, self.elsewhere),
        ]
        return " ".join(filter(None, parts))


def findings(summary: Sequence[Row], counts: Sequence[Row] = ()) -> list[Finding]:
    """Each gap once: a whole log's first, then the widest, and those of unknown labels last."""
    counted = {_key(row): row for row in counts}
    rows = {(row["group_by"], row["place"], row["group_name"]): row for row in summary}
    pairs: dict[tuple[str, str], set[str]] = {}
    for row in (each for each in [*summary, *counts] if each["is_mirrored"]):
        pairs.setdefault((row["group_by"], row["place"]), set()).add(row["group_name"])

    def other_group(row: Row) -> str | None:
        others = pairs.get((row["group_by"], row["place"]), set()) - {row["group_name"]}
        return min(others, default=None)

    found = [
        Finding(
            widest,
            counted.pop(key, None),
            others,
            rows.get((widest["group_by"], widest["place"], other_group(widest))),
        )
        for key, (widest, *others) in disparities(summary).items()
    ]
    # Of two mirror images, one that the gate acts on is told before one that it does not.
    found = sorted(found, key=_order)
    found += sorted((Finding(None, row) for row in counted.values()), key=_order)
    told: dict[_Key, Finding] = {}
    for each in found:
        row = each.disparity or each.row
        if (row["group_by"], other_group(row), _OPPOSITE[row["verdict"]]) not in told:
            told[_key(row)] = each
    return sorted(told.values(), key=_order)


def disparities(summary: Sequence[Row]) -> dict[_Key, list[Row]]:
    """The rows of each group and direction, in the order of findings."""
    flagged = [Finding(row, None) for row in summary if row["verdict"] in DISPARITIES]
    by_group: dict[_Key, list[Row]] = {}
    for each in sorted(flagged, key=_order):
        by_group.setdefault(_key(each.row), []).append(each.row)
    return by_group


def claim(row: Row) -> str:
    return f"{phrases.subject(row)} get {phrases.attention(row['exposure_lift'])}{row['place']}."


def left_out(found: Sequence[Finding], most: int) -> list[str]:
    """A sentence on the findings past the first `most`, if there are any."""
    rest = words.counted(len(found) - most, "smaller finding")
    return [f"This list leaves out {rest}."] if len(found) > most else []


def _key(row: Row) -> _Key:
    return row["group_by"], row["group_name"], row["verdict"]


def _order(finding: Finding) -> tuple[object, ...]:
    row = finding.row
    group = words.natural_key(row["group_name"])
    # Of two groups that are never shown, the one of which more was expected comes first.
    ratio = (row["shown"] + 0.5) / (row["expected"] + 0.5) if finding.counts else finding.ratio
    size = round(_size(ratio), 9)
    return row["is_unknown"], row["query"] is not None, -size, group, row["place"]


def _size(lift: float) -> float:
    """Half and double are gaps of the same size."""
    return abs(log(lift)) if lift > 0 else inf


def _counted(row: Row) -> str:
    shown, places, expected = (phrases.count(row[name]) for name in ("shown", "places", "expected"))
    blind = phrases.BLIND + " of the reviews in hand" * row["is_cut"]
    noun, reached = row["list_noun"], " that readers reach" * row["has_query"]
    if (depth := row["counted_depth"]) == 1:
        told = f"come first in {shown} of {places} {noun}s{reached}"
        told += f", where {blind} would put them first in"
    else:
        told = f"hold {shown} of {places} places among the first {depth} reviews per {noun}"
        told += f"{reached}, where {blind} would give them"
    place = f"{row['place'].strip()}, " * bool(row["place"])
    return words.capitalised(f"{place}{phrases.who(row)} {told} {expected}.")


def _only_there(row: Row) -> str:
    depth = depth_of({**row, "top_items": None})
    verdict = words.quoted(row["summary_verdict"])
    return f"The table and the gates look deeper ({depth}), and there their verdict is {verdict}."


def _interval(row: Row) -> str:
    if row["lift_low"] is None:
        return ""
    return f"The 95% interval runs {phrases.span(row['lift_low'], row['lift_high'])}."


def _mirrored(row: Row | None) -> str:
    if row is None or row["verdict"] == "too few":
        return ""
    return f"The rest, {phrases.who(row)}, get {phrases.amount(row['exposure_lift'])}."


def _source(row: Row) -> str:
    """How the lift divides into its two factors. That is arithmetic, and no test."""
    if not row["has_query"]:
        return ""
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
    return f"They are also {row['verdict']} {words.listed(places)}." if places else ""
