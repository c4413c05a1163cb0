import html
import re
import shutil
from pathlib import Path

import altair as alt
import pandas as pd
import pytest

import rfair_sql
from rfair_sql._catalog import views
from rfair_sql._catalog.catalog import Group
from rfair_sql._report.charts import theme
from tests.report.cases import AWKWARD_LABELS, blocks, demo_reviews
from tests.support import real, shell


def text_of(path):
    markup = re.sub(r"(?s)<style>.*?</style>", "", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def demo_report(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "demo.html"
    return demo.report(path, top_k=15, compare_order=["useful desc"])


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    with playwright.sync_playwright() as driver:
        names = ["chromium", "chromium-browser", "google-chrome", driver.chromium.executable_path]
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            pytest.skip("needs a browser: install Chromium, or run `playwright install chromium`")
        yield driver.chromium.launch(executable_path=program)


def visit(browser, path, width):
    """The page, and everything that it fetched, logged or raised."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.goto(path.as_uri())
    return page, events


@pytest.mark.parametrize("width", [1200, 360])
def test_a_browser_shows_the_charts_with_no_error_and_no_request(browser, demo_report, width):
    page, events = visit(browser, demo_report, width)
    marks = page.eval_on_selector_all(
        ".chart svg",
        "charts => charts.map(chart => chart.querySelectorAll('.role-mark > *').length)",
    )
    assert len(marks) == 1 + 2 + 1 + 1 + 4 + 4
    assert min(marks) >= 6
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert events == [demo_report.as_uri()]
    shown = page.locator("h1:visible, .chart:visible, #command:visible")
    assert [each.bounding_box()["y"] < 800 for each in shown.all()] == [True] * 3
    assert page.locator("table:visible").count() == 4  # Those of the orders, which were asked for.
    page.emulate_media(media="print")
    assert page.locator("table:visible").count() == page.locator("table").count() > 4


def test_a_browser_shows_labels_as_typed(browser, audit, tmp_path):
    items = pd.DataFrame({"item_id": range(30), "name": "<img src=x>"})
    audit.load(blocks(AWKWARD_LABELS), items=items)
    audit.add_group("<b>side</b>", "side")
    audit.add_query("item_id", name="</svg><i>")
    path = audit.report(tmp_path / "r.html", min_reviews=2, title="</title><u>")
    page, events = visit(browser, path, 1200)
    assert {*AWKWARD_LABELS, "<img src=x> (0)"} <= set(page.locator("td").all_text_contents())
    texts = page.locator("details .chart").first.locator("text").all_text_contents()
    in_chart = [text.strip() for text in texts]
    assert {*AWKWARD_LABELS[1:], "Query: </svg><i>"} <= set(in_chart)
    assert any(label.startswith("<script>") for label in in_chart)
    assert page.title() == "</title><u>"
    assert page.locator("script, img, u").count() == 0
    assert events == [path.as_uri()]


def test_findings_come_first_and_every_assumption_is_stated(demo_report):
    headings = re.findall(r"<h2>(.*?)</h2>", demo_report.read_text(encoding="utf-8"))
    assert headings == [
        "Next step",
        "Findings",
        "Other orders of reviews",
        "By membership",
        "The most skewed items",
        "The figures behind the findings",
        "What the measures mean",
        "Data warnings",
        "Assumptions",
        "Inputs",
        "Reproduce it",
    ]
    text = text_of(demo_report)
    assert "15,000 reviews of 300 items" in text
    stated = text[text.rindex("Assumptions") :]
    for choice in ("date desc", "useful + 1", "1 / log2(1 + position)", "first 15", "price asc"):
        assert choice in stated


def test_the_most_skewed_item_is_the_one_that_pandas_finds(demo_report):
    reviews = demo_reviews().groupby("item_id").filter(lambda item: len(item) >= 20)
    reviews["attention"] *= reviews.position <= 15
    cells = reviews.groupby(["item_id", "membership"]).attention.agg(["sum", "size"])
    shares = cells / cells.groupby("item_id").transform("sum")
    item, group = worst = (shares["sum"] - shares["size"]).idxmax()
    first_row = re.search(r"Share of reviews Reviews [^(]*(.*?%.*?%)", text_of(demo_report))[1]
    assert first_row == f"({item}) {group} {shares['sum'][worst]:.1%} {shares['size'][worst]:.1%}"


def test_the_sql_of_a_report_gives_its_numbers_in_the_shell(tmp_path):
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(blocks(["x", "y", "y"]))
        path = audit.report(tmp_path / "r.html", "side", top_k=1)
    sql = html.unescape(re.search(r"(?s)<pre>(.*?)</pre>", path.read_text(encoding="utf-8"))[1])
    assert list(shell(sql, tmp_path / "a.duckdb").exposure_lift) == pytest.approx([3, 0])
    assert re.search(
        "“y” come first in 0 of 30 items.* in 20[.].*“x”, get 3.0 times", text_of(path)
    )


def test_the_sql_of_a_report_gives_the_whole_log_too_with_intervals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A report names no folder.
    log = tmp_path / "log.csv"
    log.write_text("query,item_id,position\na,0,1\na,1,2\nb,2,1\n")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(blocks(["x", "y", "y"]))
        path = audit.report(tmp_path / "r.html", "side", str(log))
    sql = html.unescape(re.search(r"(?s)<pre>(.*?)</pre>", path.read_text(encoding="utf-8"))[1])
    whole, apart = (shell(f"{each};", tmp_path / "a.duckdb") for each in sql.split(";")[:-1])
    assert (whole["query"].count(), set(apart["query"])) == (0, {"a", "b"})
    assert sql.count("alpha := '0.025'") == 2
    assert f"{whole.lift_low[1]:.2f}–{whole.lift_high[1]:.2f}" in text_of(path)


def test_no_reviewer_is_named_even_by_a_warning(audit, tmp_path):
    reviews = blocks(["x", "y"]).assign(reviewer_id="SECRET", name="SECRET", text="SECRET")
    reviews = reviews.iloc[[0, *range(len(reviews))]]
    (tmp_path / "reviews.csv").write_text(
        "Exported by SECRET O'Neil\n" + reviews.to_csv(index=False)
    )
    with pytest.warns(rfair_sql.RFairWarning, match="SECRET"):
        audit.load(tmp_path / "reviews.csv")
    markup = audit.report(tmp_path / "r.html", "side").read_text(encoding="utf-8")
    assert "Repeated review" in markup
    assert "[withheld]" in markup
    assert "SECRET" not in markup
    for column in ("reviewer_id", "reviews.reviewer_id", "text"):
        with pytest.raises(rfair_sql.RFairError, match="would identify reviewers"):
            audit.report(tmp_path / "r.html", column)


def test_an_inferred_group_is_marked_with_its_method_and_unknown_share(audit, tmp_path):
    audit.load(blocks(["x", "y", "y", None]))
    with audit.transaction():
        group = Group("gender", "side", method="a guess from names")
        views.store_group(audit._engine, audit._catalog, group, overwrite=False)
    text = text_of(audit.report(tmp_path / "r.html"))
    assert re.search(r"a guess from names\W+25\.0%[^.]*unknown", text)
    assert "whose gender the model calls “x”" in text


def test_a_presets_assumed_order_is_stated_before_the_findings(audit, tmp_path):
    audit.load(real("data/yelp"), preset="yelp")
    text = text_of(audit.report(tmp_path / "r.html", "attitude"))
    assert text.index("newest first") < text.index("By attitude")


def test_the_charts_of_one_page_keep_their_clipping_paths_apart():
    line = alt.Chart(pd.DataFrame({"a": [1, 2]})).mark_line(clip=True).encode(x="a", y="a")
    markup = "".join(theme.panel_svgs(line.properties(width=width))[0] for width in (100, 200))
    clips = re.findall(r'<clipPath id="(.*?)"', markup)
    assert len(set(clips)) == len(clips) >= 2
    assert set(re.findall(r"url\(#(.*?)\)", markup)) == set(clips)


@pytest.mark.parametrize(
    ("name", "message"), [("r.pdf", "end .* in .html"), ("no/r.html", "no folder")]
)
def test_a_path_that_cannot_hold_a_report_is_refused(demo, tmp_path, name, message):
    with pytest.raises(rfair_sql.RFairError, match=message):
        demo.report(tmp_path / name)
    assert not list(Path(tmp_path).iterdir())
