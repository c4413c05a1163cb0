"""`audit.charts`."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from rfair_sql._errors import RFairError, RFairWarning
from rfair_sql._measurement import GroupBy, Measurement, Queries, _partly_labelled
from rfair_sql._options import Settings
from rfair_sql._report import digest
from rfair_sql._report.tables import Row, split
from rfair_sql._session import Session

if TYPE_CHECKING:
    from altair import ConcatChart


class Options(TypedDict, total=False):
    """The options of `Audit.summary`, with the same defaults."""

    top_k: int | None
    top_items: int | None
    attention: str
    item_attention: str
    normalize: str
    with_wre: bool
    max_groups: int
    alpha: float
    min_effect: float
    min_reviews: int


class Charts:
    """Altair charts that show in a notebook offline, and `save` as PNG, SVG or PDF.

    Each takes the arguments of `Audit.summary`. Queries also choose the items that are drawn.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def lift(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> "ConcatChart":
        """Each group's exposure lift against its chance band, a panel per query."""
        return self._draw("lift", _summary, group_by, queries, options | {"with_wre": False})

    def boxes(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> "ConcatChart":
        """Box plots of each item-level measure by group. Each data point is an item."""
        return self._draw("boxes", digest.spreads, group_by, queries, options)

    def queries(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> "ConcatChart":
        """Each query-level measure, as a line per query across the groups."""
        return self._draw("queries", _query_level, group_by, queries, options)

    def positions(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> "ConcatChart":
        """Each group's share of the reviews at each position."""
        return self._draw("positions", _positions, group_by, queries, options | {"with_wre": False})

    def activity(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> "ConcatChart":
        """Each group's number and share of the reviews."""
        return self._draw("activity", _sizes, group_by, queries, options | {"with_wre": False})

    def _draw(
        self,
        kind: str,
        source: Callable[[Measurement], Sequence[Row]],
        group_by: GroupBy | None,
        queries: Queries | None,
        options: Options,
    ) -> "ConcatChart":
        from rfair_sql._report import charts, theme

        with self._session._measure(group_by, Settings(**options), queries) as measurement:
            rows = split(source(measurement), "group_by")
            sizes = split(digest.sizes(measurement), "group_by")
            panels = []
            for name in (group.name for group in measurement.groups if group.name in rows):
                palette = charts.palette_of(sizes[name], rows[name] if kind == "lift" else ())
                title = digest.label(measurement, name)
                if len(palette) < len(sizes[name]):
                    title += f" ({len(palette)} of {len(sizes[name]):,} groups)"
                panels += charts.titled(getattr(charts, kind)(rows[name], palette), title)
        return theme.panels(panels)


def _summary(measurement: Measurement) -> list[Row]:
    summary = digest.digest(measurement)
    if summary.omissions:
        message = (
            f"The chart shows {digest.MOST_QUERIES} queries, those with the widest disparities."
        )
        warnings.warn(message, RFairWarning, stacklevel=4)
    return summary.shown


def _query_level(measurement: Measurement) -> list[Row]:
    if not measurement.has_queries:
        raise RFairError("There is no query to draw. Add one with add_query.")
    return _summary(measurement)


def _positions(measurement: Measurement) -> list[Row]:
    _require_every_label(measurement)
    return digest.positions(measurement)


def _sizes(measurement: Measurement) -> list[Row]:
    _require_every_label(measurement)
    return digest.sizes(measurement)


def _require_every_label(measurement: Measurement) -> None:
    for group in measurement.groups:
        if group.labelled_top_k is not None:
            raise _partly_labelled(group, "This chart counts every review.")
