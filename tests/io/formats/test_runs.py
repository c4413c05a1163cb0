"""Runs and judgments as other tools write them. Each made-up file holds the same two rankings."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest

from rfair_sql import RFairError, RFairWarning
from tests.support import invoke, read_table

RANKED = [("07", "m", 1, 0.9), ("07", "k", 2, 0.4), ("07", "010", 3, 0.1), ("8", "k", 1, 2.0)]
JUDGED = [("07", "k", 1), ("07", "010", 3), ("8", "k", 2)]
NDCG = (1 + (1 / np.log2(3) + 3 / 2) / (3 + 1 / np.log2(3))) / 2


def lines(pattern, rows, head=""):
    return head + "".join(pattern.format(*row) + "\n" for row in rows)


def keyed(rows):
    return json.dumps({q: {row[1]: row[-1] for row in rows if row[0] == q} for q, *_ in rows})


RUN, QRELS = lines("{} Q0 {} {} {} s", RANKED), lines("{} 0 {} {}", JUDGED)


@pytest.fixture
def ndcg(audit, tmp_path):
    def ndcg(run=("a.run", RUN), qrels=("a.qrels", QRELS), **options):
        for name, content in run, qrels:
            if isinstance(content, str):
                (tmp_path / name).write_text(content)
            else:
                content.to_parquet(tmp_path / name)
        audit.load(tmp_path / run[0], preset="trec", **options)
        ((*_, value),) = audit.metrics(metric="nDCG", judgments=tmp_path / qrels[0]).fetchall()
        return value

    return ndcg


@pytest.mark.filterwarnings("error::rfair_sql.RFairWarning")
@pytest.mark.parametrize(
    ("run", "qrels"),
    [
        (
            (
                "a.run",
                lines("{0} on{1} {1} {2} {3} s 7 words", RANKED, "# by s, at a depth of 3\n"),
            ),
            ("a.qrels", "# three grades here\n" + QRELS),
        ),
        (
            ("a.tsv", lines("{0}\t{1}\t{2}", RANKED)),
            ("dev.tsv", lines("{}\t{}\t{}", JUDGED, "query-id\tcorpus-id\tscore\n")),
        ),
        (("a.txt", lines('"{0}" "{1}" {3}', RANKED)), ("q", lines("{} {} {}", JUDGED))),
        (("a.json", keyed(RANKED[::-1])), ("q.json", keyed(JUDGED))),
        (
            ("a.parquet", pd.DataFrame(RANKED, columns=["q_id", "doc_id", "x", "score"])),
            ("q.parquet", pd.DataFrame(JUDGED, columns=["q_id", "doc_id", "score"])),
        ),
        (
            ("a.csv", lines("{0},{1},{2}", RANKED, "qid,docno,rank\n")),
            ("q.csv", lines("{},{},{}", JUDGED, "qid,docno,label\n")),
        ),
    ],
    ids=["trec_eval", "MS MARCO and BEIR", "scores", "ranx", "ranx's Parquet", "PyTerrier"],
)
def test_every_spelling_gives_the_value(ndcg, run, qrels):
    assert ndcg(run, qrels) == pytest.approx(NDCG)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (("a.run", RUN.replace("\n", "", 1)), "line 1: it has 11 fields"),
        (("a.tsv", lines("{0} {1} {2}", RANKED[::-1])), "could be a rank or a score"),
        (("a.json", '{"07": {"m": 2, "m": 1}}'), "m is twice"),
        (("a.json", '{"07": {"m": null}}'), "no valid score in data row 1"),
        (("a.json", '[{"qid": 7, "page": "m"}]'), "needs the columns query_id, doc_id and score"),
    ],
)
def test_what_is_unclear_is_refused(ndcg, run, message):
    with pytest.raises(RFairError, match=message):
        ndcg(run)


def test_samples_that_each_have_a_first_rank_stay_apart(ndcg):
    run = "07 S1 010 1 2 s\n07 S1 k 2 1 s\n07 S2 m 1 1 s\n8 S1 k 1 1 s\n"
    assert ndcg(("a.run", run)) == pytest.approx((1 / 2 + 1) / 2)


def test_scores_compare_as_doubles(ndcg):
    run = "07 Q0 010 1 1.0000000002 s\n07 Q0 k 2 1.0000000001 s\n8 Q0 k 1 1 s\n"
    assert ndcg(("a.run", run)) == pytest.approx(1)


def test_a_whole_line_that_is_taken_for_a_comment_is_counted(ndcg):
    with pytest.warns(RFairWarning, match="1 whole line"):
        assert ndcg(("a.run", "#9 Q0 k 1 1 s\n" + RUN)) == pytest.approx(NDCG)


def test_the_querys_own_document_can_be_left_out(ndcg, audit):
    run = "a.run", "07 Q0 07 0 9 s\n8 Q0 8 0 9 s\n" + RUN
    with pytest.warns(RFairWarning, match="ignore_identical_ids"):
        assert ndcg(run) < 0.6
    with pytest.warns(RFairWarning, match="Left out 2 documents"):
        assert ndcg(run, ignore_identical_ids=True) == pytest.approx(NDCG)
    with pytest.raises(RFairError, match="is for runs"):
        audit.load(pd.DataFrame({"item_id": [1], "position": 1}), ignore_identical_ids=True)


def test_the_options_of_recommendations_apply_to_their_truth(tmp_path):
    (tmp_path / "recs.csv").write_text(lines("{0},{1},{2}", RANKED, "member,film,rank\n"))
    truth = lines("{},{},{},1700000000", JUDGED, "member,film,plays,timestamp\n")
    (tmp_path / "truth.csv").write_text(truth)
    flags = "--item-id member --query-id member --candidate-id film --order-by rank --metric nDCG"
    files = tmp_path / "recs.csv", "--judgments", tmp_path / "truth.csv"
    table = read_table(invoke("metrics", *files, *flags.split(), "--format=csv"))
    assert table.value.tolist() == pytest.approx([NDCG])


def test_lists_of_candidates_are_refused_and_the_advice_works(audit):
    rankings = pd.DataFrame({"item_id": [1, 2], "shown": [[4, 5], [4, 6]]})
    audit.load(rankings, order_by="source_row")
    with pytest.raises(RFairError, match="holds lists") as refusal:
        audit.metrics(metric="Entropy", candidate_id="shown")
    with duckdb.connect() as other:
        audit.load(other.sql(str(refusal.value).partition("as in: ")[2]).df())
    shares = np.array([2, 1 / np.log2(3), 1 / np.log2(3)]) / (2 + 2 / np.log2(3))
    assert audit.metrics(metric="Entropy").df().value[0] == pytest.approx(-shares @ np.log2(shares))
