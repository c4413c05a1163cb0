"""What an outsider is told."""

import re

import pandas as pd
import pytest

import rfair_sql
from tests.audit.totals.scrapes import shop
from tests.support import assert_same_table, real, shell

BAD = "stars <= 2 AS bad"


def test_a_group_on_no_page_leads_the_findings_and_the_report(tmp_path):
    pages, totals = shop(push=100)
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(pages, totals=totals)
        findings, sql = audit.findings(BAD), audit.shell_sql(BAD)
        table, text = findings.table.df(), repr(findings)
        page = audit.report(tmp_path / "r.html", BAD).read_text(encoding="utf-8")
        assert len(eval(findings.next_step)) == 8
    implied = totals[totals.stars <= 2].total.sum() * 12 / 60
    mean = (totals.stars * totals.total).sum() / 2400
    for told in text, re.sub(r"\s+", " ", page):
        assert "hold 480 of the 2,400 written reviews of 40 items, or 20.0%" in told
        assert f"Readers see 0 bad reviews, where the totals imply about {implied:.0f}" in told
        assert f"and {mean:.2f} over all its written reviews" in told
        assert "change over time" in told
        assert "unnamed" not in told
    assert_same_table(shell(sql, tmp_path / "a.duckdb"), table[["exposure_lift", "p_value"]])


def test_mostly_textless_ratings_clear_nobody_and_hide_no_gap_in_the_pages(audit):
    pages, totals = shop(push=1.5, page=40)
    audit.load(pages, totals=totals.assign(total=totals.total * 3, review_count=60))
    findings = audit.findings(BAD)
    assert set(findings.table.df().verdict) == {"incomplete"}
    assert findings.headline.startswith("Too many ratings have no text")
    assert "no text" in findings.unproven[0]
    (disparity,) = findings.disparities
    assert re.match("Within the pages alone, bad reviews get .* less", disparity)


def test_a_generated_scrape_has_the_suppression_that_was_asked_for(audit, tmp_path):
    rfair_sql.generate_reviews(tmp_path, reviews=30_000, items=100, first_pages=15, suppression=0.5)
    reviews, items = (tmp_path / f"{name}.parquet" for name in ("reviews", "items"))
    audit.load(reviews, items=items, histogram="stars=histogram")
    row = audit.summary(f"reviews.{BAD}").df().iloc[1]
    counts = pd.DataFrame(pd.read_parquet(items).histogram.tolist())
    shares = (counts[0] + counts[1]) / counts.sum(axis=1)
    truth = (shares / 2 / (1 - shares / 2)).sum() / shares.sum()
    assert row.lift_low < truth < row.lift_high < 0.8


@pytest.mark.filterwarnings("ignore::rfair_sql.RFairWarning")
def test_bad_reviews_of_ice_cream_that_are_pushed_off_the_page(audit):
    reviews = pd.read_csv(real("data/icecream/reviews.csv"))[["key", "author", "date", "stars"]]
    reviews = reviews.assign(bad=reviews.stars <= 2).sort_values(
        ["bad", "date"], ascending=[True, False]
    )
    pages = reviews.assign(position=reviews.groupby("key").cumcount() + 1).query("position <= 15")
    totals = reviews.groupby(["key", "stars"]).size().rename("total").reset_index()
    audit.load(pages.drop(columns="bad"), item_id="key", totals=totals)
    assert audit.summary(BAD).df().verdict[1] == "under-exposed"
    audit.load(pages.drop(columns="bad"), item_id="key")
    assert audit.findings(BAD, min_effect=0.99).unproven
