"""What the findings and the gates say of logs, ties, slices and answers."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from rfair_sql import RFairError, RFairWarning
from rfair_sql._cli import app
from tests.report.cases import blocks, shuffled


def notes(audit, *arguments, **options):
    return " ".join(audit.findings("side", *arguments, **options).notes)


def exit_code(tmp_path, command, reviews, *flags):
    reviews.to_parquet(path := tmp_path / "reviews.parquet")
    arguments = [command, str(path), "--group-by=side", *map(str, flags)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code


def test_a_gap_that_no_query_can_show_is_found_in_the_whole_log(audit):
    audit.load(shuffled(items=300, length=20, boost=0.4), complete=True)
    places = np.arange(300)
    log = pd.DataFrame({"query": places // 3, "item_id": places, "position": places % 3 + 1})
    findings = audit.findings("side", log, top_k=5)
    assert set(findings.table.df().verdict) <= {"no evidence", "too few"}
    assert findings.table.df()["query"].notna().all()
    assert "over all searches together (first 5 reviews" in findings.headline
    assert "each at a level of 0.025" in " ".join(findings.notes)
    assert findings.next_step == 'audit.rerank("side", queries=log, top_k=5, pooled=True)'
    assert eval(findings.next_step).reached
    counted = log.assign(searches=log["query"] + 1)
    assert "column searches is not used" in notes(audit, counted, pooled=True)
    assert "is not used" not in notes(audit, counted, pooled=True, query_weight="searches")
    with pytest.warns(RFairWarning) as caught:
        audit.summary("side", counted, pooled=True)
    assert "pass it as query_weight" in " ".join(str(each.message) for each in caught)


def test_reviews_without_a_reviewer_are_said_to_be_taken_as_independent(audit):
    audit.load(reviews := blocks(["x", "y"]))
    assert "taken as independent" in notes(audit)
    audit.load(reviews.assign(author=reviews.index), reviewer_id="author")
    assert "independent" not in notes(audit)
    assert audit.sql("FROM rfair_ranked").columns[-4:-2] == ["source_row", "reviewer_id"]
    audit.load(weeks(0, 0), snapshot="week", review_id="review_id")
    assert "taken as independent" in notes(audit)


def weeks(*boosts):
    lists = [
        shuffled(items=150, length=12, boost=boost).assign(week=n) for n, boost in enumerate(boosts)
    ]
    return pd.concat(lists).rename_axis("review_id").reset_index()


@pytest.mark.parametrize(("boosts", "code"), [((0, -1), 1), ((1, 0), 0)])
def test_compare_fails_only_on_a_move_away_from_parity(tmp_path, boosts, code):
    flags = ["--snapshot=week", "--review-id=review_id", "--slice-by=week", "--baseline=0"]
    assert exit_code(tmp_path, "compare", weeks(*boosts), *flags, "--fail-on-disparity") == code


def test_the_headline_names_the_slice_with_the_widest_gap(audit):
    audit.load(weeks(0, 0.8, 3), snapshot="week", review_id="review_id")
    findings = audit.findings("side", slice_by="week", top_k=3)
    assert "week is “2”" in findings.headline
    assert "side “y” " in findings.headline


def test_snapshots_need_a_reviewer_or_the_id_of_a_review(audit):
    with pytest.raises(RFairError, match=r"without a reviewer: row 1 .*Pass reviewer_id"):
        audit.load(weeks(0, 0).drop(columns="review_id"), snapshot="week")


def test_an_answer_tells_once_what_is_left(audit):
    reviews = shuffled(items=100, length=12, boost=1)
    audit.load(reviews.assign(length=reviews.index % 7))
    answer = audit.in_words(audit.explain("side", "length"))
    assert len(answer.disparities) == 2
    assert repr(answer).count("allowing for length, about all of that gap is left") == 1
    assert re.search("no proof of a cause.*coarsely", repr(answer))
    assert re.search("Nothing.* 2 rows", repr(audit.in_words(audit.explain("side", "side"))))
    with pytest.raises(RFairError, match="use findings"):
        audit.in_words(audit.summary("side"))


def test_observed_exposure_that_is_all_0_gets_a_note(audit):
    audit.load(blocks(["x", "y"]).assign(views=0), exposure="views")
    assert "nothing was tested" in notes(audit)


def test_a_column_name_works_as_a_covariate_or_a_value(audit):
    reviews = shuffled(items=20, length=6)
    audit.load(reviews.assign(**{"Rated as useful": reviews.index % 3}), complete=True)
    assert audit.perceived("Rated as useful").project("value, mean").fetchall() == [
        ("Rated as useful", pytest.approx(1))
    ]
    assert "for Rated as useful" in repr(audit.in_words(audit.explain("side", "Rated as useful")))


def test_the_perceived_mean_is_said_to_be_that_of_the_average_list(audit):
    """The ten reviews average 1.8, and the two lists 3."""
    audit.load(
        pd.DataFrame({"item_id": [1] * 8 + [2] * 2, "stars": [1] * 8 + [5] * 2}), order_by="stars"
    )
    said = audit.in_words(audit.perceived("stars")).sentences[0]
    assert re.search(r"list's mean.*stars.* 3\.00.* 3\.00.* 0\.00.*cannot be tested", said)


def test_groups_that_are_too_small_to_judge_are_not_cleared(audit):
    audit.load(weeks(0, 2), snapshot="week", review_id="review_id")
    for table in (
        audit.explain("side", "review_id % 7", min_reviews=10_000),
        audit.compare("side", "week", 0, min_reviews=10_000),
    ):
        said = audit.in_words(table).sentences[0]
        assert re.search("too few.* 2 rows", said)
        assert "evidence" not in said


def test_an_answer_counts_the_rows_that_it_does_not_show(audit):
    audit.load(shuffled(items=40, length=12))
    answer = audit.in_words(audit.explain("side", "side", slice_by="item_id"))
    assert re.search("Nothing.* 80 rows", answer.sentences[0])


def test_what_is_left_is_within_what_a_group_can_get(audit):
    """The group x is never first, and the regression overshoots."""
    reviews = shuffled(items=12, length=6, boost=-20)
    audit.load(reviews.assign(length=np.random.default_rng(1).random(len(reviews))))
    table = audit.explain("side", "length", top_k=1)
    assert table.df().unexplained_low.min() < -1
    (shown,) = audit.in_words(table)._tables
    ends = [re.split(" to |–", row[4].replace("−", "-")) for row in shown.rows]
    assert float(ends[0][0]) == -1
    assert float(ends[1][1]) == pytest.approx(1 / (reviews.side == "y").mean() - 1, abs=1e-3)


def test_a_notebook_shows_the_sentences_a_chart_and_the_next_step(audit):
    audit.load(blocks(["<b>x</b>", "y"]), complete=True)
    findings = audit.findings("side")
    audit.close()
    page = findings._repr_html_()
    text = html.unescape(page)
    assert findings.headline in text
    assert findings.next_step in text
    assert page.count("<svg") == 1
    assert "<b>x" not in page
    assert "<script" not in page
