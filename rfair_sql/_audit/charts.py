"""`audit.charts`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from rfair_sql._audit.session import Session
from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import warn
from rfair_sql._options.declaring import filled, picked, spelt_out
from rfair_sql._options.drawing import FigureOptions as Figure
from rfair_sql._options.measuring import AttentionOptions, DiscoverOptions, GroupBy
from rfair_sql._options.measuring import SummaryOptions as Options
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.text import discovered
from rfair_sql._report.text.tables import Row, split
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import Settings, settings_of, uncut

if TYPE_CHECKING:
    from altair import ConcatChart

    from rfair_sql._report.charts.plots import Grouping


class Charts:
    """Altair charts that show in a notebook offline, and `save` as PNG, SVG or PDF.

    Each takes the arguments of `Audit.summary`. Queries also choose the items that are drawn.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    @spelt_out
    def lift(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Options]
    ) -> "ConcatChart":
        """Each group's exposure lift and interval, on the band of chance: a panel per query."""
        return self._draw("lift", _summary, group_by, queries, options)

    @spelt_out
    def boxes(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Figure]
    ) -> "ConcatChart":
        """Box plots over the items: a row per item-level `measure` and a column per grouping."""
        return self._figure("boxes", digest.spreads, group_by, queries, options)

    @spelt_out
    def queries(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Figure]
    ) -> "ConcatChart":
        """Each query-level `measure`, as a line per query across the groups."""
        return self._figure("queries", _query_level, group_by, queries, options)

    @spelt_out
    def positions(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Options]
    ) -> "ConcatChart":
        """Each group's share of the reviews at each position."""
        return self._draw("positions", _positions, group_by, queries, options)

    @spelt_out
    def activity(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Options]
    ) -> "ConcatChart":
        """Each group's number and share of the reviews."""
        return self._draw("activity", _sizes, group_by, queries, options)

    @spelt_out
    def slices(
        self, group_by: GroupBy | None = None, queries: Queries = None, **options: Unpack[Options]
    ) -> "ConcatChart":
        """Each group's lift and interval by `slice_by`: a trend if ordered, and else dots."""
        from rfair_sql._report.charts import answer_charts, plots, theme

        settings = settings_of(Options, options | {"with_wre": False})
        if not (slice_by := settings["slice_by"]):
            raise RFairError('This chart needs slice_by, such as "week" or "city".')
        with self._session._measure(group_by, settings, queries) as measurement:
            sizes, panels = split(digest.sizes(measurement), "group_by"), []
            rows = digest.slices(fetching.families(measurement)[0])
            for name, own in split(rows, "group_by").items():
                drawn = answer_charts.slices(own, plots.palette_of(sizes[name], own), slice_by)
                grouping = own[0]["grouping"]
                if cut := plots.groups_shown(len(drawn), len(sizes[name])):
                    warn(f"The chart shows only part of {grouping}{cut}.")
                panels += plots.titled(drawn, grouping + own[0]["under"])
        return theme.panels(panels, rows[0]["depth"])

    @spelt_out
    def perceived(
        self, value: str, queries: Queries = None, **options: Unpack[AttentionOptions]
    ) -> "ConcatChart":
        """Each item's mean of `value` as readers see it, against its plain mean."""
        from rfair_sql._report.charts import answer_charts, plots, theme

        settings = settings_of(AttentionOptions, options) | {"value": value}
        with self._session._measure([], settings, queries) as measurement:
            drawn = answer_charts.perceived(
                digest.ratings(measurement), measurement.request.value_name
            )
            depth = fetching.depth(measurement)
        return theme.panels(plots.titled(drawn), depth)

    @spelt_out
    def discover(
        self, attributes: GroupBy | None = None, **options: Unpack[DiscoverOptions]
    ) -> "ConcatChart":
        """The lift and interval of each lead of `Audit.discover`. A filled dot is a disparity."""
        from rfair_sql._report.charts import answer_charts, plots, theme

        settings = settings_of(DiscoverOptions, options) | {"attributes": attributes}
        with self._session._measure([], settings, [], needs_grouping=False) as measurement:
            leads, depth = discovered.leads(measurement), fetching.depth(measurement)
        return theme.panels(plots.titled(answer_charts.subgroups(leads)), depth)

    def _figure(
        self,
        kind: str,
        source: Callable[[Measurement], Sequence[Row]],
        group_by: GroupBy | None,
        queries: Queries,
        given: Figure,
    ) -> "ConcatChart":
        from rfair_sql._report.charts import grids

        named = grids.checked_measures(filled(Figure, given)["measure"])
        options = picked(Options, given) | (
            {"with_wre": False} if named and "wre" not in named else {}
        )
        settings = uncut(settings_of(Options, options))
        groupings = self._groupings(kind, source, group_by, queries, settings)
        figure: ConcatChart = getattr(grids, kind)(groupings, named)
        return figure

    def _draw(
        self,
        kind: str,
        source: Callable[[Measurement], Sequence[Row]],
        group_by: GroupBy | None,
        queries: Queries,
        options: Options,
    ) -> "ConcatChart":
        from rfair_sql._report.charts import plots, theme

        panels, settings = [], settings_of(Options, options | {"with_wre": False})
        groupings = self._groupings(kind, source, group_by, queries, settings)
        for title, rows, palette in groupings:
            panels += plots.titled(getattr(plots, kind)(rows, palette), title)
        return theme.panels(panels, groupings[0].rows[0]["depth"] if kind == "lift" else "")

    def _groupings(
        self,
        kind: str,
        source: Callable[[Measurement], Sequence[Row]],
        group_by: GroupBy | None,
        queries: Queries,
        settings: Settings,
    ) -> list["Grouping"]:
        from rfair_sql._report.charts import plots

        with self._session._measure(group_by, settings, queries) as measurement:
            rows = split(source(measurement), "group_by")
            sizes = split(digest.sizes(measurement), "group_by")
            found = []
            for name in (group.name for group in measurement.groups if group.name in rows):
                palette = plots.palette_of(sizes[name], rows[name] if kind == "lift" else ())
                cut = plots.groups_shown(len(palette), len(sizes[name]))
                title = fetching.label(measurement, name) + cut
                found.append(plots.Grouping(title, rows[name], palette))
        return found


def _summary(measurement: Measurement) -> list[Row]:
    summary = digest.digest(fetching.families(measurement))
    if summary.omissions:
        warn(f"The chart shows the {digest.MOST_VIEWS} queries or slices with the widest gaps.")
    return summary.shown


def _query_level(measurement: Measurement) -> list[Row]:
    if not measurement.searches:
        raise RFairError("There is no query to draw. Add one with add_query.")
    if measurement.settings["slice_by"]:
        raise RFairError("This chart has a line per query, and none per slice. Leave slice_by out.")
    return _summary(measurement)


def _positions(measurement: Measurement) -> list[Row]:
    _require_every_label(measurement)
    return digest.positions(measurement)


def _sizes(measurement: Measurement) -> list[Row]:
    _require_every_label(measurement)
    return digest.sizes(measurement)


def _require_every_label(measurement: Measurement) -> None:
    for group in measurement.groups:
        group.require_labels("This chart counts every review.")
