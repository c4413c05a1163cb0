"""The charts of one grouping, from rows that SQL has already aggregated.

Groups run down the side, where fifty labels stay legible. Only the groups of `palette` are drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import altair as alt

from rfair_sql._base import words
from rfair_sql._report.charts import theme
from rfair_sql._report.text import phrases
from rfair_sql._report.text.tables import DISPARITIES, Row, has_incomplete, marked_lift, split

Palette = dict[str, str]
Titled = dict[str, Any]
"""Panels by title. The title of a lone panel is empty."""

MOST_GROUPS = 60

MEASURE_TITLES = {
    "exp_avg": "Average exposure",
    "exp_ratio": "Exposure ratio",
    "treat_ratio": "Treatment ratio",
    "wre": "Weighted rank equality (WRE)",
}
_QUERY_SHAPES = [
    *("circle", "square", "triangle-up", "diamond", "cross", "triangle-down"),
    *("triangle-left", "triangle-right", "arrow", "wedge", "M-1-.4h2v.8h-2z", "M-.4-1h.8v2h-.8z"),
]
_QUERY_DASHES = [[1, 0], [6, 3], [2, 2], [9, 3, 2, 3], [12, 4], [1, 4]]


class Grouping(NamedTuple):
    title: str
    rows: Sequence[Row]
    palette: Palette


@dataclass(frozen=True)
class Axes:
    """Which way a panel's groups and values run."""

    groups: alt.X | alt.Y
    along: Literal["x", "y"]
    value_options: dict[str, Any]
    width: int
    height: int
    point_size: int = 70

    def values(self, field: str, end: str | None = None) -> dict[str, Any]:
        start = {"field": field, "type": "quantitative", "title": None, **self.value_options}
        return {self.along: start} | ({f"{self.along}2": f"{end}:Q"} if end else {})

    def panel(self, data: Any, *layers: Any) -> Any:
        return alt.LayerChart(data=data, layer=layers, width=self.width, height=self.height)


def palette_of(sizes: Sequence[Row], summary: Sequence[Row] = ()) -> Palette:
    """The groups to draw: past `MOST_GROUPS`, those with a disparity and then the largest."""
    flagged = {row["group_name"] for row in summary if row["verdict"] in DISPARITIES}
    groups = sorted((row["group_name"] for row in sizes), key=lambda group: group not in flagged)
    return theme.colours(groups[:MOST_GROUPS])


def groups_shown(drawn: int, total: int) -> str:
    """What follows the title of a chart that leaves groups out."""
    return f" ({drawn} of {total:,} groups)" if drawn < total else ""


def titled(panels: Titled, grouping: str = "") -> list[Any]:
    def with_title(panel: Any, text: str) -> Any:
        title = alt.Title(theme.label(text), limit=theme.PANEL_WIDTH + 60)
        return panel.properties(title=title) if text else panel

    return [
        with_title(panel, " · ".join(filter(None, [grouping, title])))
        for title, panel in panels.items()
    ]


def lift(summary: Sequence[Row], palette: Palette) -> Titled:
    """A panel per query and slice: each group's lift and interval, on the band of chance."""
    rows = [row for row in summary if row["group_name"] in palette]
    scale = theme.lift_scale(rows)
    return {
        _view(part[0]): _lift_panel(part, palette, scale) for part in split(rows, "place").values()
    }


def _view(row: Row) -> str:
    query = "All searches" * row["has_query"] if row["query"] is None else f"Query: {row['query']}"
    return " · ".join(filter(None, [row["slice"] and f"Slice: {row['slice']}", query]))


def _lift_panel(rows: Sequence[Row], palette: Palette, scale: alt.Scale) -> Any:
    marked = [
        {**row, "label": marked_lift(row), "disparity": row["verdict"] in DISPARITIES}
        for row in rows
    ]
    base = alt.Chart().encode(y=theme.group_axis(palette))
    title = [theme.LIFT_TITLE, *["? is incomplete: the lists look cut"] * has_incomplete(rows)]
    colour = theme.group_colour(palette)
    at_lift = base.encode(alt.X("exposure_lift:Q", scale=scale, title=title), colour)
    dot: dict[str, Any] = {"size": 90 if _is_few(palette) else 55, "opacity": 1, "strokeWidth": 2}
    return _panel(
        marked,
        palette,
        base.mark_bar(color=theme.BAND, height={"band": 0.7}, cornerRadius=2).encode(
            alt.X("chance_low:Q", scale=scale, title=title), x2="chance_high:Q"
        ),
        theme.reference_line(x=1),
        base.mark_rule(strokeWidth=2).encode(
            alt.X("lift_low:Q", scale=scale, title=title), colour, x2="lift_high:Q"
        ),
        at_lift.mark_point(fill="white", **dot),
        at_lift.mark_circle(**dot).transform_filter("datum.disparity"),
        base.mark_text(align="right", x=theme.PANEL_WIDTH + 46).encode(text="label:N"),
    )


