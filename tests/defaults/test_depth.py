"""Lifts count what readers see: by default, the first 15 reviews and the first 100 items."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest

from rfair_sql._base.quoting import call
from rfair_sql._options.measuring import ATTENTION
from tests.defaults.interfaces import REFUSAL, in_macro, lift, summaries
from tests.defaults.lists import command, in_shell, ranked, saved, varied
from tests.defaults.test_gates import failing_in_dbt
from tests.support import read_table, real

FIRST_15 = "first 15 reviews per item"


def barred(lists=12, length=1000):
    """A random fifth of each list past position 50 is the side b, and none before it."""
    reviews = ranked(length + np.arange(lists)).drop(columns="side")
    is_drawn = np.random.default_rng(1).random(len(reviews)) < 0.2
    return reviews.assign(side=np.where(is_drawn & (reviews.position > 50), "b", "a"))


def long_query():
    """Each item has an a and a b in either order, but the first 30 items have no b."""
    item, position = np.repeat(np.arange(1, 3001), 2), np.tile([1, 2], 3000)
    side = np.where((item > 30) & ((item + position) % 2 == 0), "b", "a")
    log = pd.DataFrame({"query": "q", "item_id": item[::2], "position": item[::2]})
    return pd.DataFrame({"item_id": item, "position": position, "side": side}), log


def expected_lift(reviews, top_k):
    """That of the side b, with no query."""
    attention = (reviews.position <= top_k) / np.log2(1 + reviews.position)
    due = attention.groupby(reviews.item_id).transform("mean")
    return attention[reviews.side == "b"].sum() / due[reviews.side == "b"].sum()


def depth(table):
    """The one depth of a table's rows, which its last two columns give."""
    assert list(table.columns[-2:]) == ["top_k", "top_items"]
    (found,) = table.iloc[:, -2:].drop_duplicates().itertuples(index=False)
    return tuple(None if pd.isna(each) else str(each) for each in found)


BARRED, SHORT = barred(), barred(lists=6, length=120)
OBSERVED = SHORT.assign(seen=1 / SHORT.position)


def test_a_group_that_is_barred_from_the_top_gets_nothing(summary):
    table = summary(BARRED, "side").set_index("group_name")
    assert (table.exposure_lift["b"], table.verdict["b"]) == (0, "under-exposed")
    assert table.reviews["b"] == (BARRED.side == "b").sum()
    assert depth(table) == ("15", None)
    assert table.exp_avg["a"] == pytest.approx(np.mean(1 / np.log2(np.arange(2, 17))))
    assert pd.isna(table.exp_avg["b"])


def test_the_barred_group_of_the_shared_file(audit):
    audit.load(real("data/small/barred.parquet"))
    lifts = [audit.summary("tier", top_k=k).df().exposure_lift.min() for k in (None, "all")]
    assert lifts == pytest.approx([0, 0.95], abs=0.005)


@pytest.mark.parametrize(
    "options", [{"top_k": "all", "top_items": "all"}, {"attention": ATTENTION}], ids=str
)
def test_whole_lists_can_be_asked_for(summary, options):
    table = summary(BARRED, "side", **options)
    assert lift(table, "b") == pytest.approx(expected_lift(BARRED, np.inf))
    assert lift(table, "b") == pytest.approx(0.95, abs=0.01)
    assert depth(table) == ("all", None)


@in_macro
def test_a_given_depth_cuts_a_given_curve(summary):
    table = summary(SHORT, "side", top_k=60, attention=ATTENTION)
    assert lift(table, "b") == pytest.approx(expected_lift(SHORT, 60))
    assert depth(table) == ("60", None)


@pytest.mark.parametrize(
    ("options", "items", "verdict"),
    [
        ({}, "100", "under-exposed"),
        ({"top_items": "all"}, "all", "negligible"),
        ({"item_attention": ATTENTION}, "all", "negligible"),
    ],
)
def test_a_group_that_is_absent_from_the_first_items(summary, options, items, verdict):
    reviews, log = long_query()
    table = summary(reviews, "side", queries=log, complete=True, **options)
    weights = (log.position <= (100 if items == "100" else 3000)) / np.log2(1 + log.position)
    got = reviews.item_id.map(dict(zip(log.item_id, weights, strict=True)))
    got, is_b = got / np.log2(1 + reviews.position), reviews.side == "b"
    assert lift(table, "b") == pytest.approx(got[is_b].sum() / got.sum() / is_b.mean())
    assert lift(table, "b") == pytest.approx(0.57 if items == "100" else 0.98, abs=0.01)
    assert (table.verdict[1], depth(table)) == (verdict, ("15", items))


