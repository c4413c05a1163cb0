"""What the rows of `compare` say: which lifts changed, and whether they did so within items."""

from rfair_sql._base import words
from rfair_sql._report.text import phrases
from rfair_sql._report.text.tables import Row


def sentence(row: Row, min_effect: float) -> str:
    """For a row whose verdict is `higher`, `lower` or `mix`."""
    opening = (
        f"{phrases.subject(row)} have a lift of {words.decimal(row['exposure_lift'])}"
        f"{row['place']}, against {words.decimal(row['baseline_lift'])} in the baseline"
    )
    if row["verdict"] == "mix":
        return (
            f"{opening}, but no such change is shown within items{_within(row)}. The difference "
            "may come from traffic, or the set of items, that moved between the sides."
        )
    return f"{opening}: {row['verdict']} by {_ends(row)}, and {_way(row, min_effect)} parity."


def no_change(room: float | None, min_effect: float) -> str:
    """`room` is how far from 0 any interval goes."""
    opening = (
        f"There is no evidence that a lift differs from its baseline by more than {min_effect:g}"
    )
    if room is None or room <= min_effect:
        return f"{opening}."
    return f"{opening}, but a change of up to {room:.2f} is still possible."


def _within(row: Row) -> str:
    if row["within_low"] is None:
        return ""
    low, high = words.decimal(row["within_low"]), words.decimal(row["within_high"])
    return f", where the 95% interval of the change runs from {low} to {high}"


def _way(row: Row, min_effect: float) -> str:
    """Of two gaps on opposite sides of parity, the test does not say which is the wider."""
    low, high = sorted((row["exposure_lift"], row["baseline_lift"]))
    if low < 1 - min_effect and high > 1 + min_effect:
        return "on the other side of"
    return "further from" if row["is_flagged"] else "nearer to"


def _ends(row: Row) -> str:
    sign = 1 if row["difference"] > 0 else -1
    low, high = sorted(sign * row[end] for end in ("difference_low", "difference_high"))
    return f"{abs(row['difference']):.2f} (95% interval {low:.2f} to {high:.2f})"