def counts(bars: dict[str, float], places: float, colour: str, title: str) -> Titled:
    """What a group holds and what it would, each as a part of all the places."""
    rows = [
        {"name": name, "count": count, "places": places, "label": phrases.count(count)}
        for name, count in bars.items()
    ]
    names = alt.Scale(domain=list(bars))
    scale = alt.Scale(domain=[0, places], nice=False)
    axis = alt.Axis(values=[0, places], format=",.0f", grid=False, labelFlush=True)
    base = alt.Chart().encode(alt.Y("name:N", scale=names, title=None))
    at_count = base.encode(alt.X("count:Q", scale=scale, axis=axis, title=title))
    fill = alt.Color(
        "name:N", scale=alt.Scale(domain=list(bars), range=[colour, theme.MUTED]), legend=None
    )
    bar: dict[str, Any] = {"height": {"band": 0.75}}
    label: dict[str, Any] = {"fontSize": 16, "fontWeight": "bold"}
    is_long = alt.datum.count > 0.6 * places
    layers = [
        base.mark_bar(color=theme.BAND, **bar).encode(
            alt.X("places:Q", scale=scale, axis=axis, title=title)
        ),
        at_count.mark_bar(**bar).encode(fill),
        at_count.mark_text(align="left", dx=6, **label)
        .encode(text="label:N")
        .transform_filter(~is_long),
        at_count.mark_text(align="right", dx=-6, color="white", **label)
        .encode(text="label:N")
        .transform_filter(is_long),
    ]
    data: Any = {"values": rows}
    return {"": alt.LayerChart(data=data, layer=layers, width=theme.PANEL_WIDTH, height=88)}


def boxes(spreads: Sequence[Row], palette: Palette) -> Titled:
    """A panel per measure: how each group's value varies from item to item."""
    by_measure = split(spreads, "measure")
    return {
        title: box_panel(by_measure[measure], palette)
        for measure, title in MEASURE_TITLES.items()
        if measure in by_measure
    }


def box_panel(spreads: Sequence[Row], palette: Palette, axes: Axes | None = None) -> Any:
    axes = axes or _sideways(palette)
    base, colour = alt.Chart().encode(axes.groups), theme.group_colour(palette)
    thickness: dict[str, Any] = {"height" if axes.along == "x" else "width": {"band": 0.6}}
    median: dict[str, Any] = {
        "fill": "white",
        "stroke": theme.INK,
        "size": axes.point_size * 6 // 7,
        "opacity": 1,
    }
    return axes.panel(
        theme.group_data(spreads, palette),
        *([theme.reference_line(**{axes.along: 0})] if spreads[0]["measure"] == "wre" else []),
        base.mark_rule(strokeWidth=1.5).encode(colour, **axes.values("p5", "p95")),
        base.mark_bar(**thickness).encode(colour, **axes.values("p25", "p75")),
        base.mark_point(shape="diamond", strokeWidth=1, **median).encode(**axes.values("median")),
    )


def queries(rows: Sequence[Row], palette: Palette) -> Titled:
    """A panel per measure: a line per query, across the groups."""
    return {
        title: query_panel(rows, palette, measure)
        for measure, title in MEASURE_TITLES.items()
        if any(row[measure] is not None and row["query"] is not None for row in rows)
    }


