"""The charts of slices, of subgroups, and of what readers take away."""

import re
from collections.abc import Sequence
from typing import Any

import altair as alt

from rfair_sql._base import words
from rfair_sql._report.charts import theme
from rfair_sql._report.charts.theme import LIFT_TITLE
from rfair_sql._report.text.tables import DISPARITIES, Row, has_incomplete, split

_MOST_PANELS = 8
_MOST_DOTS = 40
_MOST_LABELS = 6
_NUMBER_OR_TIME = re.compile(r"-?\d+(\.\d+)?|\d{4}-(\d\d|W\d\d?|Q\d)([-T ].*)?")


def _is_trend(rows: Sequence[Row]) -> bool:
    """Whether the slices are in an order: three or more numbers or dates."""
    names = {row["slice"] for row in rows} - {words.UNKNOWN}
    return len(names) > 2 and all(map(_NUMBER_OR_TIME.fullmatch, names))


def slices(rows: Sequence[Row], palette: dict[str, str], slice_by: str) -> dict[str, Any]:
    """A panel per group, on one scale. Past a few groups, those with a disparity come first."""
    marked = [
        {**row, "slice": theme.label(row["slice"]), "disparity": row["verdict"] in DISPARITIES}
        for row in rows
        if row["exposure_lift"] is not None
    ]
    by_group = split(marked, "group_name")
    groups = [group for group in palette if group in by_group]
    groups.sort(key=lambda group: not any(row["disparity"] for row in by_group[group]))
    groups = words.in_natural_order(groups[:_MOST_PANELS])
    scale = theme.lift_scale([row for group in groups for row in by_group[group]])
    names = words.in_natural_order(row["slice"] for row in marked)
    draw = _trend if _is_trend(rows) else _dots
    return {
        group: draw(by_group[group], names, palette[group], scale, slice_by) for group in groups
    }


def _trend(rows: Sequence[Row], names: list[str], colour: str, scale: Any, title: str) -> Any:
    rows = sorted(rows, key=lambda row: names.index(row["slice"]))
    labelled = names[:: -(-len(names) // _MOST_LABELS)]
    axis = alt.Axis(values=labelled, labelAngle=0 if max(map(len, names)) < 6 else -35)
    x = alt.X(
        "slice:O", scale=alt.Scale(domain=names, type="point"), axis=axis, title=theme.label(title)
    )
    base = alt.Chart().encode(x)
    at_lift = base.encode(alt.Y("exposure_lift:Q", scale=scale, title=_lift_title(rows)))
    # A slice of unknown time has no neighbours.
    known = alt.datum.slice != words.UNKNOWN
    band = base.mark_area(color=colour, opacity=0.2, order=False).transform_filter(known)
    layers = [
        band.encode(alt.Y("lift_low:Q", scale=scale, title=_lift_title(rows)), y2="lift_high:Q"),
        theme.reference_line(y=1),
        at_lift.mark_line(color=colour, strokeWidth=1.5, order=False).transform_filter(known),
        *_marks(at_lift, colour, size=60 if len(names) <= 16 else 14),
    ]
    return _layered(rows, layers, height=150)


def _dots(rows: Sequence[Row], names: list[str], colour: str, scale: Any, title: str) -> Any:
    widest = sorted(rows, key=lambda row: (not row["disparity"], -row["reviews"]))[:_MOST_DOTS]
    shown = sorted(widest, key=lambda row: -row["exposure_lift"])
    cut = f" ({len(shown)} of {len(rows):,})" * (len(shown) < len(rows))
    order = alt.Scale(domain=[row["slice"] for row in shown], type="band")
    base = alt.Chart().encode(alt.Y("slice:N", scale=order, title=theme.label(title) + cut))
    layers = _intervals(base, rows, colour, scale)
    return _layered(shown, layers, height=len(shown) * (26 if len(shown) <= 12 else 16))


def subgroups(leads: Sequence[Row]) -> dict[str, Any]:
    """Each lead's lift and interval, in the order of its table."""
    rows = [
        {**row, "name": theme.label(row["subgroup"]), "disparity": row["verdict"] in DISPARITIES}
        for row in leads
    ]
    order = alt.Scale(domain=[row["name"] for row in rows], type="band")
    base = alt.Chart().encode(alt.Y("name:N", scale=order, title=None, axis={"labelLimit": 320}))
    layers = _intervals(base, rows, theme.DISTINCT_COLOURS[0], theme.lift_scale(rows))
    return {"": _layered(rows, layers, height=22 * max(1, len(rows)))}


def perceived(grid: Sequence[Row], value: str) -> dict[str, Any]:
    """Each item's perceived mean against its plain mean. On the diagonal, they agree."""
    ends = [row[name] for row in grid for name in ("mean", "perceived")] or [0]
    margin = (max(ends) - min(ends)) * 0.04 or 0.5
    low, high = min(ends) - margin, max(ends) + margin
    scale, name = alt.Scale(domain=[low, high], nice=False), theme.label(value)
    x = alt.X("mean:Q", scale=scale, title=f"{name}: plain mean")
    y = alt.Y("perceived:Q", scale=scale, title=f"{name}: as readers see it")
    corners: Any = {"values": [{"mean": end, "perceived": end} for end in (low, high)]}
    legend = alt.Legend(title="Lists", format="d", tickCount=3, tickMinStep=1)
    size = alt.Size("items:Q", scale=alt.Scale(range=[18, 160], zero=False), legend=legend)
    dots = alt.Chart().mark_circle(color=theme.DISTINCT_COLOURS[0], opacity=0.55)
    layers = [alt.Chart(corners).mark_line(color=theme.MUTED, strokeWidth=1), dots.encode(size)]
    return {"": _layered(grid, [each.encode(x, y) for each in layers], height=theme.PANEL_WIDTH)}


def _lift_title(rows: Sequence[Row]) -> list[str]:
    return [LIFT_TITLE, *["Incomplete: the lists look cut"] * has_incomplete(rows)]


def _intervals(base: Any, rows: Sequence[Row], colour: str, scale: Any) -> list[Any]:
    lift: dict[str, Any] = {"scale": scale, "title": _lift_title(rows)}
    span = base.mark_rule(color=colour, strokeWidth=2)
    return [
        span.encode(alt.X("lift_low:Q", **lift), x2="lift_high:Q"),
        theme.reference_line(x=1),
        *_marks(base.encode(alt.X("exposure_lift:Q", **lift)), colour, size=70),
    ]


def _marks(at_lift: Any, colour: str, *, size: int) -> list[Any]:
    """Hollow dots, of which those of a disparity are filled."""
    dot: dict[str, Any] = {"color": colour, "size": size, "opacity": 1}
    return [
        at_lift.mark_point(fill="white", strokeWidth=1.5, **dot),
        at_lift.mark_circle(**dot).transform_filter("datum.disparity"),
    ]


def _layered(rows: Sequence[Row], layers: Sequence[Any], *, height: int) -> Any:
    data: Any = {"values": list(rows)}
    return alt.LayerChart(data=data, layer=layers, width=theme.PANEL_WIDTH, height=height)
