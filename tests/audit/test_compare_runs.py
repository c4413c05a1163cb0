"""Whether one run is better than another, against scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rfair_sql import RFairError, RFairWarning
from rfair_sql._db import templates
from tests.support import assert_same_table, invoke, shell

ODD = r"[b]|*\&%_--<i>"


def runs(queries=10):
    """Made-up rankings of six candidates. `good` leans to the grades, and `same` copies `old`."""
    random = np.random.default_rng(4)
    pool = pd.DataFrame({"query_id": np.repeat(range(queries), 6), "team": [*"AAABBB"] * queries})
    pool = pool.assign(candidate_id=pool.index, grade=random.integers(1, 9, len(pool)) ** 2)
    old, other, noise = random.normal(size=(3, len(pool)))
    scores = {"old": old, "good": pool.grade + noise, ODD: other, "same": old}
    every = pd.concat(pool.assign(run=name, score=score) for name, score in scores.items())
    return every.assign(ranking_id=every.run + every.query_id.astype(str))


def test_the_test_is_that_of_scipy_in_python_and_the_shell(audit, tmp_path):
    frame = runs().query("run != 'good' or query_id != 3")
    audit.load(frame, order_by="score desc", utility="grade")
    options = {"metric": ["nDCG", "NDKL", "EEL", "ARP"], "combo": "MinMaxRatio"}
    table = audit.compare_runs("team", "run", "old", **options).df()
    each = audit.metrics("team", slice_by="run", per_query=True, **options).df()
    each = each.pivot(index=["metric", "query_id"], columns="slice", values="value")
    tested = table.query("metric != 'ARP' and slice != 'same'")
    assert len(tested) == 6
    for row in tested.itertuples():
        new, old = each.loc[row.metric, [row.slice, "old"]].dropna().to_numpy().T
        test = stats.ttest_rel(new, old)
        assert row.p_value == pytest.approx(test.pvalue, rel=1e-9)
        assert (row.difference_low, row.difference_high) == pytest.approx(
            test.confidence_interval(), abs=1e-9
        )
        assert (row.value, row.baseline_value) == pytest.approx((new.mean(), old.mean()))
        gains = np.round(new - old, 12) * (1 if row.metric == "nDCG" else -1)
        assert (row.queries, row.wins, row.losses) == (len(new), sum(gains > 0), sum(gains < 0))
    ordered = tested.sort_values("p_value")
    holm = np.maximum.accumulate(ordered.p_value * range(6, 0, -1)).clip(upper=1)
    assert ordered.p_adjusted.tolist() == pytest.approx(holm.tolist())

    assert table.drop(tested.index).p_value.isna().all()
    assert (table.query("slice == 'same'").difference == 0).all()
    whole = audit.metrics("team", slice_by="run", **options).df().query("metric == 'ARP'")
    whole = whole.set_index("slice").value
    untested = table.query("metric == 'ARP'").set_index("slice").difference
    assert untested.to_dict() == pytest.approx((whole - whole["old"]).drop("old").to_dict())

    frame.to_parquet(tmp_path / "runs.parquet")
    call = (
        f"FROM rfair_compare_runs('{tmp_path / 'runs.parquet'}', 'team', 'run', 'old', "
        f"order_by := 'score desc', utility := 'grade', metric := {options['metric']}, "
        "combo := 'MinMaxRatio');"
    )
    in_shell = shell("\n".join([*templates.macros_for(call), call]))
    counts = dict.fromkeys(["queries", "wins", "losses"], float)
    assert_same_table(in_shell.drop(columns="combo"), table.drop(columns="combo").astype(counts))


def test_the_p_value_is_exact_at_any_size(db):
    cases = "unnest([0, 1e-3, 1, 1.7, 1.8, 3, 9, 25]) a (t), unnest([1, 2, 9, 49, 7e3]) b (df)"
    select = f"SELECT t::DOUBLE AS x, df::DOUBLE AS n, _rfair_exact_t_p(x, n) FROM {cases}"
    t, df, p = np.array(db.sql(select).fetchall()).T
    assert p == pytest.approx(2 * stats.t.sf(t, df), rel=1e-9, abs=0)


def test_papers_get_the_best_and_the_significant_marked_and_labels_as_text(audit, capsys):
    audit.load(runs(), order_by="score desc", utility="grade")
    table = audit.compare_runs(slice_by="run", baseline="old", metric=["nDCG", "EEL"])
    audit.write(table, format="markdown")
    rows = {line.split(" | ")[0]: line for line in capsys.readouterr().out.splitlines()}
    assert rows["| good"].count("†**") == 2
    assert "**" not in rows["| old"] + rows["| same"]
    assert r"| \[b\]\|\*\\\&%\_--\<i\>" in rows
    audit.write(table, format="latex")
    printed = capsys.readouterr().out
    assert printed.count(r"\textbf") == printed.count(r"$^\dagger$}") == 2
    assert r"{[}b]\textbar{}{*}\textbackslash{}\&\%\_{-}{-}\textless{}i\textgreater{} &" in printed
    with pytest.raises(RFairError, match="new is not among the slices"):
        audit.compare_runs(slice_by="run", baseline="new", metric="nDCG")
    with pytest.raises(RFairError, match="needs slice_by"):
        audit.compare_runs(baseline="old", metric="nDCG")


def test_a_query_that_one_run_leaves_out_is_not_paired(audit, tmp_path):
    (tmp_path / "a.run").write_text("1 Q0 x 1 1 a\n2 Q0 y 1 1 a\n3 Q0 x 1 1 a\n")
    (tmp_path / "b.run").write_text("1 Q0 x 1 1 b\n2 Q0 x 1 1 b\n")
    (tmp_path / "qrels").write_text("1 0 x 1\n2 0 x 1\n3 0 x 1\n")
    audit.load(tmp_path, preset="trec")
    with pytest.warns(RFairWarning, match="only the queries that both runs answer"):
        table = audit.compare_runs(baseline="a", metric="nDCG", judgments=tmp_path / "qrels")
    assert table.select("value, baseline_value, queries, wins").fetchall() == [(1, 0.5, 2, 1)]
    flags = "--preset=trec", "--metric=nDCG", "--baseline=a", f"--judgments={tmp_path / 'qrels'}"
    printed = invoke("metrics", tmp_path, *flags)
    assert "*1.0000" in printed
    assert "1/0/2" in printed
