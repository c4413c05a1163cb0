import re

import altair as alt
import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql._report.charts import theme
from rfair_sql._report.charts.plots import MEASURE_TITLES, query_panel
from rfair_sql._report.reranking.charts import before_and_after
from tests.report.cases import blocks, demo_reviews
from tests.support import assert_same_table

KINDS = ["lift", "boxes", "queries", "positions", "activity"]


def drawn_rows(chart):
    datasets = chart.to_dict(validate=False)["datasets"].values()
    return pd.DataFrame([row for rows in datasets for row in rows if row])


@pytest.fixture(scope="module")
def charts(demo):
    return {kind: getattr(demo.charts, kind)("membership") for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
def test_a_chart_is_valid_altair_of_few_rows_that_shows_offline(charts, kind):
    chart = charts[kind]
    assert isinstance(chart, alt.ConcatChart)
    chart.to_dict(validate=True)
    assert len(drawn_rows(chart)) < 40
    assert chart._repr_mimebundle_()["image/svg+xml"].startswith("<svg")


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "queries"])
def test_every_panel_draws_each_group_in_its_one_colour(charts, kind):
    colours = theme.colours(["guest", "member", "premium"]).values()
    for panel in theme.panel_svgs(charts[kind]):
        marks = "".join(re.findall(r"role-mark[^>]*[^/]>(.*?)</g>", panel))
        assert all(colour in marks for colour in colours)


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<svg"), ("pdf", b"%PDF")]
)
def test_a_chart_saves(charts, tmp_path, suffix, start):
    charts["activity"].save(tmp_path / f"chart.{suffix}")
    assert (tmp_path / f"chart.{suffix}").read_bytes().startswith(start)


def test_boxes_hold_the_percentiles_over_items(charts):
    per_item = demo_reviews().groupby(["membership", "item_id"]).attention.mean()
    box = drawn_rows(charts["boxes"]).query("measure == 'exp_avg' and group_name == 'guest'")
    assert list(box[["p5", "p25", "median", "p75", "p95"]].iloc[0]) == pytest.approx(
        np.percentile(per_item["guest"], [5, 25, 50, 75, 95])
    )


@pytest.mark.parametrize(("kind", "measure"), [("boxes", None), ("queries", ["wre", "exp_avg"])])
def test_a_figure_has_its_measures_and_is_legible_in_a_column(demo, kind, measure):
    (svg,) = theme.panel_svgs(getattr(demo.charts, kind)(["membership", "device"], measure=measure))
    named = measure or MEASURE_TITLES
    texts = re.findall(r">([^<>]+)</text>", svg)
    assert [text for text in texts if text in MEASURE_TITLES.values()] == [
        MEASURE_TITLES[name] for name in named
    ]
    assert {"membership", "device", "guest"} <= set(texts)
    assert texts.count("stars desc") == (kind == "queries")
    points_per_pixel = 3.3 * 72 / float(re.search(r'width="([\d.]+)"', svg)[1])
    assert min(map(float, re.findall(r'font-size="([\d.]+)px"', svg))) * points_per_pixel > 7


def test_twelve_queries_with_equal_values_can_be_told_apart():
    rows = [{"query": f"q{n}", "group_name": "x", "exp_avg": 0.5} for n in range(12)]
    (svg,) = theme.panel_svgs(query_panel(rows, theme.colours(["x"]), "exp_avg"))
    marks = re.search(r"mark-symbol role-mark[^>]*>(.*?)</g>", svg)[1]
    for attribute in "transform", "d", "fill":
        assert len(set(re.findall(rf' {attribute}="(.*?)"', marks))) == 12
    assert re.findall(r">(q\d+)</text>", svg) == [row["query"] for row in rows]


def test_the_lines_hold_the_query_level(demo):
    options = {"top_k": 15, "normalize": "exposure"}
    drawn = drawn_rows(demo.charts.queries("membership", measure="treat_ratio", **options))
    wanted = demo.query_fairness("membership", **options).df()
    assert_same_table(drawn, wanted[["query", "group_name", "treat_ratio"]])


def test_a_figure_of_many_groups_runs_down_the_page(audit):
    labels = [f"g{number}" for number in range(30)]
    audit.load(blocks(labels))
    (svg,) = theme.panel_svgs(audit.charts.boxes("side", measure="exp_avg"))
    assert re.findall(r">(g\d+)</text>", svg) == labels
    assert float(re.search(r'width="([\d.]+)"', svg)[1]) < 340


@pytest.mark.parametrize(
    ("measure", "message"), [("treatratio", "treat_ratio"), ("wre", "wre is undefined")]
)
def test_a_measure_that_cannot_be_drawn(demo, measure, message):
    with pytest.raises(rfair_sql.RFairError, match=message):
        demo.charts.boxes("membership", measure=measure, with_wre=False)


@pytest.mark.parametrize(
    ("band", "first", "last"), [("1", 1, 1), ("6–10", 6, 10), ("all", 1, 9999)]
)
def test_positions_hold_each_groups_share(charts, band, first, last):
    reviews = demo_reviews()
    wanted = reviews[reviews.position.between(first, last)].membership.value_counts(normalize=True)
    shares = drawn_rows(charts["positions"]).set_index(["positions", "group_name"]).share
    assert dict(shares[band]) == pytest.approx(dict(wanted))


def test_activity_counts_reviews(charts):
    counts = drawn_rows(charts["activity"]).set_index("group_name").reviews
    assert dict(counts) == dict(demo_reviews().membership.value_counts())


def test_fifty_groups_are_each_labelled_in_natural_order_with_their_own_colour(audit):
    labels = [f"g{number}" for number in range(50)]
    audit.load(blocks(labels[::-1]))
    assert len(set(theme.colours(labels).values())) == 50
    for chart in (audit.charts.lift("side"), audit.charts.positions("side")):
        (panel,) = theme.panel_svgs(chart)
        assert re.findall(r'opacity="1">(g\d+)</text>', panel) == labels


def test_a_chart_that_leaves_groups_out_says_so(audit):
    audit.load(blocks([f"g{number}" for number in range(70)], items=2))
    assert "60 of 70 groups" in theme.panel_svgs(audit.charts.activity("side"))[0]


def test_lines_per_query_need_a_query(demo):
    with pytest.raises(rfair_sql.RFairError, match="no query to draw"):
        demo.charts.queries("membership", [])


def test_a_group_with_a_name_of_javascripts_keeps_its_colour_in_a_reranking():
    lifts = [{"group_name": "constructor", "lift_before": 0.5, "lift_after": 1.0}]
    (drawing,) = theme.panel_svgs(before_and_after(lifts, 0.01))
    assert theme.DISTINCT_COLOURS[0] in drawing
