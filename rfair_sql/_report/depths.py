"""Looks for the depth at which a gap is sharpest, at a fraction of the cost of a whole profile."""

from rfair_sql._db import templates
from rfair_sql._options.measuring import DEPTHS
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching, outside
from rfair_sql._report.text.tables import Row

# Nearly every gap is somewhat wider at the top. This many times, as logarithms, is worth a test.
_SHARPER = 1.5


def sharpest(measurement: Measurement) -> list[Row]:
    """The sound counts at one depth: the sharpest of those that have any."""
    if measurement.catalog.dataset.has_exposure or outside.is_unreadable(measurement):
        return []
    top_k = measurement.request.top_k
    shared = fetching.thresholds(measurement) | {"depth_count": len(DEPTHS) + 1}
    screened = measurement.scratch.table(
        templates.render(
            "report/sharper_depths.sql",
            verdicts=measurement.table("verdicts"),
            depth_sums=measurement.table("depth_sums"),
            deepest=top_k or max(DEPTHS),
            sharper=_SHARPER,
            **shared,
        )
    )
    known = "FILTER (group_name != 'unknown')"
    depths = (
        f"SELECT depth FROM {screened} GROUP BY depth ORDER BY max(gap) {known} DESC, depth DESC"
    )
    for (depth,) in measurement.engine.rows(depths):
        tested = measurement if depth == top_k else measurement.under(top_k=depth, with_wre=False)
        rows = fetching.fetched(
            measurement,
            "sound_counts",
            screened=screened,
            tests=tested.table("tests"),
            cut_lists=measurement.table("cut_lists"),
            depth=depth,
            **shared,
        )
        if rows:
            return fetching.described(measurement, rows)
    return []
