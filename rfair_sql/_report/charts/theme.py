"""The look that all charts share, and their rendering without a browser or a network."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
import vl_convert

from rfair_sql._base.words import UNKNOWN, capitalised, harmless, in_natural_order

INK = "#1f2933"
MUTED = "#616e7c"
BAND = "#dde2e7"
# A panel with its labels fits a phone, and two fit a printed page.
PANEL_WIDTH = 250
LABEL_WIDTH = 120
LIFT_TITLE = "Exposure lift (1 is parity)"

# Okabe and Ito's colours, which stay apart under each common colour blindness.
DISTINCT_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d9c91f")
# No larger set does, so many groups take steps along viridis, which falls evenly in darkness.
_RAMP = ((68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (200, 224, 32))
_UNKNOWN_COLOUR = "#9aa5b1"

_JAVASCRIPT_NAME = re.compile(
    r"constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|__\w+__"
)
_TEXT = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
_CONFIG: dict[str, Any] = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "aria": False,
    "view": {"stroke": None, "continuousWidth": PANEL_WIDTH, "continuousHeight": 180},
    "concat": {"spacing": 32},
    "title": {"anchor": "start", "fontSize": 13, "color": INK, "offset": 8},
    "axis": {**_TEXT, "labelColor": MUTED, "titleColor": MUTED, "domain": False, "ticks": False},
    "axisQuantitative": {
        "gridColor": "#eef0f3",
        "tickCount": 4,
        "labelPadding": 6,
        "labelFlush": False,
        "labelOverlap": True,
        "labelSeparation": 6,
    },
    "axisDiscrete": {"labelColor": INK, "labelPadding": 8, "labelLimit": LABEL_WIDTH},
    "legend": {**_TEXT, "labelColor": INK, "titleColor": MUTED, "orient": "bottom"},
    "text": {"color": INK, "fontSize": 12},
    "range": {"category": list(DISTINCT_COLOURS)},
}


class Panels(alt.ConcatChart):
    """Small charts, two to a row. A report lays them out one by one, to suit the screen."""

    def _repr_mimebundle_(self, *arguments: Any, **options: Any) -> Any:
        # Altair's default renderer fetches its scripts from the network.
        if alt.renderers.active == "default":
            return {"image/svg+xml": _svg(self.to_dict()), "text/plain": "<Altair chart>"}
        return super()._repr_mimebundle_(*arguments, **options)


def panels(charts: Sequence[Any], note: str = "") -> Panels:
    """Altair charts as one that has the theme and shows in a notebook offline, above a note."""
    apart = dict.fromkeys(("color", "fill", "shape", "size", "strokeDash"), "independent")
    below = alt.Title(capitalised(note), orient="bottom", fontSize=11, fontWeight="normal")
    return Panels(
        concat=list(charts),
        columns=2,
        config=_CONFIG,
        resolve={"scale": apart},
        title=below if note else alt.Undefined,
    )


def colours(groups: Iterable[str]) -> dict[str, str]:
    """The colour of each of a grouping's groups, in natural order."""
    ordered = in_natural_order(groups)
    known = [group for group in ordered if group != UNKNOWN]
    chosen = dict(zip(known, apart(len(known)), strict=True))
    return {group: chosen.get(group, _UNKNOWN_COLOUR) for group in ordered}


def apart(count: int) -> Sequence[str]:
    """So many colours, as unlike as they can be."""
    return DISTINCT_COLOURS[:count] if count <= len(DISTINCT_COLOURS) else _ramp(count)


def label(text: str) -> str:
    """A label that Vega can draw. It fails on the names that every JavaScript object has."""
    return f"{text} " if _JAVASCRIPT_NAME.fullmatch(text) else harmless(text)


def group_data(rows: Sequence[Mapping[str, Any]], palette: dict[str, str]) -> Any:
    """The rows of the palette's groups, as `group_colour` and `group_axis` read them."""
    drawn = [row for row in rows if row["group_name"] in palette]
    return {"values": [{**row, "group_name": label(row["group_name"])} for row in drawn]}


def group_colour(palette: dict[str, str], legend: alt.Legend | None = None) -> alt.Color:
    scale = alt.Scale(domain=[label(group) for group in palette], range=list(palette.values()))
    return alt.Color("group_name:N", scale=scale, legend=legend)


def lift_scale(rows: Sequence[Mapping[str, Any]]) -> alt.Scale:
    """The interval of a tiny group would squeeze all the others, so it may run off the scale."""
    tested = [row for row in rows if row["verdict"] != "too few"] or rows
    ends = [row["exposure_lift"] for row in rows]
    ends += [row[end] for row in tested for end in ("lift_low", "lift_high")]
    ends = [0.9, 1.1, *(end for end in ends if end is not None)]
    margin = (max(ends) - min(ends)) * 0.05
    return alt.Scale(domain=[min(ends) - margin, max(ends) + margin], nice=False, clamp=True)


def group_axis(palette: dict[str, str]) -> alt.Y:
    domain = [label(group) for group in palette]
    return alt.Y("group_name:N", title=None, scale=alt.Scale(domain=domain, type="band"))


def reference_line(**at: float) -> Any:
    """A line across a panel, at a value of `x` or of `y`."""
    once: Any = {"values": [{}]}
    channels: dict[str, Any] = {channel: alt.datum(value) for channel, value in at.items()}
    return alt.Chart(once).mark_rule(color=MUTED).encode(**channels)


def panel_svgs(chart: Any) -> list[str]:
    """Each panel of any Altair chart, in the theme, and fit to stand in one page with others."""
    spec = chart.to_dict(validate=False) | {"config": _CONFIG}
    if not isinstance(chart, Panels):
        return [_with_own_ids(_svg(spec))]
    return [_with_own_ids(_svg(spec | {"concat": [panel]})) for panel in spec["concat"]]


def _svg(spec: dict[str, Any]) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _with_own_ids(drawing: str) -> str:
    """Vega numbers the clipping paths and gradients of every drawing from the start."""
    prefix = f"d{zlib.crc32(drawing.encode()):x}-"
    return re.sub(r'(<[^<>]*?(?: id="|"url\(#))(?=(clip|gradient_)\d)', rf"\1{prefix}", drawing)


def _ramp(count: int) -> list[str]:
    steps = np.linspace(0, len(_RAMP) - 1, count)
    channels = [np.interp(steps, range(len(_RAMP)), each) for each in zip(*_RAMP, strict=True)]
    return ["#" + bytes(map(round, colour)).hex() for colour in zip(*channels, strict=True)]
