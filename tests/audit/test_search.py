"""Runs and qrels, from Python, the command line and the shell."""

import gzip
import warnings

import ir_measures
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from rfair_sql._cli import app
from tests.search_oracle import random_run
from tests.support import assert_same_table, expected, read_table, real, shell

RUN = "1 Q0 007 1 2.5 sys\n1 Q0 7 2 1 sys\n1 Q0 1.10 3 -1e-3 sys\n02 Q0 007 1 1 sys\n"
QRELS = "1 0 7 1\n1 0 1.10 2\n1 0 unseen 0\n02 0 007 1\n"
NDCG = (1 + (1 / np.log2(3) + 1) / (2 + 1 / np.log2(3))) / 2


@pytest.fixture
def ndcg(audit, tmp_path):
    def ndcg(run=RUN, qrels=QRELS, names=("a.run", "a.qrels"), **options):
        for name, content in zip(names, (run, qrels), strict=True):
            content = content.encode() if isinstance(content, str) else content
            (tmp_path / name).write_bytes(gzip.compress(content) if ".gz" in name else content)
        audit.load(tmp_path / names[0], preset="trec", **options)
        return audit.metrics(metric="nDCG", judgments=tmp_path / names[1]).fetchall()[0][2]

    return ndcg


@pytest.mark.parametrize(
    ("saved", "names"),
    [
        (str, ("a.run", "a.qrels")),
        (str, ("input.sys.gz", "qrels.txt.gz")),
        (lambda text: text.replace(" ", "\t").strip(), ("run.tsv", "dev.tsv")),
        (lambda text: "\n" + text.replace(" ", " \t ").replace("\n", " \r\n\r\n "), ("r", "q")),
        (lambda text: text.replace("\n", "\r").encode("utf-8-sig"), ("r.txt", "q.txt")),
        (lambda text: text.encode("utf-16"), ("r.txt", "q.txt")),
    ],
    ids=["plain", "gzip", "tabs", "blanks", "bom", "utf-16"],
)
def test_files_as_they_are_saved_with_ids_as_text(ndcg, saved, names):
    with warnings.catch_warnings(action="error"):
        assert ndcg(saved(RUN), saved(QRELS), names) == pytest.approx(NDCG)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"run": RUN + "\n3 Q0 d 1 0.5\n"}, r"a\.run, line 6.*5 fields.* 6\b.*skip_bad_rows"),
        ({"run": RUN + "3 Q0 d 1 0,5 sys\n4\n"}, r"a\.run, line 5.*score.*'0,5'.*skip_bad_rows"),
        ({"run": RUN + "3 Q0 d 1 NaN sys\n"}, r"line 5.*score.*'NaN'.*skip_bad_rows"),
        ({"run": "qid Q0 doc rank score tag\n" + RUN}, "line 1: the .* not a number"),
        ({"run": RUN + "1 Q0 7 4 -2 sys\n"}, r"a\.run, line 5.* 7 .*twice.*line 2.*Keep one"),
        ({"run": " \n"}, r"a\.run is empty"),
        ({"run": QRELS}, "line 1: it has 4 fields"),
        ({"qrels": QRELS + "1 0 d yes\n"}, r"a\.qrels, line 5.*utility.*'yes'.*skip_bad_rows"),
        ({"qrels": QRELS + "1 0 7 0\n"}, r"a\.qrels, line 5: .* another grade .* line 1"),
        ({"qrels": "2 0 7 1\n"}, r"a\.run.*a\.qrels.*no query.*query_id"),
    ],
)
def test_bad_files(ndcg, files, message):
    with pytest.raises(RFairError, match=message):
        ndcg(**files)


def test_lines_are_counted_across_blocks(ndcg, monkeypatch):
    monkeypatch.setattr("rfair_sql._io.formats.trec_lines._BLOCK_CHARACTERS", 19)
    assert ndcg(RUN.replace("\n", "\r\n")) == pytest.approx(NDCG)
    with pytest.raises(RFairError, match="line 6: it has 1 field,"):
        ndcg(RUN.replace("\n", "\r\n") + "\r\ncut")


