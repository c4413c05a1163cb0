import pandas as pd
import pytest

from rfair_sql._report import digest
from rfair_sql._report.text import sentences
from rfair_sql._resolve.settings import settings_of
from tests.report.cases import blocks


def row(**values):
    values = {"review_lift": 1.2, "item_lift": 1.0} | values
    lift = values["item_lift"] and values["review_lift"] * values["item_lift"]
    query = values.get("query", "q")
    return {
        "has_query": query is not None,
        "place": f" under the query “{query}”" if query else "",
        "lift_low": lift - 0.1,
        "lift_high": lift + 0.1,
        "reach": abs(lift - 1) + 0.1,
        "group_by": "side",
        "grouping": "side",
        "group_name": "x",
        "query": "q",
        "views_alike": 1,
        "verdict": "over-exposed" if lift > 1 else "under-exposed",
        "exposure_lift": lift,
        "expected_share": 0.25,
        "exposure_share": 0.25 * lift,
        "wre": 0.3,
    } | values


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "get 20% more attention than a group-blind order would give them under the query “q”"),
        ({}, "They receive 30.0% of all attention, where 25.0% is expected."),
        ({}, "a 95% interval for their lift from 1.10 to 1.30"),
        ({"review_lift": 0.7}, "30% less attention"),
        ({"review_lift": 2.93}, "2.9 times the attention"),
        ({"review_lift": 0.0}, "no attention at all"),
        ({"query": None}, "The gap lies within items"),
        ({"item_lift": 1.01}, "mainly from the order of reviews (+20%)"),
        ({"item_lift": 2.0}, "mainly from the order of items (+100%)"),
        ({"item_lift": 1.1}, "both the order of reviews (+20%) and the order of items (+10%)"),
        ({"item_lift": 0.9}, "while the order of items (−10%) works against it"),
        ({"review_lift": None, "item_lift": 0.0}, "readers reach none that the group reviewed"),
    ],
)
def test_a_finding_says_how_much_and_where_from(values, expected):
    (finding,) = sentences.disparities([row(**values)])
    assert expected in f"{finding.claim} {finding.support}"


def test_wre_backs_no_claim():
    assert "utility" not in sentences.disparities([row()])[0].support


def test_a_group_is_one_finding_led_by_its_widest_gap():
    rows = [row(query="a", views_alike=5), row(query="b", review_lift=1.5, views_alike=5)]
    (finding,) = sentences.disparities(rows)
    assert finding.figure == "+50%"
    assert finding.support.endswith(
        "also over-exposed under the query “a” (+20%) and in 3 other cases."
    )


@pytest.mark.parametrize(
    ("verdicts", "headline"),
    [
        (["under-exposed", "too few"], "1 of 2 groups gets"),
        (
            ["over-exposed", "negligible", "no evidence"],
            "2 of 3 groups get more or less attention than chance explains, 1 of them only",
        ),
        (["negligible", "no evidence"], "all of those are small"),
        (["no evidence", "too few"], "No evidence"),
        (["too few", "too few"], "too few reviews to judge"),
    ],
)
def test_the_headline_follows_the_gravest_verdict(verdicts, headline):
    rows = [row(group_name=str(number), verdict=each) for number, each in enumerate(verdicts)]
    assert headline in sentences.tally(rows)


def test_a_group_with_a_disparity_under_any_query_is_never_cleared():
    rows = [
        row(),
        row(query="other", verdict="no evidence"),
        row(group_name="y", verdict="no evidence"),
    ]
    assert sentences.remarks(rows) == [
        "By side: no evidence of a gap for “y”. The data cannot rule out a gap of 30%."
    ]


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
    assert sentences.tally(summary.rows).startswith("4 of 4 groups")
    assert "in 16 other cases" in sentences.disparities(summary.rows)[0].support
