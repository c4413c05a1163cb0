"""Charts laid out for print: a row per measure and a column per grouping, in one journal column."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import altair as alt

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._report.charts import plots, theme
from rfair_sql._report.charts.plots import MEASURE_TITLES, Axes, Grouping
from rfair_sql._report.text.tables import Row

# With its axis a figure is some 330 pixels wide, so at 3.3 inches its text is 8 points.
_WIDTH = 285
_FONT_SIZE = 11
_CHARACTER_WIDTH = 6.5
_GAP = 10
# More groups than this cannot stand side by side, and run down the page instead.
_MOST_ACROSS = 20

_Values = Callable[[Sequence[Row], str], list[float]]
_Colours = Literal["independent", "shared"]
_Panel = Callable[[Grouping, str, Axes | None], Any]


def checked_measures(measure: str | Sequence[str] | None) -> list[str]:
    named = [measure] if isinstance(measure, str) else list(measure or [])
    for name in named:
        require_choice("measure", name, list(MEASURE_TITLES))
    return list(dict.fromkeys(named))


def boxes(groupings: Sequence[Grouping], named: Sequence[str]) -> theme.Panels:
    def of(rows: Sequence[Row], measure: str) -> list[Row]:
        return [row for row in rows if row["measure"] == measure]

    return _figure(
        groupings,
        named,
        lambda rows, measure: [row[end] for row in of(rows, measure) for end in ("p5", "p95")],
        lambda each, measure, axes: plots.box_panel(of(each.rows, measure), each.palette, axes),
        colours="independent",
    )


def queries(groupings: Sequence[Grouping], named: Sequence[str]) -> theme.Panels:
    return _figure(
        groupings,
        named,
        lambda rows, measure: [row[measure] for row in rows if row[measure] is not None],
        lambda each, measure, axes: plots.query_panel(each.rows, each.palette, measure, axes),
        colours="shared",  # They stand for the queries, so one legend serves.
    )


def _figure(
    groupings: Sequence[Grouping],
    named: Sequence[str],
    values: _Values,
    panel: _Panel,
    *,
    colours: _Colours,
) -> theme.Panels:
    def having(measure: str) -> list[Grouping]:
        return [each for each in groupings if values(each.rows, measure)]

    for measure in (measure for measure in named if not having(measure)):
        raise RFairError(
            f"{measure} is undefined for every group. It needs a utility that varies within a list"
            f"{', and with_wre' if measure == 'wre' else ''}."
        )
    measures = named or [measure for measure in MEASURE_TITLES if having(measure)]
    is_full = all(len(having(measure)) == len(groupings) for measure in measures)
    if is_full and sum(len(each.palette) for each in groupings) <= _MOST_ACROSS:
        drawn = [_grid(groupings, measures, values, panel, colours)]
    else:
        drawn = [
            titled
            for measure in measures
            for each in having(measure)
            for titled in plots.titled(
                {MEASURE_TITLES[measure]: panel(each, measure, None)}, each.title
            )
        ]
    figure = theme.panels(drawn)
    figure.columns = 1
    return figure


def _grid(
    groupings: Sequence[Grouping],
    measures: Sequence[str],
    values: _Values,
    panel: _Panel,
    colours: _Colours,
) -> Any:
    """The panels of a row share their scale, and only the last row names the groups."""
    step = (_WIDTH - _GAP * (len(groupings) - 1)) / sum(len(each.palette) for each in groupings)
    label_width = _CHARACTER_WIDTH * max(len(name) for each in groupings for name in each.palette)
    rows = []
    for measure in measures:
        ends = [value for each in groupings for value in values(each.rows, measure)]
        ends += [0] if measure == "wre" else []
        margin = (max(ends) - min(ends)) * 0.06 or 0.05
        scale = {"domain": [min(ends) - margin, max(ends) + margin], "nice": False, "zero": False}
        panels: list[Any] = []
        for each in groupings:
            width = round(step * len(each.palette))
            names = alt.Axis(
                title=theme.label(each.title),
                titleLimit=width + _GAP,
                titleFontSize=_FONT_SIZE,
                labelFontSize=_FONT_SIZE,
                labelAngle=0 if label_width < step else -90,
                minExtent=0 if label_width < step else min(label_width, theme.LABEL_WIDTH),
                labelPadding=4,
            )
            domain = alt.Scale(domain=list(map(theme.label, each.palette)), type="band")
            groups = alt.X(
                "group_name:N", scale=domain, axis=names if measure == measures[-1] else None
            )
            ticks = {
                "labelFontSize": _FONT_SIZE,
                "labels": not panels,
                "minExtent": 0 if panels else 36,
            }
            height = 170 if len(measures) == 1 else 95
            size = 50 if step > 30 else 35
            axes = Axes(groups, "y", {"scale": scale, "axis": ticks}, width, height, size)
            panels.append(panel(each, measure, axes))
        title = alt.Title(MEASURE_TITLES[measure], fontSize=_FONT_SIZE + 1, offset=4)
        rows.append(alt.hconcat(*panels, spacing=_GAP, title=title).resolve_scale(color=colours))
    return alt.vconcat(*rows, spacing=12).resolve_scale(color=colours)
