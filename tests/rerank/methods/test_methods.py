"""What all four methods of `Audit.rerank` share, and the three that work list by list."""

import re

import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.rerank.cases import biased_reviews, lifts_of, query_of, reviews_of

METHODS = ["balanced", "fa-ir", "detconstsort", "epsilon-greedy"]


@pytest.fixture(scope="module")
def audit():
    with rfair_sql.connect() as opened:
        yield opened


@pytest.fixture(scope="module")
def one_list():
    with rfair_sql.connect() as opened:
        opened.load(reviews_of(["aab"]))
        yield opened


def sides(result):
    return "".join(result.rows.df().side.fillna("?"))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_same_shape(audit, method):
    reviews = biased_reviews(0)
    audit.load(reviews)
    result = audit.rerank("side", method=method, top_k=10)
    rows = result.rows.df()
    assert isinstance(result, rfair_sql.Reranking)
    assert list(rows)[:5] == ["item_id", "position", "previous_position", "utility", "side"]
    restored = rows.assign(position=rows.previous_position).sort_values("review_id")
    assert restored[list(reviews)].values.tolist() == reviews.values.tolist()
    lifts = result.lifts.df().set_index("group_name").lift_after.to_dict()
    assert lifts == pytest.approx(lifts_of(rows, top_k=10))
    assert result.items.fetchall() == []
    assert (result.order_by is not None) == (result.policy is not None) == (method == "balanced")
    assert method in str(result)


def test_no_column_of_the_input_is_lost(audit):
    flat = pd.DataFrame(
        {"search": 1, "item_id": list("wxyz"), "position": [9, 8, 7, 6], "n": range(4)}
    )
    audit.load(flat, item_id="search", order_by="n")
    rows = audit.rerank("n > 1 AS n", method="detconstsort").rows.df()
    assert rows.source_item_id.tolist() == list("wyxz")
    assert rows.source_position.tolist() == [9, 7, 8, 6]
    assert rows.source_n.tolist() == [0, 2, 1, 3]
    assert rows.n.tolist() == ["false", "true", "false", "true"]


def test_the_rows_of_a_query_are_those_of_its_items(audit):
    audit.load(reviews_of(["ab", "ba", "ab"]))
    result = audit.rerank("side", query_of(2), method="detconstsort")
    assert result.rows.df().item_id.tolist() == ["i0", "i0", "i1", "i1"]


def test_detconstsort_takes_a_target_and_reports_a_shortage(audit):
    audit.load(reviews_of(["aaaabbbb"]).assign(utility=range(8)))
    assert sides(audit.rerank("side", method="detconstsort")) == "abababab"
    assert sides(audit.rerank("side", method="detconstsort", keep="utility")) == "babababa"
    result = audit.rerank("side", method="detconstsort", target={"a": 0.25, "b": 0.75})
    assert not result.reached
    assert re.search("“b”.*too few.* 1 list.*i0.*needs 6.*has 4", result.reasons[0])


def test_epsilon_greedy_is_seeded_and_needs_no_grouping(audit):
    audit.load(biased_reviews(0))
    orders = [
        audit.rerank(method="epsilon-greedy", epsilon=0.5, seed=seed).rows.df().review_id.tolist()
        for seed in (1, 1, 2)
    ]
    assert orders[0] == orders[1] != orders[2]


def test_fa_ir_never_takes_unknown_for_the_protected_group(audit):
    audit.load(reviews_of([[*"a" * 12, None, *"b" * 8]]))
    result = audit.rerank("side", method="fa-ir")
    assert "“b”" in str(result)
    assert sides(result).index("b") < 12
    assert sides(result).replace("b", "") == "a" * 12 + "?"
    with pytest.raises(RFairError, match="protected cannot be 'unknown'"):
        audit.rerank("side", method="fa-ir", protected="unknown")


def test_fa_ir_reports_a_list_that_cannot_pass(audit):
    audit.load(reviews_of(["a" * 19 + "b"]))
    result = audit.rerank("side", method="fa-ir", protected="b", min_share=0.6, alpha=0.05)
    assert re.search("“b”.*too few.* 1 list", result.reasons[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fair"}, "Did you mean 'fa-ir'"),
        ({"epsilon": 0.1}, r"balanced.*epsilon.*epsilon-greedy.*Leave it out"),
        ({"method": "fa-ir", "tolerance": 0.01}, "does not use tolerance"),
        ({"method": "detconstsort", "seed": 0}, "does not use seed"),
        ({"method": "epsilon-greedy", "keep": "order"}, "does not use keep"),
        ({"tolerance": 0}, r"tolerance.*above 0"),
        ({"tolerance": float("nan")}, "tolerance must be"),
        ({"keep": "utility"}, "needs a utility"),
        ({"max_item_shift": 2}, r"max_item_shift.*query.*Give"),
        ({"attention": "0"}, r"No review.*attention.*top_k"),
        ({"group_by": None}, "Name the grouping .* with group_by"),
        ({"group_by": "position"}, "has its own position"),
        (
            {"queries": pd.concat([query_of(1), query_of(1).assign(query="r")])},
            r"one query.*pooled=True",
        ),
        ({"method": "fa-ir", "protected": "c"}, r"protected.*'c'.*a, b"),
        ({"method": "fa-ir", "min_share": 1}, "min_share must be"),
        ({"method": "detconstsort", "target": {"a": 1}}, "target leaves out “b”"),
        ({"method": "detconstsort", "target": {"a": 50, "b": 50}}, "from 0 to 1"),
    ],
)
def test_bad_options(one_list, options, message):
    with pytest.raises(RFairError, match=message):
        one_list.rerank(**{"group_by": "side"} | options)
