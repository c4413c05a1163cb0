"""A policy as a table: fitted to a log or to slices, saved, and applied at every interface."""

import re

import duckdb
import pandas as pd
import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from rfair_sql._cli import app
from tests import market
from tests.rerank.cases import biased_reviews
from tests.support import assert_same_table, shell


def served(audit, result):
    ordered = f"SELECT review_id FROM rfair_ranked ORDER BY item_id, {result.order_by}"
    return audit.sql(ordered).df().review_id.tolist()


def ids(table):
    return table.review_id.tolist()


@pytest.mark.parametrize(
    ("keep", "ending", "labels", "slice_by"),
    [
        ("order", "csv", {"a": "1.10", "b": "1.1", "c": "2"}, None),
        ("utility", "csv", {"a": "it's", "b": "=NA()", "c": "007"}, "item_id < 'i3'"),
        ("order", "json", {"a": "true", "b": "NA", "c": None}, "item_id < 'i3'"),
    ],
)
def test_every_interface_gives_the_order_of_the_fit(
    audit, tmp_path, keep, ending, labels, slice_by
):
    reviews = biased_reviews(0, items=90)
    reviews["side"] = reviews.side.map(labels)
    reviews.to_parquet(source := tmp_path / "reviews.parquet")
    audit.load(source)
    fitted = audit.rerank("side", keep=keep, top_k=5, slice_by=slice_by, tolerance=0.02)
    audit.write(fitted.policy, policy := tmp_path / f"policy.{ending}")
    applied = audit.rerank("side", policy=policy, top_k=5, slice_by=slice_by)
    select = call("rfair_rerank", source, "side", policy, slice_by=slice_by)
    in_shell = shell(f"{rfair_sql.script()}FROM {select};")
    wanted = ids(fitted.rows.df())
    assert fitted.reached
    assert fitted.lifts.df().lift_after.tolist() == pytest.approx(
        [1] * len(fitted.policy), abs=0.02
    )
    assert wanted == served(audit, fitted) == served(audit, applied)
    assert wanted == ids(applied.rows.df()) == ids(in_shell)
    assert list(in_shell)[:4] == ["item_id", "position", "previous_position", "side"]
    assert applied.warnings == fitted.warnings
    assert_same_table(applied.policy.df(), fitted.policy.df())
    pd.testing.assert_frame_equal(applied.lifts.df(), fitted.lifts.df())


def test_one_policy_for_a_pooled_weighted_log(audit):
    audit.load(biased_reviews(1, items=80))
    rows = [
        (query, f"i{7 * query + place}", place + 1) for query in range(10) for place in range(15)
    ]
    log = pd.DataFrame(rows, columns=["query", "item_id", "position"])
    options = {"pooled": True, "query_weight": "100 / (1 + query)", "top_k": 5}
    with pytest.raises(RFairError, match="pass pooled=True"):
        audit.rerank("side", log)
    result = audit.rerank("side", log, **options)
    audit.load(result.rows.df())
    fresh = audit.summary("side", log, **options).df().exposure_lift.tolist()
    assert result.lifts.df().lift_before[0] > 1.1
    assert fresh == pytest.approx([1, 1, 1], abs=0.01)
    assert result.depths.df().query("depth == 5").lift_after.tolist() == pytest.approx(fresh)


def test_each_snapshot_is_re_ranked_as_its_own_list(audit):
    days = pd.concat([biased_reviews(day, items=40).assign(day=day) for day in range(2)])
    audit.load(days.assign(reviewer_id=days.review_id), snapshot="day")
    rows = audit.rerank("side").rows.df()
    audit.load(rows, snapshot="day")
    assert len(rows) == len(days)
    assert audit.summary("side").df().exposure_lift.tolist() == pytest.approx([1] * 3, abs=0.01)


def test_the_policy_of_one_week_holds_in_the_next(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for week in (5, 6):
        duckdb.sql(f"FROM '{market.file('weeks')}' WHERE week = {week}").to_parquet(
            f"{week}.parquet"
        )
    common = ["--reviewers", market.file("reviewers"), "--group-by", "tier", "--top-k", "8"]

    def status(line):
        return CliRunner().invoke(app, [*line.split(), *common], catch_exceptions=False).exit_code

    assert status("audit 6.parquet --fail-on-disparity") == 1
    assert status("rerank 5.parquet --policy-output policy.xlsx") == 0
    assert status("rerank 6.parquet --policy policy.xlsx --output fair.parquet") == 0
    duckdb.sql("SELECT * EXCLUDE (tier) FROM 'fair.parquet'").to_parquet("next.parquet")
    assert status("audit next.parquet --fail-on-disparity") == 0
    assert status("rerank 6.parquet --policy policy.xlsx --tolerance 0.00001") == 1


POLICY = pd.DataFrame(
    {"group_by": "side", "group_name": ["a", "b"], "keep": "order", "factor": [3.0, 1.0]}
).assign(cap=6, seed=0, draw=0)


def test_a_group_that_the_policy_does_not_know_is_left_in_place(audit):
    audit.load(biased_reviews(2))
    result = audit.rerank("side", policy=POLICY)
    rows = result.rows.df()
    assert re.search("“c”.*in place", result.warnings[0])
    assert (rows.position != rows.previous_position).groupby(rows.side).any().tolist() == [1, 1, 0]
    assert result.order_by is None


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (POLICY[:0], "has no rows"),
        (POLICY.drop(columns="factor"), r"row 1.*factor.*1 or more.*--policy-output"),
        (POLICY.assign(factor=["3", "x"]), "row 2 needs a factor"),
        (POLICY.assign(factor=[0.5, 1]), "row 1 needs a factor"),
        (POLICY.assign(cap=[6, None]), "row 2 needs a cap"),
        (POLICY.assign(cap=[6, 7]), "row 2 has another cap"),
        (POLICY.assign(keep="utility"), "row 1 needs a bonus"),
        (POLICY.assign(group_name="a"), r"row 2 repeats.* a\b.*--policy-output"),
        (pd.DataFrame({"item_id": [1]}), "row 1 has no group_by"),
        (POLICY.assign(group_by="tier"), r"tier, not side.*group_by"),
        (POLICY.assign(group_name=["x", "y"]), r"none of the groups.*group_by"),
        (POLICY.assign(slice_by="city", slice="Oslo"), r"slice_by.*city"),
    ],
)
def test_a_damaged_or_foreign_policy_is_refused(loaded, policy, message):
    with pytest.raises(RFairError, match=message):
        loaded.rerank("side", policy=policy)


def test_a_policy_takes_no_option_of_a_fit(loaded):
    with pytest.raises(RFairError, match="takes no keep"):
        loaded.rerank("side", policy=POLICY, keep="order")


@pytest.fixture(scope="module")
def loaded():
    with rfair_sql.connect() as opened:
        opened.load(biased_reviews(0, items=3))
        yield opened
