"""The systems in TREC runs are measured apart."""

import math

import pytest

import rfair_sql
from tests.support import invoke, read_table, run, shell

WORSE = 1 / math.log2(3)
METRICS = (
    "CREATE TEMP TABLE qrels AS "
    "SELECT unnest(['q', 'r']) AS query_id, 'good' AS candidate_id, 1 AS utility; "
    "FROM rfair_metrics('rfair_ranked', NULL, judgments := 'qrels', metric := 'nDCG'{});"
)


def lines(name, first, *, queries="qr", sample="Q0"):
    second = "bad" if first == "good" else "good"
    return "".join(
        f"{query} {sample} {first} 1 2 {name}\n{query} {sample} {second} 2 1 {name}\n"
        for query in queries
    )


def measured(folder, files):
    """The tables of Python and of the command line, which saves a.duckdb."""
    (runs := folder / "runs").mkdir()
    for name, text in files.items():
        (runs / name).write_text(text)
    (qrels := folder / "qrels").write_text("q 0 good 1\nr 0 good 1\n")
    with rfair_sql.connect() as audit:
        audit.load(runs, preset="trec")
        found = audit.metrics(metric="nDCG", judgments=qrels).df()
    options = "--preset=trec", "--metric=nDCG", "--format=csv", f"--db={folder}/a.duckdb"
    return found, read_table(invoke("metrics", runs, "--judgments", qrels, *options))


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"1": lines("x", "good"), "2": lines("y", "bad")}, {"x": 1, "y": WORSE}),
        ({"a": lines("x", "good"), "b": lines("x", "bad")}, {"a": 1, "b": WORSE}),
        (
            {"a": lines("x", "good") + lines("y", "good"), "b": lines("x", "bad")},
            {"a x": 1, "a y": 1, "b x": WORSE},
        ),
    ],
)
def test_several_systems_are_slices(tmp_path, files, wanted):
    tables, database = measured(tmp_path, files), tmp_path / "a.duckdb"
    refused = run("duckdb", database, METRICS.format(""))
    assert refused.returncode
    assert "slice_by := 'rfair_system'" in refused.stderr
    for table in *tables, shell(METRICS.format(", slice_by := 'rfair_system'"), database):
        assert dict(zip(table.slice, table.value, strict=True)) == pytest.approx(wanted)


@pytest.mark.parametrize(
    "files",
    [
        {"a": lines("x", "good", queries="q"), "b": lines("x", "bad", queries="r")},
        {"a": lines("x", "good", sample=0), "b": lines("x", "bad", sample=1)},
    ],
    ids=["parts", "samples"],
)
def test_the_files_of_one_system_give_one_value(tmp_path, files):
    for table in *measured(tmp_path, files), shell(METRICS.format(""), tmp_path / "a.duckdb"):
        assert "slice" not in table
        assert list(table.value) == pytest.approx([(1 + WORSE) / 2])


def test_the_summary_slices_the_systems_too(tmp_path):
    measured(tmp_path, {"1": lines("x", "good"), "2": lines("y", "bad")})
    database, select = tmp_path / "a.duckdb", "FROM rfair_summary('rfair_ranked', 'candidate_id');"
    assert "slice_by := 'rfair_system'" in run("duckdb", database, select).stderr
    table = read_table(invoke("audit", "--db", database, "--group-by=candidate_id", "--format=csv"))
    good = table[table.group_name == "good"]
    wanted = {"x": 2 / (1 + WORSE), "y": 2 * WORSE / (1 + WORSE)}
    assert dict(zip(good.slice, good.exposure_lift, strict=True)) == pytest.approx(wanted)
