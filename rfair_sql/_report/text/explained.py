"""What the rows of `explain` say: how much of each gap is left, and how sure that is."""

from collections.abc import Sequence

from rfair_sql._report.text import phrases
from rfair_sql._report.text.tables import Row, once

_PARTS = ("unexplained", "unexplained_low", "unexplained_high")
# A covariate accounts for most of a gap only if the whole interval is within this share of it.
_MOST = 0.5


def gaps(rows: Sequence[Row], min_effect: float) -> list[Row]:
    """The rows in which a gap is left, and then each other group's widest gap."""

    def order(row: Row) -> tuple[object, ...]:
        left = abs(row["unexplained"]) * row["is_flagged"]
        return row["is_unknown"], -round(left, 9), -abs(row["review_lift"] - 1)

    found = [
        row
        for row in _judged(rows)
        if row["is_flagged"] or abs(row["review_lift"] - 1) > min_effect
    ]
    told = once(sorted(found, key=order))
    firsts = {(row["group_by"], row["group_name"]): row for row in reversed(told)}
    return [row for row in told if row["is_flagged"] or row in firsts.values()]


def sentence(row: Row, given: str) -> str:
    gap, (left, low, high) = row["review_lift"] - 1, (row[name] for name in _PARTS)
    span = phrases.span(1 + low, 1 + high)
    opening = (
        f"{phrases.subject(row)} get {phrases.attention(1 + gap)}{row['place']}"
        + ", counting only the order of reviews" * row["has_query"]
    )
    if row["is_flagged"]:
        return (
            f"{opening}. After allowing for {given}, {_share_left(left, gap)}: they get "
            f"{phrases.amount(1 + left)}, with a 95% interval {span}."
        )
    if is_accounted_for(row):
        reach = max(-low, high) / abs(gap)
        return (
            f"{opening}. Most of that gap goes with {given}, and at most {max(reach, 0.01):.0%} of "
            f"it is left: the 95% interval runs {span}."
        )
    if row["verdict"] == "negligible":
        return f"{opening}. After allowing for {given}, a gap is left, anywhere {span}."
    rest = "What is left"
    if row["verdict"] == "no evidence":
        rest = "There is no evidence that a gap is left, but it"
    return (
        f"{opening}. This test cannot tell how much of that is chance, or goes with {given}. "
        f"{rest} could be anything {span}."
    )


def is_accounted_for(row: Row) -> bool:
    if not _judged([row]):
        return False
    reach = max(-row["unexplained_low"], row["unexplained_high"])
    return bool(reach < _MOST * abs(row["review_lift"] - 1))


def nothing_to_explain(rows: Sequence[Row], given: str) -> list[str]:
    def order(row: Row) -> tuple[bool, float]:
        return row["is_unknown"], min(row["unexplained_low"], -row["unexplained_high"])

    return [
        f"There is no evidence of a sizeable gap after allowing for {given}, but "
        f"{phrases.still_possible(row, 1 + row['unexplained_low'], 1 + row['unexplained_high'])}."
        for row in sorted(_judged(rows), key=order)[:1]
    ]


def _judged(rows: Sequence[Row]) -> list[Row]:
    return [
        row
        for row in rows
        if row["verdict"] != "too few" and all(row[name] is not None for name in _PARTS)
    ]


def _share_left(left: float, gap: float) -> str:
    if left * gap <= 0:
        return "a gap shows the other way" if gap else "a gap shows"
    if (share := left / gap) > 1.1:
        return "the gap is wider still"
    return (
        "about all of that gap is left"
        if share > 0.95
        else f"about {share:.0%} of that gap is left"
    )
