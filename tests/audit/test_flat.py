import re

import FairRankTune as peer
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from tests.flat_cases import random_case
from tests.support import ROOT, real

CASE = random_case(2)


def test_defaults_and_options_are_the_macros(audit):
    audit.load(CASE.long_table())
    macro = "FROM rfair_{}('rfair_ranked', 'team', ranking_id := 'item_id'{})"
    found = audit.metrics("team").df()
    assert len(found) == 58
    pd.testing.assert_frame_equal(found, audit.sql(macro.format("metrics", "")).df())
    pd.testing.assert_frame_equal(
        audit.group_metrics("team", top_k=4, per_ranking=True, attention="1 / position").df(),
        audit.sql(
            macro.format(
                "group_metrics", ", top_k := 4, per_ranking := true, attention := '1 / position'"
            )
        ).df(),
    )


def test_columns_under_other_names(audit):
    rows = CASE.long_table().rename(columns={"candidate_id": "who is it", "clicks": "percent"})
    audit.load(rows.eval("percent = percent * 100"))
    options = {"candidate_id": "who is it", "clicks": "percent / 100", "pooling": "sum"}
    found = audit.metrics("team", metric=["EXP", "EXPRU"], combo="LTwo", **options).df()
    assert list(found.value) == pytest.approx([CASE.call(peer, m, "LTwo")[0] for m in found.metric])


@pytest.mark.parametrize("form", ["frame", "file", "table"])
def test_a_pool_that_holds_the_groups(audit, tmp_path, form):
    groups = {**CASE.groups, "unseen": "other"}
    pool = pd.DataFrame(groups.items(), columns=["candidate_id", "the team"])
    pool.to_csv(tmp_path / "pool.csv", index=False)
    audit.sql(f"CREATE TABLE pool AS FROM '{tmp_path}/pool.csv'")
    audit.load(CASE.long_table().drop(columns="team"))
    candidates = {"frame": pool, "file": tmp_path / "pool.csv", "table": "pool"}[form]
    found = audit.group_metrics("the team", metric="EXP", candidates=candidates, pooling="sum").df()
    wanted = peer.EXP(CASE.rankings, groups, "LTwo")[1]
    assert dict(zip(found.group_name, found.value, strict=True)) == pytest.approx(wanted)


def test_a_saved_review_audit_with_several_groupings(tmp_path):
    demo = ROOT / "datasets" / "demo"
    with rfair_sql.connect(tmp_path / "audit.duckdb") as audit:
        files = {"reviews": demo / "reviews.parquet", "reviewers": demo / "reviewers.parquet"}
        audit.load(**files, order_by="date desc", utility="useful + 1")
        audit.add_group("membership", "membership")
        audit.add_group("device", "device")
    with (
        rfair_sql.connect(tmp_path / "audit.duckdb", read_only=True) as audit,
        pytest.warns(RFairWarning, match=r"EXPU, EXPRU, ERBR and IAA.*utility.*Scale"),
    ):
        found = audit.metrics(combo="MinMaxRatio").df()
    exposure = found[found.metric == "EXP"].set_index("group_by").value
    assert exposure["membership"] < 0.9 < 0.95 < exposure["device"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_by": None}, "no grouping"),
        ({"metric": "MAP"}, "metric cannot be 'MAP'"),
        ({"target": {"g0": 0.5}}, "target must sum to 1"),
        ({"clicks": "click"}, "Did you mean 'clicks'"),
        ({"candidates": pd.DataFrame({"candidate_id": [1], "teams": 1})}, "Did you mean 'teams'"),
    ],
)
def test_bad_options(audit, options, message):
    audit.load(CASE.long_table())
    with pytest.raises(RFairError, match=message):
        audit.metrics(**{"group_by": "team", **options})


def test_the_documented_demonstration(monkeypatch, capsys):
    monkeypatch.chdir(real("data/flat"))
    page = (ROOT / "docs" / "flat-rankings.md").read_text().partition("paper's demonstration")[2]
    code, output = re.findall(r"```\w+\n(.*?)```", page, re.S)
    exec(code, {})
    assert capsys.readouterr().out == output
    numbers = [float(number) for number in re.findall(r"\d\.\d+", output)[:3]]
    assert numbers == pytest.approx([0.886236, 0.6441, 0.9146], abs=5e-5)


def test_each_snapshot_of_a_list_is_a_ranking(audit):
    rows = CASE.long_table().rename(columns={"ranking_id": "day"}).assign(item_id="x")
    audit.load(rows, snapshot="day", reviewer_id="candidate_id")
    found = audit.metrics("team", metric="EXP", combo="LTwo", pooling="sum").fetchall()
    assert found[0][2] == pytest.approx(CASE.call(peer, "EXP", "LTwo")[0])


def test_observed_exposure_is_said_to_be_unused(audit):
    audit.load(CASE.long_table(), exposure="clicks")
    with pytest.warns(RFairWarning, match="observed exposure is not used"):
        audit.metrics("team", metric="EXP")
