"""The charts of a re-ranking."""

from collections.abc import Sequence
from typing import Any

import altair as alt

from rfair_sql._report.charts import theme
from rfair_sql._report.text.tables import Row

MOST_GROUPS = 30
_COLOUR = theme.DISTINCT_COLOURS[0]


def price_chart(prices: Sequence[Row], chosen: float) -> Any:
    """Utility kept and places moved against tolerance. A hollow dot was out of reach."""
    measures = {
        "utility_kept": ("Utility kept", "~%"),
        "mean_shift": ("Places that a review moves, on average", ",~f"),
    }
    data: Any = {"values": list(prices)}
    x = alt.X("tolerance:Q", title="Tolerance", scale=alt.Scale(zero=True))
    panels = []
    for column, (title, format_) in measures.items():
        values = [row[column] for row in prices]
        if None in values:
            continue
        # On a scale that only spans the data, a cost of 0.01% would look like a cliff.
        low, high = (min(values) - 0.01, max(values) + 0.01) if "%" in format_ else (0, max(values))
        scale = alt.Scale(domain=[low, high or 1], nice=True)
        base = alt.Chart().encode(
            x, alt.Y(f"{column}:Q", title=None, scale=scale, axis={"format": format_})
        )
        layers = [
            alt.Chart()
            .mark_rule(color=theme.MUTED, strokeDash=[3, 3])
            .encode(x)
            .transform_filter(alt.datum.tolerance == chosen),
            base.mark_line(color=_COLOUR),
            base.mark_point(color=_COLOUR, fill="white", size=60, opacity=1),
            base.mark_circle(color=_COLOUR, size=60, opacity=1).transform_filter("datum.reached"),
        ]
        panels.append(alt.layer(*layers, data=data, title=title, width=theme.PANEL_WIDTH + 40))
    return theme.panels(panels)


def before_and_after(lifts: Sequence[Row], tolerance: float | None) -> Any:
    """A line per group, from its lift before (hollow) to its lift after (filled)."""
    palette = theme.colours(row["group_name"] for row in lifts)
    data = theme.group_data(lifts, palette)
    base = alt.Chart().encode(theme.group_axis(palette), theme.group_colour(palette))

    def x(column: str) -> alt.X:
        scale = alt.Scale(zero=False, padding=12)
        return alt.X(f"{column}:Q", title=theme.LIFT_TITLE, scale=scale)

    band: Any = {"values": [{"low": 1 - (tolerance or 0), "high": 1 + (tolerance or 0)}]}
    layers = [
        alt.Chart(band).mark_rect(color=theme.BAND).encode(x("low"), x2="high:Q"),
        theme.reference_line(x=1),
        base.mark_rule(strokeWidth=2).encode(x("lift_before"), x2="lift_after:Q"),
        base.mark_point(fill="white", size=80, opacity=1, strokeWidth=2).encode(x("lift_before")),
        base.mark_circle(size=90, opacity=1).encode(x("lift_after")),
    ]
    height = 28 * len(palette)
    return theme.panels(
        [alt.layer(*layers, data=data, width=theme.PANEL_WIDTH + 40, height=height)]
    )