@pytest.mark.parametrize(
    ("files", "message", "value"),
    [
        ({"run": RUN.replace("007 1 2.5", "007 9 2.5")}, "rank disagrees .* 1 ranking", NDCG),
        ({"run": RUN.replace("2.5", "1")}, r"disagrees .* line 2 of .*a\.run", 0.8800937667159),
        ({"run": RUN + "x\n", "skip_bad_rows": True}, "Left out 1 bad row", NDCG),
        ({"run": RUN + "3 Q0 d 1 1 sys\n"}, r"\b1 query.*relevant.* 3\b", NDCG),
        ({"qrels": QRELS + "4 0 d 1\n"}, "as empty 1 query .* such as 4", NDCG * 2 / 3),
        ({"qrels": QRELS + "1 0 007 -2\n"}, "below 0 count as 0", NDCG),
        ({"qrels": "1 0 D7 1\n"}, r"No .*judged.*ids", 0),
    ],
)
def test_warnings(ndcg, files, message, value):
    with pytest.warns(RFairWarning, match=message):
        assert ndcg(**files) == pytest.approx(value)


def test_lines_in_any_order_agree_with_their_ranks(ndcg):
    with warnings.catch_warnings(action="error"):
        assert ndcg("\n".join(sorted(RUN.splitlines(), key=len))) == pytest.approx(NDCG)


def test_rankings_of_one_depth_are_no_cause_for_a_warning(ndcg):
    run = "".join(f"{q} Q0 d{n} {n} {-n} sys\n" for q in range(60) for n in range(20))
    with warnings.catch_warnings(action="error"):
        assert ndcg(run, "".join(f"{q} 0 d2 1\n" for q in range(60))) == pytest.approx(0.5)


def test_ndcg_equals_that_of_ir_measures(audit, tmp_path):
    random, run, qrels = np.random.default_rng(0), tmp_path / "a.run", tmp_path / "a.qrels"
    lines = {run: [], qrels: []}
    for query in range(30):  # Few scores, so most tie. As text, the id 9 comes after 10.
        for name in random.choice(120, random.integers(1, 60), replace=False)[: 99 * (query > 1)]:
            score = random.choice([-1e30, -0.5, 0, 1, 1 + 1e-6, 1e30])  # Its floats are single.
            lines[run].append(f"{query} Q0 {name} 0 {score} sys")
        for place, name in enumerate(random.choice(120, 40, replace=False)[: 99 * (query < 28)]):
            lines[qrels].append(f"{query} 0 {name} {random.integers(-1, 4) if place else 1}")
    for path, each in lines.items():
        path.write_text("\n".join(random.permutation(each)))
    files = list(ir_measures.read_trec_qrels(str(qrels))), list(ir_measures.read_trec_run(str(run)))
    audit.load(run, preset="trec")
    for top_k in (None, 1, 10):
        measure = ir_measures.nDCG @ top_k if top_k else ir_measures.nDCG
        options = {"metric": "nDCG", "judgments": qrels, "top_k": top_k}
        found = audit.metrics(per_query=True, **options).select("query_id, value").fetchall()
        wanted = {each.query_id: each.value for each in ir_measures.iter_calc([measure], *files)}
        assert dict(found) == pytest.approx(wanted, abs=1e-12)
        overall = ir_measures.calc_aggregate([measure], *files)[measure]
        assert audit.metrics(**options).fetchall() == [("nDCG", None, pytest.approx(overall))]


def command(*words):
    return CliRunner().invoke(app, ["metrics", *map(str, words)], catch_exceptions=False).stdout


def test_the_expected_numbers_at_every_interface(audit):
    folder, wanted = real("data/search"), expected("search_metrics.csv")
    names, target = list(wanted.metric), {"east": 0.2, "north": 0.3, "west": 0.5}
    qrels, documents = folder / "judged.qrels", folder / "documents.csv"
    audit.load(folder, preset="trec")
    options = {"judgments": qrels, "candidates": documents, "decay": 0.8, "stop": 0.3}
    assert_same_table(audit.metrics("region", metric=names, target=target, **options).df(), wanted)

    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += [f"--metric={name}" for name in names] + ["--target=east=0.2,north=0.3,west=0.5"]
    text = command(
        folder / "system.run", "--preset=trec", "--group-by=region", "--format=csv", *flags
    )
    assert_same_table(read_table(text), wanted)

    found = shell(f"""{rfair_sql.script()}
        CREATE TABLE run AS FROM read_csv('{folder}/system.run', delim := ' ', header := false,
            all_varchar := true, names := ['query_id', 'sample', 'candidate_id', 'rank', 'score']);
        CREATE TABLE qrels AS FROM read_csv('{qrels}', all_varchar := true, header := false,
            names := ['query_id', 'iteration', 'candidate_id', 'utility']);
        FROM rfair_metrics('run', 'region', ranking_id := 'concat(query_id, sample)',
            order_by := 'score::DOUBLE DESC, candidate_id::VARCHAR DESC', judgments := 'qrels',
            candidates := '{documents}', metric := {names}, decay := 0.8, stop := 0.3,
            target := MAP {target});""")
    assert_same_table(found, wanted)


