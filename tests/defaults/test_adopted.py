"""Columns that have a usual name are used, and ids that stand for nobody are not."""

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from tests.defaults.interfaces import REFUSAL, in_macro, in_turn, lift, summaries
from tests.defaults.test_ties import attention

TESTED = ["exposure_lift", "p_value", "lift_low", "lift_high"]


def same_tests(one, other):
    return np.allclose(one[TESTED], other[TESTED], rtol=1e-6, atol=0)


@pytest.fixture
def regulars():
    """Twelve people review each of 40 items, and each has a usual place."""
    random = np.random.default_rng(0)
    rows = [
        (item, f"u{who}", "AB"[who % 2], who + random.normal())
        for item in range(40)
        for who in range(12)
    ]
    return pd.DataFrame(rows, columns=["item_id", "who", "side", "delay"])


@in_turn("name", ["user_id", "author_id", "customer_id", "Author"])
def test_the_reviewer_is_found_under_a_usual_name(summary, regulars, name):
    named = summary(regulars, "side", order_by="delay", reviewer_id="who")
    assert same_tests(
        summary(regulars.rename(columns={"who": name}), "side", order_by="delay"), named
    )
    assert not same_tests(summary(regulars, "side", order_by="delay"), named)


def test_the_first_usual_name_wins_and_keys_the_reviewers(summary, regulars):
    people = regulars[["who", "side"]].drop_duplicates().rename(columns={"who": "user_id"})
    reviews = regulars.rename(columns={"who": "user_id"}).drop(columns="side").assign(author="x")
    assert same_tests(
        summary(reviews, "side", order_by="delay", reviewers=people),
        summary(regulars, "side", order_by="delay", reviewer_id="who"),
    )


def test_the_column_that_names_the_list_is_no_reviewer(summary, regulars):
    short = regulars[regulars.who.isin(["u0", "u1", "u2", "u5"])]
    assert same_tests(
        summary(
            short.rename(columns={"item_id": "user_id"}),
            "side",
            order_by="delay",
            item_id="user_id",
        ),
        summary(short, "side", order_by="delay"),
    )


def test_the_findings_name_the_column(regulars):
    with rfair_sql.connect() as audit:
        audit.load(regulars.rename(columns={"who": "author"}), order_by="delay", complete=True)
        assert any("column author is taken" in note for note in audit.findings("side").notes)


def buried(signature, count):
    """Each of 30 items shows 15 reviews by different people, and then those of one signature."""
    rows = [
        (item, p, f"u{item}.{p}" if p <= 15 else signature, "named" if p <= 15 else "unsigned")
        for item in range(30)
        for p in range(1, 16 + count)
    ]
    return pd.DataFrame(rows, columns=["item_id", "position", "who", "side"])


@in_turn(
    "column,signature,count",
    [
        *(("reviewer_id", name, 2) for name in ["Anonymous", "Guest", "Amazon Customer"]),
        *(("author", name, 2) for name in ["A Google user", "[deleted]", "#NAME?"]),
        *[("user_id", "Un client", 6)] * 3,
    ],
)
def test_a_placeholder_is_a_missing_id(summary, column, signature, count):
    table = summary(buried(signature, count).rename(columns={"who": column}), "side", top_k=15)
    missing = summary(buried(None, count), "side", reviewer_id="who", top_k=15)
    assert same_tests(table, missing)
    assert (lift(table, "unsigned"), table.verdict.iloc[1]) == (0, "under-exposed")


@pytest.mark.parametrize(("column", "count"), [("user_id", 5), ("reviewer_id", 6)])
@in_macro
def test_a_busy_reviewer_stays_one_person(summary, column, count):
    table = summary(buried("Pat", count).rename(columns={"who": column}), "side", top_k=15)
    assert table.verdict.iloc[1] != "under-exposed"


@in_macro
def test_six_copies_of_a_review_are_no_crowd(summary):
    reviews = pd.DataFrame({"item_id": 1, "user_id": ["ann"] * 6 + ["bo"], "side": list("AAAAAAB")})
    assert list(summary(reviews, "side", order_by="source_row").reviews) == [1, 1]


def test_the_saved_view_knows_the_same_reviewers(tmp_path):
    buried("Un client", 6).rename(columns={"who": "author"}).to_parquet(
        path := tmp_path / "r.parquet"
    )
    first, *others = summaries(path, "side")
    assert all(same_tests(first, other) for other in others)


@in_macro
def test_snapshots_tie_an_unsigned_review_together(summary):
    reviews = buried("Anonymous", 1).rename(columns={"who": "reviewer_id"})
    weeks = pd.concat([reviews.assign(week=week) for week in (1, 2)])
    signed = weeks.assign(reviewer_id=weeks.reviewer_id + weeks.item_id.astype(str) + "!")
    assert same_tests(*(summary(each, "side", snapshot="week") for each in (weeks, signed)))


@pytest.fixture
def log():
    rows = [("often", 0, 1, 9), ("often", 1, 2, 9), ("seldom", 1, 1, 1), ("seldom", 0, 2, 1)]
    return pd.DataFrame(rows, columns=["query", "item_id", "position", "frequency"])


ONE_EACH = pd.DataFrame({"item_id": [0, 1], "position": 1, "side": ["A", "B"]})


def test_a_log_is_weighed_by_its_frequency(summary, log):
    table = summary(ONE_EACH, "side", queries=log, pooled=True)
    assert lift(table, "A") == pytest.approx((9 + attention(2)) / (5 + 5 * attention(2)))
    unweighted = summary(ONE_EACH, "side", queries=log, pooled=True, query_weight="1")
    assert lift(unweighted, "A") == pytest.approx(1)


@in_macro
def test_a_frequency_that_is_not_the_querys_is_refused(summary, log):
    with pytest.raises(REFUSAL, match="frequency, the query_weight, varies"):
        summary(ONE_EACH, "side", queries=log.assign(frequency=[1, 2, 3, 4]), pooled=True)
