"""An inferred group has the labels of today's classifier, and no measure counts those it lacks."""

import re

import duckdb
import pandas as pd
import pytest

import rfair_sql
from tests.support import assert_same_table, invoke, read_table, rfair, run, shell

REVIEWS = pd.DataFrame({"item_id": 1, "position": [1, 2, 3, 4], "text": list("abcd"), "utility": 1})


class Classifier:
    def __init__(self, label):
        self.label = label

    def __call__(self, texts):
        if self.label is None:
            raise KeyboardInterrupt
        return [self.label] * len(texts)


def labels(audit, group="mood"):
    return set(audit.item_fairness(group).df().group_name)


@pytest.mark.parametrize(("model", "wanted"), [(None, "new"), ("v1", "old")])
def test_labels_are_reused_only_under_a_model(tmp_path, recwarn, model, wanted):
    database = tmp_path / "a.duckdb"
    for label in "old", "new":
        with rfair_sql.connect(database) as audit:
            audit.load(REVIEWS)
            audit.infer_group("mood", Classifier(label), column="text", model=model)
    assert not [each for each in recwarn if each.category is rfair_sql.RFairWarning]
    with rfair_sql.connect(database) as audit:
        assert labels(audit) == {wanted}
    for table in (
        read_table(invoke("audit", "--db", database, "--level=item", "--format=csv")),
        shell("FROM rfair_item_fairness('rfair_ranked', 'mood');", database),
    ):
        assert set(table.group_name) == {wanted}


def test_a_function_that_changed_within_a_connection_labels_anew(audit):
    audit.load(REVIEWS)
    classifier = Classifier("first")
    for classifier.label in "first", "second", "third":
        audit.infer_group("mood", classifier, column="text")
        assert labels(audit) == {classifier.label}
    assert len(audit.sql("FROM _rfair_labels")) == len(REVIEWS)
    with pytest.raises(KeyboardInterrupt):
        audit.infer_group("mood", Classifier(None), column="text")
    assert labels(audit) == {"third"}


def test_functions_of_one_name_keep_their_own_labels(audit):
    audit.load(REVIEWS)
    with audit.transaction():
        audit.infer_group("mood", Classifier("calm"), column="text")
        audit.infer_group("topic", Classifier("food"), column="text")
    assert (labels(audit), labels(audit, "topic")) == ({"calm"}, {"food"})


REFUSAL = r"first 2 reviews.*again without top_k"


def label_the_first_two(audit):
    audit.load(REVIEWS)
    audit.infer_group("Mood", list, column="text", top_k=2)
    audit.add_query("review_count desc")


def test_a_summary_of_reviews_past_the_labels_is_refused(tmp_path):
    with rfair_sql.connect(database := tmp_path / "a.duckdb") as audit:
        label_the_first_two(audit)
        with pytest.raises(rfair_sql.RFairError, match=REFUSAL):
            audit.summary("mood")
        wanted = audit.item_fairness("Mood", top_k=2).df()
    for done in (
        rfair("audit", "--db", database),
        run("duckdb", database, "FROM rfair_summary('rfair_ranked', 'mood')"),
    ):
        assert done.returncode
        assert re.search(REFUSAL, " ".join(done.stderr.split()))
    found = shell("FROM rfair_item_fairness('rfair_ranked', 'Mood', top_k := 2);", database)
    assert_same_table(found, wanted.astype({"item_id": str}))


@pytest.mark.parametrize(
    "select",
    [
        "rfair_summary('rfair_ranked', ['utility > 0 AS liked', 'mood'], top_k := 2)",
        "rfair_summary('rfair_ranked', 'reviews.mood = ''a'' AS happy')",
        "rfair_exposures('rfair_ranked', 'mood', top_k := 2)",
        "rfair_explain('rfair_ranked', 'mood', 'utility', top_k := 2)",
        "rfair_item_fairness('rfair_ranked', 'mood')",
        "rfair_item_fairness('rfair_ranked', 'mood', top_k := 3)",
        "rfair_item_fairness('rfair_ranked', 'mood', top_k := 2, order_by := 'text DESC')",
        "rfair_query_fairness('rfair_ranked', 'mood', 'rfair_queries')",
        "rfair_wre_pairs('rfair_ranked', 'mood', top_k := 3)",
        "rfair_metrics('rfair_ranked', 'mood', ranking_id := 'item_id', top_k := 2)",
    ],
)
def test_no_macro_counts_a_review_past_the_labels(audit, select):
    label_the_first_two(audit)
    with pytest.raises(duckdb.Error, match=REFUSAL):
        audit.sql(f"FROM {select}").fetchall()


@pytest.mark.parametrize(
    ("select", "groups"),
    [
        ("rfair_query_fairness('rfair_ranked', 'mood', 'rfair_queries', top_k := 2)", "ab"),
        ("rfair_wre_pairs('rfair_ranked', 'mood', top_k := 2)", "ab"),
        ("rfair_summary('rfair_ranked', 'text')", "abcd"),
    ],
)
def test_what_needs_no_further_label_works(audit, select, groups):
    label_the_first_two(audit)
    assert set(audit.sql(f"FROM {select}").df().group_name) == set(groups)


def test_a_label_that_only_says_not_labelled_is_a_group(audit):
    audit.load(REVIEWS)
    audit.infer_group("mood", Classifier("not labelled"), column="text", top_k=4)
    assert len(audit.sql("FROM rfair_summary('rfair_ranked', 'mood')").fetchall()) == 1