@pytest.mark.parametrize("options", [{}, {"top_k": "all"}], ids=str)
def test_observed_exposure_is_never_cut(summary, options):
    table = summary(OBSERVED, "side", exposure="seen", **options)
    modelled = summary(OBSERVED, "side", attention="1 / position")
    assert lift(table, "b") == pytest.approx(lift(modelled, "b"))
    assert list(table.p_value) == pytest.approx(list(modelled.p_value))
    assert depth(table) == (None, None)


def test_the_stored_view_has_the_same_depth(tmp_path):
    for table in summaries(saved(tmp_path, SHORT), "side"):
        assert (lift(table, "b"), depth(table)) == (0, ("15", None))


def test_the_stored_view_tells_that_exposure_is_observed(tmp_path):
    first, *others = summaries(saved(tmp_path, OBSERVED), "side", exposure="seen")
    assert lift(first, "b") > 0
    for table in others:
        assert depth(table) == (None, None)
        for column in "exposure_lift", "p_value", "exp_avg", "exp_ratio":
            assert list(table[column]) == pytest.approx(list(first[column]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top_k": 15, "exposure": "seen"}, "Leave top_k out"),
        ({"top_items": 100}, "there is no query"),
        ({"top_k": 0}, "whole number.*'all'"),
    ],
)
def test_a_number_that_cannot_apply_is_refused(summary, options, message):
    with pytest.raises(REFUSAL, match=message):
        summary(OBSERVED, "side", **options)


@in_macro
def test_positions_that_no_reader_reaches_are_refused(summary):
    second_page = SHORT.assign(position=SHORT.position + 20)
    with pytest.raises(REFUSAL, match=r"position 21, and top_k is 15.*'all'"):
        summary(second_page, "side")
    assert lift(summary(second_page, "side", top_k="all"), "b") > 0


@in_macro
def test_items_that_no_reader_reaches_are_refused(summary):
    log = pd.DataFrame({"query": "q", "item_id": range(6), "position": range(101, 107)})
    with pytest.raises(REFUSAL, match=r"position 101, and top_items is 100.*'all'"):
        summary(SHORT, "side", queries=log)


def test_the_gates_fail_and_say_the_depth(tmp_path):
    path = saved(tmp_path, BARRED)
    for gate in "--fail-on-disparity", "--require-parity":
        done = command("audit", path, "--group-by=side", gate)
        assert done.exit_code == 1
        assert FIRST_15 in done.stderr
        assert " ".join(done.stdout.split()).count(FIRST_15) == 1
    failing = failing_in_dbt(path)
    assert (lift(failing, "b"), depth(failing)) == (0, ("15", None))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("exposures", ["side"]),
        ("explain", ["side", "stars"]),
        ("compare", ["side", "item_id % 2", 0]),
        ("perceived", ["stars"]),
    ],
)
def test_every_question_has_the_depth(audit, tmp_path, method, arguments):
    audit.load(path := str(saved(tmp_path, SHORT)))
    ask = getattr(audit, method)
    table = ask(*arguments)
    pd.testing.assert_frame_equal(table.df(), ask(*arguments, top_k=15).df())
    in_macro = audit.sql(f"FROM {call(f'rfair_{method}', path, *arguments)}").df()
    pd.testing.assert_frame_equal(table.df(), in_macro, check_dtype=False)
    assert depth(in_macro) == ("15", None)
    assert depth(ask(*arguments, top_k="all").df()) == ("all", None)
    if method != "exposures":
        assert str(audit.in_words(table)).count(FIRST_15) == 1


def test_what_is_shown_says_the_depth(audit, tmp_path):
    audit.load(SHORT)
    audit.add_query("item_id")
    both = f"{FIRST_15}, first 100 items per query"
    findings = audit.findings("side")
    assert len(findings.disparities) == 2
    assert all(both in each for each in [findings.headline, *findings.disparities])
    assert repr(findings).count(both) == 1
    assert "(all reviews per item)" in audit.findings("side", [], top_k="all").disparities[0]
    assert depth(audit.compare_orders("side", ["stars"]).df()) == ("15", "100")
    assert depth(audit.perceived("stars", per_item=True).df()) == ("15", "100")
    assert both in audit.report(tmp_path / "report.html", "side").read_text()
    for chart in audit.charts.lift("side"), audit.charts.slices("side", slice_by="item_id % 2"):
        assert both in json.dumps(chart.to_dict()).lower()


