"""The one chart of a notebook, and of the report's first screen: that of its headline."""

from collections.abc import Sequence

from rfair_sql._report.charts import plots, theme
from rfair_sql._report.page.html import Figure
from rfair_sql._report.text import phrases, remarks
from rfair_sql._report.text.sentences import Finding
from rfair_sql._report.text.tables import DISPARITIES, Row, Unnamed

_MOST_GROUPS = 7
_COLOURS = {"over-exposed": "#a8480a", "under-exposed": "#005f96"}
_LIFTS = "The line is a 95% interval, the grey band is chance, and a filled dot is a disparity."


def figure(lead: Finding | None, summary: Sequence[Row]) -> Figure | None:
    if lead and lead.counts:
        return _counts(lead.counts)
    flagged = [row for row in summary if row["verdict"] in DISPARITIES]
    told = lead.row if lead else next(iter(flagged), remarks.widest_open(summary) or summary[0])
    view = [
        row
        for row in summary
        if (row["group_by"], row["place"]) == (told["group_by"], told["place"])
        and (row["verdict"] in DISPARITIES or not isinstance(row["group_name"], Unnamed))
        and row["exposure_lift"] is not None
    ]
    view.sort(key=lambda row: (row is not told, row["verdict"] not in DISPARITIES, -row["reviews"]))
    if not (drawn := view[:_MOST_GROUPS]):
        return None
    groups = {row["group_name"] for row in summary if row["group_by"] == told["group_by"]}
    palette = theme.colours(row["group_name"] for row in drawn)
    title = f"Attention by {told['grouping']}{plots.groups_shown(len(drawn), len(groups))}"
    chart = theme.panels(plots.titled(plots.lift(drawn, palette)))
    return Figure(title, _LIFTS, chart, half_width=True)


def _counts(row: Row) -> Figure:
    depth = row["counted_depth"]
    title = f"{row['list_noun'].capitalize()}s in which they come first"
    bars = {"This order": row["shown"], "Group-blind": row["expected"]}
    panel = plots.counts(
        bars,
        row["places"],
        _COLOURS[row["verdict"]],
        title if depth == 1 else f"Their places in the top {depth}",
    )
    return Figure(phrases.subject(row), "", theme.panels(plots.titled(panel)), half_width=True)
