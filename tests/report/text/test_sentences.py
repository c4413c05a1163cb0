import re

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
        "tests": 1,
        "verdict": "over-exposed" if lift > 1 else "under-exposed",
        "exposure_lift": lift,
        "expected_share": 0.25,
        "exposure_share": 0.25 * lift,
    } | values


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, "20% more.*group-blind.*query “q”"),
        ({}, r"receive 30\.0%.*25\.0%.*expected"),
        ({}, r"95% interval.*1\.10 to 1\.30"),
        ({"review_lift": 0.7}, "30% less attention"),
        ({"review_lift": 2.93}, "2.9 times the attention"),
        ({"review_lift": 0.0}, "no attention at all"),
        ({"query": None}, "within items"),
        ({"item_lift": 1.01}, r"mainly.*reviews \(\+20%\)"),
        ({"item_lift": 2.0}, r"mainly.*items \(\+100%\)"),
        ({"item_lift": 1.1}, r"both.*reviews \(\+20%\).*items \(\+10%\)"),
        ({"item_lift": 0.9}, r"items \(−10%\).*against"),
        ({"review_lift": None, "item_lift": 0.0}, "reach none"),
    ],
)
def test_a_finding_says_how_much_and_where_from(values, expected):
    (finding,) = sentences.disparities([row(**values)])
    assert re.search(expected, f"{finding.claim} {finding.support}")


@pytest.mark.parametrize(("swapped", "disparities"), [(0, 2), (30, 0)])
def test_wre_backs_no_claim(audit, capsys, swapped, disparities):
    """WRE has no test, so what is said must be the same whether or not it is extreme."""
    reviews = blocks(["x", "y"], items=60)
    reviews["position"] = reviews.position.mask(reviews.item_id < swapped, 3 - reviews.position)
    wre, said = [], []
    for best in "xy":
        audit.load(reviews, utility=f"1 + (side = '{best}')::INT")
        findings = audit.findings("side")
        findings.show()
        wre.append(findings.table.df().wre)
        said.append((capsys.readouterr().out, findings.headline, findings.unproven))
        assert len(findings.disparities) == disparities
    assert (wre[0] - wre[1]).abs().min() >= 0.5
    assert said[0] == said[1]


def test_a_group_is_one_finding_led_by_its_widest_gap():
    rows = [row(query="a", views_alike=5), row(query="b", review_lift=1.5, views_alike=5)]
    (finding,) = sentences.disparities(rows)
    assert finding.number == "+50%"
    assert re.search(r"also over-exposed.*“a” \(\+20%\).* 3 other", finding.support)


@pytest.mark.parametrize(
    ("verdicts", "headline"),
    [
        (["under-exposed", "too few"], "1 of 2 groups gets"),
        (
            ["over-exposed", "negligible", "no evidence"],
            "2 of 3 groups.* 1 of them only",
        ),
        (["negligible", "no evidence"], "all.*small"),
        (["no evidence", "too few"], "No evidence"),
        (["too few", "too few"], "too few reviews"),
    ],
)
def test_the_headline_follows_the_gravest_verdict(verdicts, headline):
    rows = [row(group_name=str(number), verdict=each) for number, each in enumerate(verdicts)]
    assert re.search(headline, sentences.tally(rows))


def test_a_group_with_a_disparity_under_any_query_is_never_cleared():
    rows = [
        row(),
        row(query="other", verdict="no evidence"),
        row(group_name="y", verdict="no evidence"),
    ]
    (remark,) = sentences.remarks(rows)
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
    assert sentences.tally(summary.rows).startswith("4 of 4 groups")
    assert "in 16 other cases" in sentences.disparities(summary.rows)[0].support
