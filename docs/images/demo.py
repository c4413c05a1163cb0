"""Draws the manual's charts from the synthetic demo data: `python docs/images/demo.py`."""

from pathlib import Path

import altair as alt

import rfair_sql

HERE = Path(__file__).parent
DEMO = HERE.parent.parent / "datasets" / "demo"

with rfair_sql.connect() as audit:
    audit.load(
        DEMO / "reviews.parquet",
        items=DEMO / "items.parquet",
        reviewers=DEMO / "reviewers.parquet",
        order_by="date desc",
    )
    audit.add_query("stars desc")
    chart = audit.charts.lift(["membership", "device"]).resolve_scale(x="shared")
    note = "Synthetic data. Lines are 95% intervals, grey is chance, a filled dot is a disparity."
    title = alt.Title(
        "Whose reviews get read?", subtitle=[note, chart.title["text"]], fontSize=17, offset=18
    )
    chart.properties(title=title, padding=16).save(HERE / "lift.svg")

with rfair_sql.connect() as audit:
    audit.load(DEMO / "weeks.parquet", reviewers=DEMO / "reviewers.parquet", snapshot="week")
    trend = audit.charts.slices("device", slice_by="week", top_k=10)
    trend.properties(columns=3, padding=16).save(HERE / "weeks.svg")
