"""The report on slices, with its answers, charts and inputs."""

import hashlib
import re
from datetime import UTC, datetime

import pytest

import rfair_sql
from rfair_sql._report.page import provenance
from tests.report.cases import AWKWARD_LABELS, blocks
from tests.support import ROOT

DEMO = ROOT / "datasets/demo"


@pytest.fixture(scope="module")
def weeks():
    sides = {role: DEMO / f"{role}.parquet" for role in ("items", "reviewers")}
    with rfair_sql.connect() as opened:
        opened.load(DEMO / "weeks.parquet", snapshot="week", **sides)
        opened.add_group("device")
        yield opened


def marks(panel):
    return {layer["mark"]["type"] for layer in panel["layer"]}


def values(chart, panel):
    data = panel.get("data") or chart["data"]
    return data.get("values") or chart["datasets"][data["name"]]


def test_ordered_slices_are_a_trend_that_shows_the_planted_change(weeks):
    chart = weeks.charts.slices(slice_by="week", top_k=10).to_dict()
    phone = chart["concat"][1]
    assert {"area", "line"} <= marks(phone)
    assert [row["slice"] for row in values(chart, phone) if row["disparity"]] == ["4", "5", "6"]


def test_other_slices_are_dots_whose_labels_stay_text(audit):
    reviews = blocks(["x", "y"], items=12)
    audit.load(reviews.assign(city=[AWKWARD_LABELS[item % 6] for item in reviews.item_id]))
    chart = audit.charts.slices("side", slice_by="city")
    assert "line" not in marks(chart.to_dict()["concat"][0])
    drawing = chart._repr_mimebundle_()["image/svg+xml"]
    assert "&lt;script&gt;" in drawing
    assert "<script>" not in drawing


def test_a_chart_of_slices_says_when_it_leaves_groups_out(audit, tmp_path):
    reviews = blocks(list("abcdefghijkl"))
    audit.load(reviews.assign(city=reviews.item_id % 2))
    with pytest.warns(rfair_sql.RFairWarning, match=r"part of side \(8 of 12 groups\)"):
        assert len(audit.charts.slices("side", slice_by="city").to_dict()["concat"]) == 8
    page = audit.report(tmp_path / "a.html", "side", slice_by="city").read_text()
    assert "From slice to slice (8 of 12 groups)" in page


def test_the_chart_of_ratings_counts_every_list(weeks):
    chart = weeks.charts.perceived("stars", top_k=10).to_dict()
    assert sum(row["items"] for row in values(chart, chart["concat"][0])) == 6 * 300


def test_the_report_leads_with_the_widest_gap_and_holds_the_answers(weeks, tmp_path):
    asked = {"given": "length", "baseline": "New Orleans", "value": "stars"}
    page = weeks.report(tmp_path / "a.html", slice_by="city", top_k=10, **asked).read_text()
    assert re.search(r"<h1>.*“tablet” get 30% more.* city is “Philadelphia”.</h1>", page)
    assert re.findall(r"<h2>(.*?)</h2>", page)[2:5] == [
        "Is the gap explained by length?",
        "Compared with lists where city is “New Orleans”",
        "What readers take away",
    ]
    checksum = hashlib.sha256((DEMO / "weeks.parquet").read_bytes()).hexdigest()
    assert re.search(f"weeks.parquet</td><td>90,000</td><td[^>]*>SHA-256 {checksum}<", page)
    assert f"Made on {datetime.now(UTC):%Y-%m-%d} with rfair-sql {rfair_sql.__version__}" in page


def test_a_large_input_has_its_size_and_a_changed_one_says_so(audit, tmp_path, monkeypatch):
    blocks(["x", "y"]).to_csv(path := tmp_path / "reviews.csv", index=False)
    audit.load(path)
    path.write_text("gone")
    monkeypatch.setattr(provenance, "_MOST_HASHED", 0)
    page = audit.report(tmp_path / "a.html", "side").read_text()
    assert re.search(
        r"<td>60</td><td[^>]*>4 bytes, modified .* but changed since it was loaded", page
    )
