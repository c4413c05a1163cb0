"""What the findings add for someone who holds first pages and published totals."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.text import phrases, sentences
from rfair_sql._report.text.sentences import Finding
from rfair_sql._report.text.tables import Row, at_depth

_MOST_GROUPS = 3
UNREADABLE = (
    "Too many ratings have no text for the totals to say what was written, so no gap can be "
    "shown or ruled out."
)
_DRIFT = (
    "This shows that the pages are unlike the rest, and not why. If they are newest first, a "
    "change over time in what people write gives such a gap too."
)


def remarks(measurement: Measurement, found: Sequence[Finding]) -> list[str]:
    """Counts for the groups that were found or, without any, for the smallest."""
    tables = {stage: measurement.table(stage) for stage in ("counted_rows", "lists", "weights")}
    rows = fetching.described(measurement, fetching.fetched(measurement, "seen", **tables))
    by_group = {(row["group_by"], row["group_name"]): row for row in rows}
    told = [(each.row["group_by"], each.row["group_name"]) for each in found] or list(by_group)[:1]
    depth = fetching.depth(measurement)
    counts = [
        at_depth(
            f"Readers see {row['seen']:,} {phrases.who(row)}, where the totals imply "
            f"{phrases.count(row['implied'])}.",
            depth,
        )
        for key in list(dict.fromkeys(told))[:_MOST_GROUPS]
        if (row := by_group.get(key))
    ]
    return counts + [_DRIFT] * bool(found)


def on_the_pages_alone(measurement: Measurement, found: Sequence[Finding]) -> list[str]:
    """A sentence for each disparity among the reviews in hand that the totals do not show."""
    alone = digest.digest([measurement.under(with_totals=False)]).rows
    told = {each.row["group_by"] for each in found if each.row["is_mirrored"]}
    known = {(each.row["group_by"], each.row["group_name"]) for each in found}
    return [
        _within_the_pages(row)
        for each in sentences.findings(alone)
        if (row := each.row)["group_by"] not in told
        and (row["group_by"], row["group_name"]) not in known
    ][:_MOST_GROUPS]


def _within_the_pages(row: Row) -> str:
    got = f"{phrases.who(row)} get {phrases.attention(row['exposure_lift'])}{row['place']}"
    return at_depth(f"Within the pages alone, {got}.", row["depth"])


def are_exact(measurement: Measurement) -> bool:
    hidden = measurement.table("hidden_reviews")
    return bool(measurement.engine.value(f"SELECT bool_and(is_reported) FROM {hidden}"))


def is_unreadable(measurement: Measurement) -> bool:
    lists = measurement.table("cut_lists")
    return bool(measurement.engine.value(f"SELECT is_unreadable FROM {lists}"))


def notes(measurement: Measurement) -> list[str]:
    """What is in hand, and what was allowed for."""
    if not measurement.request.has_totals:
        return []
    engine = measurement.engine
    (row,) = engine.records(f"FROM {measurement.table('coverage')}")
    is_stale = engine.value(f"SELECT bool_or(is_on_top) FROM {measurement.table('hidden_reviews')}")
    left_out = words.counted(row["items_without_totals"], "item has", "items have")
    said = {
        f"The pages hold {row['held']:,} of the {row['written']:,.0f} written reviews of "
        f"{words.counted(row['items_with_totals'], 'item')}, or "
        f"{words.percent(row['held'] / row['written'])}. The others count as unseen.": True,
        f"{left_out} no totals, and the results leave them out.": row["items_without_totals"],
        f"In the average item, {words.percent(row['textless'])} of the ratings have no text.": (
            row["textless"]
        ),
        "The intervals allow for odds of a group up to three times as high, or as low, among "
        "written reviews as among those.": row["textless"] and not row["is_unreadable"],
        "Some pages hold more reviews of a kind than the totals count. The intervals allow for "
        "totals that are older than the pages.": is_stale,
    }
    return [" ".join(text for text, applies in said.items() if applies)]
