import duckdb
import pandas as pd
import pytest

from rfair_sql._base.quoting import call
from tests.defaults.interfaces import REFUSAL
from tests.support import with_macros

REVIEWS = pd.DataFrame({"item_id": "a", "reviewer_id": ["u1", "u2"], "position": [1, 2]})
OTHERS = {
    "reviewers": (pd.DataFrame({"reviewer_id": ["U-1"], "tier": "gold"}), "u1", "U-1"),
    "items": (pd.DataFrame({"item_id": ["A-1"], "tier": "gold"}), "a", "A-1"),
    "queries": (pd.DataFrame({"query": "q", "item_id": ["A-1"], "position": 1}), "a", "A-1"),
}


@pytest.mark.parametrize("role", OTHERS)
def test_a_table_that_matches_no_review_is_refused_with_a_key_of_each(summary, role):
    table, own, other = OTHERS[role]
    with pytest.raises(REFUSAL, match=f'row in the {role}.*"{own}".*"{other}"'):
        summary(REVIEWS, "reviewer_id" if role == "queries" else "tier", **{role: table})


def test_one_match_is_enough_however_late_it_comes(summary):
    reviews = pd.DataFrame({"item_id": 1, "reviewer_id": range(5000), "position": range(1, 5001)})
    table = summary(
        reviews, "tier", reviewers=pd.DataFrame({"reviewer_id": [4999], "tier": "gold"})
    )
    assert table.set_index("group_name").reviews.to_dict() == {"gold": 1, "unknown": 4999}


def test_a_query_may_return_only_items_whose_reviews_match_nothing(summary):
    reviews = pd.concat([REVIEWS, REVIEWS.assign(item_id="b", reviewer_id=["u3", "u4"])])
    table = summary(
        reviews,
        "tier",
        reviewers=pd.DataFrame({"reviewer_id": ["u3"], "tier": "gold"}),
        items=pd.DataFrame({"item_id": ["b"]}),
        queries=pd.DataFrame({"query": "q", "item_id": ["a"], "position": 1}),
    )
    assert table.set_index("group_name").reviews.to_dict() == {"unknown": 2}


@pytest.fixture
def macro():
    with with_macros() as connection:
        connection.register("reviews", REVIEWS.assign(stars=[1, 5]))
        for role, (table, *_) in OTHERS.items():
            connection.register(role, table)
        yield lambda name, *arguments, **options: connection.sql(
            f"FROM {call(name, 'reviews', *arguments, **options)}"
        ).df()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("rfair_item_fairness", ["tier"]),
        ("rfair_explain", ["tier", "stars"]),
        ("rfair_perceived", ["stars"]),
    ],
)
def test_other_macros_refuse_too(macro, name, arguments):
    with pytest.raises(duckdb.Error, match="no review has a row in the reviewers"):
        macro(name, *arguments, reviewers="reviewers")


def test_check_lists_a_table_that_matches_no_review(macro):
    (found,) = macro("rfair_check", items="items").itertuples()
    assert (found.problem, found.severity) == ("no match", "error")
    assert '"A-1"' in found.example
