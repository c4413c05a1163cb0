import sys
from functools import partial

import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from rfair_sql._infer import gender, store
from tests.support import assert_same_table, real, shell

WORDS = ["positive", "neutral", "negative"]


def reviews(texts, items=1):
    rows = range(len(texts))
    return pd.DataFrame(
        {
            "item_id": [row % items for row in rows],
            "position": [row // items + 1 for row in rows],
            "utility": [row % 4 + 1 for row in rows],
            "text": texts,
        }
    )


def texts(count):
    return [f"{WORDS[number % 7 % 3]} {number}" for number in range(count)]


def labels(audit, name="mood"):
    return list(audit.sql(f"SELECT {name} FROM rfair_ranked ORDER BY source_row").df()[name])


def recorder(seen):
    def first_word(values):
        seen.extend(values)
        return [value.split()[0] for value in values]

    return first_word


def test_each_distinct_value_is_labelled_once_and_blanks_never(audit):
    seen = []
    audit.load(reviews(["a 1", "it's 2", "a 1", None, " \n", "ü 3"]))
    audit.infer_group("mood", recorder(seen), column="text")
    assert labels(audit) == ["a", "it's", "a", "unknown", "unknown", "ü"]
    assert sorted(seen) == ["a 1", "it's 2", "ü 3"]


def test_labels_outlive_a_load_and_need_no_python(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_VALUES_IN_MEMORY", 4)
    seen, database = [], tmp_path / "a.duckdb"
    for count in 10, 15:
        with rfair_sql.connect(database) as audit:
            audit.load(reviews(texts(count)))
            audit.infer_group("mood", recorder(seen), column="text", model="it's v1")
            wanted = audit.item_fairness("split_part(text, ' ', 1) AS mood").df()
    assert sorted(seen) == sorted(texts(15))
    assert_same_table(shell("FROM rfair_item_fairness('rfair_ranked', 'mood');", database), wanted)


def test_an_interrupted_function_resumes(audit):
    seen = []

    def interrupted(values):
        if seen:
            raise KeyboardInterrupt
        return recorder(seen)(values)

    audit.load(reviews(texts(600)))
    with pytest.raises(KeyboardInterrupt):
        audit.infer_group("mood", interrupted, column="text", model="v1")
    assert len(seen) == 256
    audit.infer_group("mood", recorder(seen), column="text", model="v1")
    assert sorted(seen) == sorted(texts(600))


@pytest.mark.parametrize("result", [["x"], "xy", None, {"a": 1, "b": 2}, [{"label": "x"}] * 2])
def test_a_function_must_give_one_label_a_value(audit, result):
    audit.load(reviews(["a", "b"]))
    with pytest.raises(RFairError, match="one label for each value"):
        audit.infer_group("mood", lambda _: result, column="text")
    assert audit.sql("FROM _rfair_labels").fetchall() == []


def test_top_k_labels_what_readers_see_and_refuses_the_rest(audit):
    seen = []
    audit.load(reviews(texts(30), items=3))
    audit.infer_group("mood", recorder(seen), column="text", model="v1", top_k=4)
    assert sorted(seen) == sorted(texts(12))
    assert set(labels(audit)[12:]) == {"not labelled"}
    in_part = audit.item_fairness("mood", top_k=4).df()
    for refused in audit.summary, audit.item_fairness, partial(audit.item_fairness, top_k=5):
        with pytest.raises(RFairError, match="first 4 reviews"):
            refused("mood")
    audit.infer_group("mood", recorder(seen), column="text", model="v1")
    assert sorted(seen) == sorted(texts(30))
    assert_same_table(in_part, audit.item_fairness("mood", top_k=4).df())
    assert set(audit.summary("mood").df()["group_name"]) == set(WORDS)


def test_a_name_may_come_from_the_reviewers(audit):
    pytest.importorskip("gender_guesser", reason="needs the gender extra")
    people = pd.DataFrame({"reviewer_id": [1, 2], "user name": ["emily l.", "JOSE"]})
    audit.load(reviews(list("abc")).assign(reviewer_id=[2, 3, 1]), reviewers=people)
    audit.infer_group("gender", "gender", column="user name")
    assert labels(audit, "gender") == ["male", "unknown", "female"]


def test_failures_are_not_labels_and_lose_none(audit, server):
    infer = partial(
        audit.infer_group, "mood", "sentiment", column="text", endpoint=server.url, model="tiny"
    )
    audit.load(reviews(["positive 1", "negative 2", "neutral 3"]))
    server.script = lambda review, *_: "Bananas" if review == "negative 2" else None
    with pytest.raises(RFairError, match=r"1 of.*2 of 3.*--infer-skip-failed"):
        infer()
    with pytest.warns(RFairWarning, match="No label for 1 of"):
        infer(skip_failed=True)
    assert labels(audit) == ["positive", "not labelled", "neutral"]
    server.script = lambda *_: None
    infer()
    assert labels(audit) == ["positive", "negative", "neutral"]
    assert server.attempts == {"positive 1": 1, "negative 2": 7, "neutral 3": 1}


def test_a_model_that_only_talks_nonsense_is_not_sent_everything(audit, server):
    audit.load(reviews(texts(1000)))
    server.script = lambda *_: "Bananas"
    with pytest.raises(RFairError, match="keeps the labels of 0 of 1,000"):
        audit.infer_group("mood", "sentiment", column="text", endpoint=server.url, model="tiny")
    assert len(server.attempts) < 40


def test_a_preset_knows_its_columns_and_gives_up_its_group(audit, server):
    server.script = lambda *_: "neutral"
    audit.load(real("data/amazon2018/Appliances_5.json.gz"), preset="amazon2018")
    audit.infer_group("sentiment", "sentiment", endpoint=server.url, model="tiny")
    assert set(labels(audit, "sentiment")) == {"neutral"}
    written = audit.sql("SELECT reviewText FROM rfair_reviews").df()["reviewText"]
    assert len(server.requests) == written.nunique()


def test_bad_options_are_refused_before_any_work(audit):
    audit.load(reviews(["a"]))
    for kind, options, message in [
        ("sentimnet", {}, "Did you mean 'sentiment'"),
        ("gender", {"column": None}, "Say which column"),
        ("gender", {"column": "txet"}, "Did you mean 'text'"),
        ("gender", {"top_k": 0}, "top_k must be"),
        ("gender", {"model": "m"}, "model does not apply to gender"),
        ("sentiment", {"timeout": 5}, "without an endpoint"),
        ("sentiment", {"endpoint": "", "model": "m"}, "must be a base URL"),
        ("sentiment", {"endpoint": "http://127.0.0.1/v1"}, "needs a model"),
    ]:
        with pytest.raises(RFairError, match=message):
            audit.infer_group("mood", kind, **{"column": "text"} | options)


def test_a_missing_extra_gives_the_install_command(audit, server, monkeypatch):
    for module in "openai", "gender_guesser.detector":
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.setattr(gender, "_dictionaries", gender._dictionaries.__wrapped__)
    audit.load(reviews(["Anna"]))
    with pytest.raises(RFairError, match=r'pip install "\.\[gender\]"'):
        audit.infer_group("gender", "gender", column="text")
    with pytest.raises(RFairError, match=r'pip install "\.\[llm\]"'):
        audit.infer_group("mood", "sentiment", column="text", endpoint=server.url, model="tiny")