def test_a_folder_of_runs_gives_a_table_of_runs_by_metrics(tmp_path):
    (tmp_path / "qrels.txt").write_text(QRELS)
    (tmp_path / "bm25").write_text(RUN)
    (tmp_path / "best.run.gz").write_bytes(gzip.compress(b"1 Q0 1.10 1 2 b\n1 Q0 7 2 1 b\n"))
    line = tmp_path, "--preset=trec", "--judgments", tmp_path / "qrels.txt", "--slice-by=filename"
    found = read_table(command(*line, "--metric=nDCG", "--format=csv"))
    assert list(found) == ["slice", "metric", "combo", "value"]
    assert dict(zip(found.slice, found.value, strict=True)) == pytest.approx(
        {"best.run.gz": 0.5, "bm25": NDCG}
    )
    shown = [row.split() for row in command(*line, "--metric=nDCG", "--metric=EED").splitlines()]
    assert shown[0] == ["slice", "nDCG", "EED"]
    assert [(row[0], float(row[1])) for row in shown[-2:]] == [
        ("best.run.gz", 0.5),
        ("bm25", pytest.approx(NDCG, abs=1e-3)),
    ]


def test_frames_with_several_groupings_and_memberships(audit):
    run = random_run(3, membership="split", target={"a": 0.2, "b": 0.3, "c": 0.5})
    names = {"query_id": "the user", "candidate_id": "film"}
    audit.load(run.rows().rename(columns=names))
    pool = run.candidates().rename(columns=names)
    found = audit.group_metrics(
        ["team", "upper(team) AS capital"],
        metric="EXPU",
        candidates=pool,
        judgments=run.judgments(),
        membership="weight",
        slice_by="'all'",
        **names,
    ).df()
    assert list(found) == ["slice", "group_by", "metric", "group_name", "value"]
    assert list(found.value) == pytest.approx([run.sums()["EXPU", group] for group in "abcabc"])


ROWS = pd.DataFrame(
    {"ranking_id": 1, "position": [1, 2], "candidate_id": ["x", "y"], "team": ["a", "b"]}
).assign(tags=[[1, 2], [1]])


def test_a_list_is_refused_and_the_advice_works(audit):
    audit.load(ROWS)
    for pool in (None, ROWS):
        with pytest.raises(RFairError, match=r"is a list.*membership"):
            audit.metrics("tags", candidates=pool)
    with pytest.warns(RFairWarning, match="ARP is left out"):
        found = audit.group_metrics("unnest(tags)", candidates=ROWS, membership="1 / len(tags)")
    assert found.fetchall()[1] == ("EXP", "2", 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attention": "1 / position"}, r"attention.*EXP and NDKL.*not.*AWRF"),
        ({"target": {"a": 0.5, "b": 0.5}}, r"target.*NDKL.*not.*EXP and AWRF"),
        ({"metric": "MinSkew", "top_k": 1}, r"MinSkew.*NULL.*infinite.*per_ranking"),
    ],
)
def test_notes(audit, options, message):
    audit.load(ROWS)
    with pytest.warns(RFairWarning, match=message):
        audit.metrics("team", **{"metric": ["EXP", "AWRF", "NDKL"]} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "AWRF", "attention": "1 / position"}, r"attention.*AWRF.*Leave it out"),
        ({"attention": "(1 - 0.5*utility) / position"}, r"attention.*only position.*stop"),
        ({"judgments": ROWS}, r"judgments.*'query_id'.*ranking_id"),
        ({"candidates": ROWS, "membership": "weight"}, r"membership.*'weight'.*tags"),
    ],
)
def test_bad_options(audit, options, message):
    audit.load(ROWS.assign(utility=1))
    with pytest.raises(RFairError, match=message):
        audit.metrics("team", **options)


def test_a_query_with_nothing_relevant_is_counted_in_a_warning_without_judgments(audit):
    audit.load(pd.concat([ROWS.assign(utility=[0, 1]), ROWS.assign(ranking_id=2, utility=0)]))
    with pytest.warns(RFairWarning, match=r"\b1 query.*relevant.* 2\b"):
        assert audit.metrics(metric="nDCG").fetchall()[0][2] == pytest.approx(1 / np.log2(3))