def query_panel(
    rows: Sequence[Row], palette: Palette, measure: str, axes: Axes | None = None
) -> Any:
    names = [query for query in split(rows, "query") if query is not None]
    roomy = len(palette) * min(8 * len(names) + 16, max(16, 600 // len(palette)))
    axes = axes or replace(_sideways(palette), height=roomy)
    rank = {group: index for index, group in enumerate(palette)}
    lines = [
        {"query": theme.label(row["query"]), "rank": rank.get(row["group_name"])}
        | {name: row[name] for name in ("group_name", measure)}
        for row in rows
        if row["query"] in names
    ]
    domain = [theme.label(name) for name in names]
    # The same legend on every channel merges them into one.
    legend = alt.Legend(
        title=None, columns=1 + (max(map(len, domain)) <= 18), labelLimit=280, symbolStrokeWidth=0
    )

    def scale(values: Sequence[Any]) -> alt.Scale:
        return alt.Scale(domain=domain, range=list(values))

    colour = alt.Color("query:N", scale=scale(theme.apart(len(names))), legend=legend)
    shape = alt.Shape("query:N", scale=scale(_QUERY_SHAPES), legend=legend)
    # Side by side within a group's band, so that equal values do not hide each other.
    offset = {"field": "query", "type": "nominal", "scale": {"domain": domain, "paddingOuter": 1}}
    beside: dict[str, Any] = {"yOffset" if axes.along == "x" else "xOffset": offset}
    base = alt.Chart().encode(axes.groups, colour, **axes.values(measure), **beside)
    dash = alt.StrokeDash("query:N", scale=scale(_QUERY_DASHES), legend=None)
    return axes.panel(
        theme.group_data(lines, palette),
        base.mark_line(strokeWidth=1.2).encode(dash, order="rank:Q"),
        base.mark_point(filled=True, size=axes.point_size, opacity=1).encode(shape),
    )


def positions(shares: Sequence[Row], palette: Palette) -> Titled:
    """Each group's share of the reviews at each position, and of all reviews."""
    bands = alt.Scale(domain=list(split(shares, "positions")))
    rank = {group: index for index, group in enumerate(palette)}
    data = theme.group_data(
        [{**row, "rank": rank.get(row["group_name"])} for row in shares], palette
    )
    if len(palette) > len(theme.DISTINCT_COLOURS) + 1:  # Too many to tell apart in a stack.
        dots = alt.Chart(data, width=theme.PANEL_WIDTH + 40, height=_height(palette))
        size = alt.Size(
            "share:Q",
            scale=alt.Scale(range=[0, 200]),
            legend=alt.Legend(title=None, format=".1~%", tickCount=3, symbolFillColor=theme.MUTED),
        )
        x = alt.X("positions:N", scale=bands, title="Position", axis=alt.Axis(orient="top"))
        return {
            "": dots.mark_circle(opacity=1).encode(
                x, theme.group_axis(palette), size, theme.group_colour(palette)
            )
        }
    stack = alt.Chart(data, width=theme.PANEL_WIDTH + 40, height=alt.Step(17))
    return {
        "": stack.mark_bar(stroke="white", strokeWidth=0.5).encode(
            alt.X("share:Q", title=None, scale=alt.Scale(domain=[0, 1]), axis={"format": "%"}),
            alt.Y("positions:N", scale=bands, title="Position"),
            theme.group_colour(palette, alt.Legend(title=None, columns=3, labelLimit=90)),
            order="rank:Q",
        )
    }


def activity(sizes: Sequence[Row], palette: Palette) -> Titled:
    """Each group's share of the reviews, as a table with bars."""
    rows = [
        {**row, "label": f"{words.percent(row['share'])} ({row['reviews']:,})"} for row in sizes
    ]
    # The room past the longest bar is for its label.
    scale = alt.Scale(domain=[0, 1.6 * max(row["share"] for row in rows)], nice=False)
    base = alt.Chart().encode(alt.X("share:Q", scale=scale, axis=None), theme.group_axis(palette))
    return {
        "": _panel(
            rows,
            palette,
            base.mark_bar(height={"band": 0.7}).encode(theme.group_colour(palette)),
            base.mark_text(align="left", dx=6).encode(text="label:N"),
        ).properties(width=theme.PANEL_WIDTH + 40)
    }


def _panel(rows: Sequence[Row], palette: Palette, *layers: Any) -> Any:
    return _sideways(palette).panel(theme.group_data(rows, palette), *layers)


def _sideways(palette: Palette) -> Axes:
    scale = {"scale": {"zero": False}}
    return Axes(theme.group_axis(palette), "x", scale, theme.PANEL_WIDTH, _height(palette))


def _is_few(palette: Palette) -> bool:
    return len(palette) <= 12


def _height(palette: Palette) -> int:
    return len(palette) * (28 if _is_few(palette) else 16)
