"""`Audit.rerank` with the balanced method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import rfair_sql
from rfair_sql import RFairWarning
from rfair_sql._rerank.methods.balanced import bonuses, search
from tests.rerank.cases import (
    biased_lists,
    biased_reviews,
    exact_optimum,
    lifts_of,
    query_of,
    reviews_of,
)
from tests.support import real, shell


@pytest.fixture(scope="module")
def audit():
    with rfair_sql.connect() as opened:
        yield opened


@pytest.fixture(autouse=True)
def give_up_sooner(monkeypatch):
    monkeypatch.setattr(search, "EFFORT_TO_REACH", 1_000_000)
    monkeypatch.setattr(bonuses, "_EFFORT_TO_IMPROVE", 500_000)


def column(result, name):
    return result.lifts.df().set_index("group_name")[name].to_dict()


def test_fixes_a_group_that_is_fair_in_each_item_and_unseen_in_the_query(audit):
    # Each list also appears in every rotation, so no group gains from the order of reviews.
    def rotations(members):
        return [members[turn:] + members[:turn] for turn in range(len(members))]

    lists = rotations("aaaaabaaaaab") + rotations("aabaabaabaab") + rotations("abababababab")
    reviews, query = reviews_of(lists), query_of(len(lists))
    audit.load(reviews)
    assert lifts_of(reviews) == pytest.approx({"a": 1, "b": 1})
    before = audit.summary("side", query).df().set_index("group_name").loc["b"]
    assert before.review_lift == pytest.approx(1, abs=0.02)
    assert before.exposure_lift < 0.88

    result = audit.rerank("side", query)
    after = lifts_of(result.rows.df(), query)
    assert result.reached
    assert after == pytest.approx({"a": 1, "b": 1}, abs=0.01)
    assert column(result, "lift_after") == pytest.approx(after)
    assert column(result, "lift_before") == pytest.approx(lifts_of(reviews, query))


@pytest.mark.parametrize("items", [50, 100])
def test_keeps_99_percent_of_the_optimum_with_the_hashed_offsets(audit, items):
    audit.load(biased_reviews(items, items))
    result = audit.rerank("side", query_of(items), keep="utility", top_k=8)
    rows = result.rows.df()
    lists = biased_lists(items, items=items, top_k=8)
    worth, optimum = lists.slot_shares @ rows.utility, exact_optimum(lists, 0.01)
    assert lifts_of(rows, query_of(items), top_k=8) == pytest.approx(
        dict.fromkeys("abc", 1), abs=0.01
    )
    assert worth >= 0.99 * optimum
    assert 1 - worth / optimum - 1e-7 <= result.optimality_gap < 0.01
    assert result.utility_kept == pytest.approx(worth / (lists.slot_shares @ lists.base))
    shifts = (rows.position - rows.previous_position).abs()
    assert (result.moved, result.max_shift) == ((shifts > 0).sum(), shifts.max())
    assert result.mean_shift == pytest.approx(shifts.mean())


def test_honours_both_cuts_and_both_models_of_attention(audit):
    options = {
        "top_k": 6,
        "top_items": 20,
        "attention": "1 / position",
        "item_attention": "0.9 ** position",
    }
    audit.load(biased_reviews(1))
    result = audit.rerank("side", query_of(30), tolerance=0.02, **options)
    audit.load(result.rows.df())
    fresh = audit.summary("side", query_of(30), **options).df().exposure_lift
    assert result.moved
    assert fresh.tolist() == pytest.approx([1, 1, 1], abs=0.02)


def test_an_order_that_meets_the_target_is_unchanged(audit):
    audit.load(reviews_of(["ab", "ba"] * 5))
    result = audit.rerank("side")
    assert result.reached
    assert result.rows.df().review_id.tolist() == list(range(20))
    assert "No review moved" in str(result)


_REVIEW = st.tuples(
    st.sampled_from(["a", "it's", "x\ny\x1b", None]),
    st.sampled_from([None, -2.5, 0, 1, 1, 3, 1e6]),
    st.integers(1, 3),
)


@settings(max_examples=5, phases=[Phase.generate])
@given(
    st.lists(st.lists(_REVIEW, min_size=2, max_size=9), min_size=2, max_size=8),
    st.sampled_from(["order", "utility"]),
    st.integers(0, 99),
)
def test_properties_of_any_balanced_order(audit, tmp_path_factory, lists, keep, seed):
    reviews = pd.DataFrame(
        [(item, *review) for item, members in enumerate(lists) for review in members],
        columns=["item_id", "side", "utility", "gap"],
    ).astype({"side": "string", "utility": "Float64"})
    reviews.loc[0, "utility"] = 2
    reviews["position"] = reviews.groupby("item_id").gap.cumsum()
    reviews["review_id"] = range(len(reviews))
    audit.load(reviews)
    result = audit.rerank("side", keep=keep, seed=seed, tolerance=0.03, force=True)
    rows = result.rows.df()

    for place in ("position", "previous_position"):
        assert sorted(zip(rows.item_id, rows[place], strict=True)) == list(
            zip(reviews.item_id, reviews.position, strict=True)
        )
    assert rows.previous_position.tolist() == reviews.position[rows.review_id].tolist()

    base = -rows.utility.fillna(rows.utility.min()) if keep == "utility" else 0
    for _, own in rows.assign(base=base).groupby(["item_id", "side"], dropna=False):
        assert own.sort_values(["base", "previous_position"]).position.is_monotonic_increasing

    again = audit.rerank("side", keep=keep, seed=seed, tolerance=0.03, force=True)
    assert again.rows.df().review_id.tolist() == rows.review_id.tolist()

    path = tmp_path_factory.mktemp("policy") / "reviews.parquet"
    reviews.to_parquet(path)
    in_shell = shell(f"SELECT review_id FROM '{path}' ORDER BY item_id, {result.order_by};")
    assert in_shell.review_id.tolist() == rows.review_id.tolist()
    assert "\x1b" not in str(result) + result.order_by


def test_the_policy_holds_for_reviews_that_arrive_later(audit):
    audit.load(biased_reviews(0, items=1500))
    policy = audit.rerank("side", top_k="all").order_by
    later = biased_reviews(1, items=1500)
    audit.load(later)
    ranked = audit.sql(
        f"SELECT item_id, side, row_number() OVER (PARTITION BY item_id ORDER BY {policy}) "
        "AS position FROM rfair_ranked"
    ).df()
    assert lifts_of(later)["a"] > 1.08
    assert lifts_of(ranked) == pytest.approx(dict.fromkeys("abc", 1), abs=0.02)


SEGREGATED = ["bbabbb" if item % 3 == 2 else "aaaaaa" for item in range(12)]


def test_a_target_out_of_reach_gives_the_nearest_order_and_the_reason(audit):
    audit.load(reviews_of(SEGREGATED))
    with pytest.warns(RFairWarning, match="did not reach"):
        result = audit.rerank("side", query_of(12), force=True)
    best = lifts_of(reviews_of([sorted(each, reverse=True) for each in SEGREGATED]), query_of(12))
    assert not result.reached
    assert result.optimality_gap is None
    assert column(result, "lift_after") == pytest.approx(best)
    assert f"“b” cannot get above a lift of {best['b']:.3f}" in result.reasons[0]
    assert "Target NOT reached" in str(result)


def test_steps_that_are_too_coarse_are_told_from_a_limit(audit):
    audit.load(reviews_of(["ab"]))
    (reason,) = audit.rerank("side", force=True).reasons
    assert "steps too wide" in reason
    assert "“a” at 1.2263" in reason


def test_moved_items_come_back_as_a_query(audit):
    audit.load(reviews_of(SEGREGATED))
    result = audit.rerank("side", query_of(13), max_item_shift=3, tolerance=0.02, force=True)
    items = result.items.df()
    assert result.reached
    assert sorted(items.item_id) == sorted(query_of(13).item_id)
    assert items.position.tolist() == list(range(1, 14))
    assert 0 < (items.position - items.previous_position).abs().max() <= 3
    assert lifts_of(result.rows.df(), items) == pytest.approx(column(result, "lift_after"))
    assert "items moved" in str(result)


def test_a_wider_tolerance_costs_less(audit):
    audit.load(biased_reviews(2, items=60))
    result = audit.rerank("side", keep="utility")
    price = result.price().df()
    assert price.reached.all()
    assert price.tolerance[0] == 0.01
    assert price.utility_kept[0] == pytest.approx(result.utility_kept)
    assert price.utility_kept.is_monotonic_increasing
    assert price.utility_kept[0] < 0.99 * price.utility_kept.max()
    assert result.price([0.3, 0.2]).df().tolerance.tolist() == [0.2, 0.3]


@pytest.mark.parametrize("query", ["price asc", "distance asc"])
def test_philadelphia(yelp, query):
    yelp.add_query(query, filter_by="city = 'Philadelphia'", near=(39.9526, -75.1652))
    for keep in ("order", "utility"):
        result = yelp.rerank(
            "attitude", query, tolerance=0.02, keep=keep, ties="source_row", force=True
        )
        rows = result.rows.df().rename(columns={"attitude": "side"})
        lifts = lifts_of(rows, result.items.df(), top_k=15)
        assert list(lifts.values()) == pytest.approx([1, 1, 1], abs=0.02)


@pytest.fixture(scope="module")
def yelp():
    with rfair_sql.connect() as opened:
        opened.load(real("data/yelp"), preset="yelp")
        yield opened


@pytest.mark.parametrize("method", ["balanced", "fa-ir", "detconstsort", "epsilon-greedy"])
def test_groups_of_a_double_column_get_their_lifts(audit, method):
    reviews = pd.read_csv(real("data/small/favoured.csv"))
    audit.load(reviews.assign(stars=np.where(reviews.tier == "elite", 5.0, 1.0)))
    lifts = audit.rerank("stars", method=method, top_k=10).lifts.df().set_index("group_name")
    assert list(lifts.index) == ["1", "5"]
    assert lifts.lift_before["5"] == pytest.approx(3.98, abs=0.005)
    assert lifts.lift_after.notna().all()


@pytest.fixture
def by_stars(audit):
    rows = [(item, at, 5.0 if at <= 3 else 1.0) for item in range(60) for at in range(1, 11)]
    reviews = pd.DataFrame(rows, columns=["item_id", "position", "stars"])
    audit.load(reviews.assign(utility=[None if at % 4 == 1 else at % 7 for at in reviews.index]))
    return audit


def test_a_double_is_one_label_in_order_by_and_in_options(by_stars):
    result = by_stars.rerank("stars", tolerance=0.05)
    served = by_stars.sql(
        f"SELECT source_row FROM rfair_ranked ORDER BY item_id, {result.order_by}"
    )
    assert result.moved
    assert served.fetchall() == result.rows.select("source_row").fetchall()
    assert by_stars.rerank("stars", method="fa-ir", protected=1.0).moved
    assert by_stars.rerank("stars", method="detconstsort", target={5.0: 0.3, 1.0: 0.7}).moved
    assert by_stars.metrics("stars", metric="NDKL", target={5.0: 0.3, 1.0: 0.7}).df().value[0] > 0


def test_utility_kept_counts_a_null_as_0_as_utility_seen_does(by_stars):
    result = by_stars.rerank("stars", tolerance=0.05)
    by_stars.load(result.rows.df())
    seen = by_stars.compare_orders("stars", ["previous_position", "position"]).df().utility_seen
    assert result.utility_kept == pytest.approx(seen.iloc[-1] / seen.iloc[0])
    assert result.utility_kept != pytest.approx(1)
