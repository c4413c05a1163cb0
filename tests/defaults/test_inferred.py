"""An inferred group has the labels of today's classifier, and no measure counts those it lacks."""

import pandas as pd
import pytest

import rfair_sql
from tests.support import invoke, read_table, shell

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