@pytest.mark.parametrize("method", ["item_fairness", "wre_pairs", "query_fairness", "metrics"])
def test_the_papers_measures_are_cut_only_by_a_given_depth(audit, tmp_path, method):
    reviews = ranked([20 + each % 7 for each in range(110)]).assign(utility=lambda x: x.stars)
    path = str(saved(tmp_path, reviews.assign(ranking_id=reviews.item_id)))
    audit.load(path)
    audit.add_query("item_id")
    arguments, whole = ["side"], {"top_k": "all"}
    if method == "query_fairness":
        arguments, whole = ["side", "rfair_queries"], whole | {"top_items": "all"}

    def in_python(**options):
        return getattr(audit, method)(*arguments, **options).df()

    def in_macro(**options):
        return audit.sql(f"FROM {call(f'rfair_{method}', path, *arguments, **options)}").df()

    for measure in in_python, in_macro:
        pd.testing.assert_frame_equal(usual := measure(), measure(**whole))
        assert not np.allclose(usual.iloc[:, -1], measure(top_k=15).iloc[:, -1], equal_nan=True)


def test_expected_exposure_and_ndcg_take_all(audit):
    audit.load(SHORT.assign(candidate_id=SHORT.index), utility="(stars > 3)::INTEGER")
    usual, whole = (audit.metrics(metric=["nDCG", "EEL"], top_k=k).df() for k in (None, "all"))
    pd.testing.assert_frame_equal(usual, whole)


def test_a_level_and_its_gate_each_keep_their_rule(tmp_path):
    flags = ["audit", saved(tmp_path, SHORT), "--group-by=side", "--level=item", "--format=csv"]
    done = command(*flags, "--fail-on-disparity")
    assert (read_table(done.stdout).reviews.sum(), done.exit_code) == (len(SHORT), 1)
    assert "no attention at all" in done.stderr
    assert command(*flags, "--top-k=all", "--top-items=all").stdout == done.stdout


@pytest.mark.parametrize(
    ("flag", "key", "value", "found"),
    [
        ("--top-k=60", "top-k", 60, "60"),
        ("--top-k=all", "top-k", "all", "all"),
        (f"--attention={ATTENTION}", "attention", ATTENTION, "all"),
    ],
)
def test_a_config_keeps_what_was_given(tmp_path, flag, key, value, found):
    path, config = saved(tmp_path, SHORT), tmp_path / "audit.toml"
    command("audit", path, "--group-by=side", "--format=csv", flag, "--save-config", config)
    options = tomllib.loads(config.read_text())
    assert options.keys() & {"top-k", "top-items", "attention", "item-attention"} == {key}
    assert options[key] == value
    assert depth(read_table(command("audit", "--config", config).stdout)) == (found, None)


@pytest.mark.parametrize("options", [{}, {"top_k": "all"}, {"attention": ATTENTION}], ids=str)
def test_the_sql_for_the_shell_keeps_what_was_given(audit, options):
    audit.load(SHORT)
    audit.add_group("side")
    table = audit.sql(audit.shell_sql("side", **options)).df()
    assert depth(table) == ("all" if options else "15", None)


def test_the_macros_need_no_python(tmp_path):
    table = in_shell(f"FROM rfair_summary('{saved(tmp_path, SHORT)}', 'side', top_k := 'all')")
    assert lift(table, "b") == pytest.approx(expected_lift(SHORT, np.inf))


def test_the_balanced_order_is_fitted_to_the_first_15(audit):
    audit.load(ranked(40 + varied(60), boost=1))
    usual, given = audit.rerank("side"), audit.rerank("side", top_k=15)
    assert usual.rows.fetchall() == given.rows.fetchall()
    assert usual.reached
    assert depth(usual.lifts.df()) == ("15", None)
    assert set(usual.depths.df().top_k) == {"3", "15", "30", "all"}
    assert FIRST_15 in str(usual)
    assert depth(audit.rerank("side", top_k="all").lifts.df()) == ("all", None)


@pytest.mark.parametrize("method", ["fa-ir", "detconstsort"])
def test_the_papers_methods_are_cut_only_by_a_given_depth(audit, method):
    audit.load(SHORT)
    usual, whole, cut = (audit.rerank("side", method=method, top_k=k) for k in (None, "all", 15))
    assert usual.rows.fetchall() == whole.rows.fetchall() != cut.rows.fetchall()
    assert depth(usual.lifts.df()) == ("15", None)
