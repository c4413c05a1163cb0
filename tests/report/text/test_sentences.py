import re

import pandas as pd
import pytest

from rfair_sql._report import digest
from rfair_sql._report.text import phrases, remarks, sentences
from rfair_sql._resolve.settings import settings_of
from tests.report.cases import blocks, row


@pytest.mark.parametrize(
    ("group_by", "group_name", "said"),
    [
        ("bad", "true", "bad reviews"),
        ("bad", "false", "reviews that are not bad"),
        ("is_verified", "true", "verified reviews"),
        ("has_photo", "false", "reviews without photo"),
        ("stars <= 2", "true", "reviews with stars <= 2"),
        ("stars <= 2", "false", "reviews with stars > 2"),
        ("a < 1 OR b < 2", "false", "reviews where not (a < 1 OR b < 2)"),
        ("text IS NULL", "true", "reviews where text IS NULL"),
        ("tier", "gold", "reviews with tier “gold”"),
        ("tier", "unknown", "reviews with unknown tier"),
        ("stars % 2", "1", "reviews where stars % 2 is “1”"),
    ],
)
def test_a_group_is_named_as_a_person_would(group_by, group_name, said):
    assert phrases.who(row(group_by=group_by, group_name=group_name)) == said


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "20% more.*group-blind.*query “q”"),
        ({}, r"receive 30\.0%.*25\.0%.*expected"),
        ({}, r"95% interval.*from 10% to 30% more"),
        ({"review_lift": 0.7}, "30% less attention"),
        ({"review_lift": 2.93}, "2.9 times the attention"),
        ({"review_lift": 0.0}, "no attention at all"),
        ({"review_lift": 0.05}, "from 85% to 100% less"),
        ({"item_lift": 1.01}, r"mainly.*reviews \(\+20%\)"),
        ({"item_lift": 2.0}, r"mainly.*items \(\+100%\)"),
        ({"item_lift": 1.1}, r"both.*reviews \(\+20%\).*items \(\+10%\)"),
        ({"item_lift": 0.9}, r"items \(−10%\).*against"),
        ({"review_lift": None, "item_lift": 0.0}, "reach none"),
    ],
)
def test_a_finding_says_how_much_and_where_from(values, expected):
    (finding,) = sentences.findings([row(**values)])
    assert re.search(expected, f"{finding.claim} {finding.support()}")


def test_two_mirror_groups_are_one_finding_told_by_the_wider_gap():
    rows = [row(is_mirrored=True), row(group_name="y", review_lift=0.5, is_mirrored=True)]
    (finding,) = sentences.findings(rows)
    assert "“y” get 50% less" in finding.claim
    assert "“x”, get 20% more" in finding.support()
    rows[0]["verdict"] = "negligible"
    assert remarks.remarks(rows, sentences.findings(rows)) == []


def test_unknown_never_leads():
    unknown = row(group_name="unknown", review_lift=0.1)
    assert [each.row["group_name"] for each in sentences.findings([unknown, row()])] == [
        "x",
        "unknown",
    ]
    rows = [unknown, row(verdict="no evidence")]
    assert re.match("No labelled group .* but the reviews that lack", remarks.headline(rows))
    assert "“x” could" in remarks.headline([{**each, "verdict": "no evidence"} for each in rows])


def test_a_count_that_no_gate_sees_does_not_take_the_place_of_its_mirror_image_that_one_does():
    summary = [
        row(is_mirrored=True),
        row(group_name="y", review_lift=0.97, verdict="negligible", is_mirrored=True),
    ]
    counts = summary[1] | {"verdict": "under-exposed", "shown": 2, "expected": 50}
    (finding,) = sentences.findings(summary, [counts | {"ratio": 0.04}])
    assert finding.disparity is summary[0]


def test_a_group_is_one_finding_led_by_its_widest_gap():
    rows = [row(query="a", views_alike=5), row(query="b", review_lift=1.5, views_alike=5)]
    (finding,) = sentences.findings(rows)
    assert finding.number == "+50%"
    assert re.search(r"also over-exposed.*“a” \(\+20%\).* 3 other", finding.support())


@pytest.mark.parametrize(
    ("verdicts", "headline"),
    [
        (["negligible", "no evidence"], "look small, but .* from 10% to 30% more"),
        (["no evidence", "too few"], "No evidence.* could still get from 10% to 30% more"),
        (["no evidence", "incomplete"], "look cut"),
        (["too few", "too few"], "too few reviews"),
    ],
)
def test_without_a_finding_the_headline_says_what_is_still_possible(verdicts, headline):
    rows = [row(group_name=str(number), verdict=each) for number, each in enumerate(verdicts)]
    assert re.search(headline, remarks.headline(rows))


def test_a_group_without_a_test_is_not_said_to_show_no_gap():
    assert remarks.remarks([row(verdict="no evidence", p_adjusted=None)], []) == []


def test_a_wide_interval_gives_no_impossible_range():
    wide = row(verdict="no evidence", lift_low=0.0, lift_high=2.29, reach=1.29)
    assert "from 100% less to 2.3 times as much attention as" in remarks.headline([wide])


def test_a_group_with_a_disparity_under_any_query_is_never_cleared():
    rows = [
        row(),
        row(query="other", verdict="no evidence"),
        row(group_name="y", verdict="no evidence"),
    ]
    (remark,) = remarks.remarks(rows, sentences.findings(rows))
    assert re.search("side.*no evidence.*“y”.*30%", remark)
    assert "“x”" not in remark


def test_a_long_log_is_cut_for_display_but_not_for_findings(audit):
    """Twenty searches favour a over b. One favours c over d, and its gaps are the narrowest."""
    mild = blocks(["c", "d"], items=200).assign(item_id=lambda table: table.item_id + 100)
    audit.load(pd.concat([blocks(["a", "b", "b", "b"], items=60), mild]))
    searches = {f"q{number}": range(60) for number in range(20)} | {"z": range(100, 300)}
    log = pd.DataFrame(
        [(name, item, at) for name, items in searches.items() for at, item in enumerate(items, 1)],
        columns=["query", "item_id", "position"],
    )
    with audit._measure("side", settings_of(), log) as measurement:
        summary = digest.digest([measurement])
    shown = {each["query"] for each in summary.shown}
    assert len(shown) == digest.MOST_VIEWS
    assert "z" not in shown
    assert "all 21 queries" in summary.omissions[0]
    widest, other = sentences.findings(summary.rows)
    assert "in 16 other cases" in widest.support()
    assert {other.row["group_name"], other.mirror["group_name"]} == {"c", "d"}
