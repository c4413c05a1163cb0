"""Draws phi.svg, fairness against phi on synthetic rankings: `python docs/images/phi.py`."""

from pathlib import Path

import altair as alt
import duckdb
import numpy as np
import pandas as pd

import rfair_sql


def fairness(group_counts: list[int], *, rankings: int, candidates: int) -> pd.DataFrame:
    """The mean `MinMaxRatio` at each phi, with its 95% band. Group sizes are as 2 : 3 : 4 : …"""
    rows = pd.concat(
        rfair_sql.generate_rankings(
            candidates, shares=weights / weights.sum(), phi=tenths / 10, rankings=rankings
        ).assign(groups=len(weights), phi=tenths / 10)
        for weights in (np.arange(2, 2 + count) for count in group_counts)
        for tenths in range(11)
    )
    with duckdb.connect() as connection:
        rfair_sql.install(connection)
        connection.register("generated", rows.drop(columns="candidate_id"))
        return connection.sql("""
            SELECT metric, ranking_id.groups, ranking_id.phi, avg(value) AS mean,
                1.96 * stddev(value) / sqrt(count(*)) AS margin,
                mean - margin AS low, mean + margin AS high
            FROM rfair_metrics('generated', 'group_name',
                ranking_id := '{groups: groups, phi: phi, number: ranking_id}', per_ranking := true,
                metric := ['EXP', 'AWRF'], combo := 'MinMaxRatio', p := 0.01)
            GROUP BY ALL ORDER BY ALL
        """).df()


def chart(means: pd.DataFrame) -> alt.FacetChart:
    base = alt.Chart(means).encode(
        x=alt.X("phi:Q", title="φ"),
        color=alt.Color("groups:O", title="Groups").scale(scheme="viridis").legend(symbolOpacity=1),
    )
    band = base.mark_area(opacity=0.25).encode(y="low:Q", y2="high:Q")
    line = base.mark_line().encode(y=alt.Y("mean:Q", title="MinMaxRatio (1 is parity)"))
    panels = (band + line).properties(width=300, height=220)
    return panels.facet(column=alt.Column("metric:N", title=None, sort=["EXP", "AWRF"]))


if __name__ == "__main__":
    measured = fairness([2, 3, 5, 8, 11], rankings=200, candidates=1_000)
    chart(measured).save(Path(__file__).with_suffix(".svg"))
