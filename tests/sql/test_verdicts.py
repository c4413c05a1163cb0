"""The test for repeat reviewers, the intervals and the follow-up questions, against brute force."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rfair_sql._base.quoting import call
from tests import verdict_oracle as brute
from tests.oracle import log_attention
from tests.support import assert_same_table

TOP_K = 4


def made_up(seed, *, weeks=1):
    """Few reviewers, so that many repeat, within an item too. In one week, some are unknown."""
    random = np.random.default_rng(seed)
    size = 150
    reviews = pd.DataFrame(
        {
            "item_id": random.integers(0, 12, size),
            "reviewer_id": random.zipf(1.4, size) % 60,
            "stars": random.integers(1, 6, size),
            "since": random.integers(0, weeks, size),
        }
    )
    is_odd = random.random(size) < 0.1
    reviews["side"] = np.where(is_odd, "z", np.where(reviews.reviewer_id % 3, "x", "y"))
    reviews = reviews.merge(pd.DataFrame({"week": range(weeks)}), how="cross")
    reviews = reviews[reviews.week >= reviews.since].reset_index(drop=True)
    score = random.normal(size=len(reviews)) + reviews.reviewer_id % 5
    places = score.groupby([reviews.item_id, reviews.week]).rank(ascending=False).astype(int)
    if weeks == 1:
        reviews["reviewer_id"] = reviews.reviewer_id.astype("Int64").mask(reviews.index % 17 == 0)
    log = [
        (f"q{query}", item, place, query * query + 1)
        for query in range(3)
        for place, item in enumerate(random.permutation(14)[:9], 1)
    ]
    columns = ["query", "item_id", "position", "frequency"]
    return reviews.assign(position=places), pd.DataFrame(log, columns=columns)


def weighed(reviews, log=None):
    """The reviews as the oracle takes them."""
    rows = reviews.assign(
        item=reviews.item_id,
        list=reviews.item_id * 100 + reviews.week,
        reviewer=reviews.reviewer_id.fillna(pd.Series(-1 - reviews.index, reviews.index)).astype(
            int
        ),
        x=reviews.position.map(log_attention) * (reviews.position <= TOP_K),
        w=float(log is None),
        b=float(log is None),
    )
    for _, results in [] if log is None else log.groupby("query"):
        v = rows.item_id.map(results.set_index("item_id").position.map(log_attention))
        runs = results.frequency.iloc[0]
        rows["w"] += runs * v.fillna(0)
        rows["b"] += runs * v.notna() * np.average(v.dropna(), weights=rows.x[v.notna()])
    return rows[rows.b > 0]


def run(db, macro, reviews, *arguments, log=None, **options):
    db.register("r", reviews)
    if log is not None:
        db.register("q", log)
    select = call(macro, "r", *arguments, queries=None if log is None else "q", **options)
    return db.execute(f"FROM {select}").df()


@pytest.mark.parametrize("weeks", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_pooled_log_equals_brute_force(db, seed, weeks):
    reviews, log = made_up(seed, weeks=weeks)
    options = {"pooled": True, "query_weight": "frequency", "with_interval": True, "top_k": TOP_K}
    options["snapshot"] = "week" if weeks > 1 else None
    table = run(db, "rfair_summary", reviews, "side", log=log, **options)
    assert list(table.group_name) == ["x", "y", "z"]
    assert table["query"].isna().all()
    for row in table.itertuples():
        rows = weighed(reviews, log).assign(g=lambda each, row=row: each.side == row.group_name)
        p_value, deviation = brute.cluster_randomisation(rows)
        assert (row.reviews, row.items) == (rows.g.sum(), rows[rows.g].item_id.nunique())
        assert row.exposure_lift == pytest.approx(brute.terms(rows)[0], rel=1e-9)
        assert row.p_value == pytest.approx(p_value, rel=1e-6)
        assert [row.lift_low, row.lift_high] == pytest.approx(brute.interval(rows, deviation))


def test_one_query_has_the_larger_p_value_of_the_two_tests(db):
    reviews, log = made_up(4)
    log = log[log["query"] == "q0"]
    options = {"log": log, "top_k": TOP_K}
    table = run(db, "rfair_summary", reviews, "side", **options)
    tossed = run(db, "rfair_summary", reviews, "side", pooled=True, **options)
    assert list(table.exposure_lift) == pytest.approx(list(tossed.exposure_lift))
    assert list(table.exp_avg) == pytest.approx(list(tossed.exp_avg))
    assert (table.p_value >= tossed.p_value - 1e-12).all()
    assert (table.chance_high >= tossed.chance_high - 1e-12).all()


@pytest.mark.parametrize("macro", ["summary", "query_fairness", "item_fairness", "exposures"])
def test_a_slice_is_measured_as_if_the_source_held_only_its_rows(db, macro):
    reviews, log = made_up(5, weeks=3)
    reviews["part"] = np.where(reviews.item_id < 4, None, reviews.week > 0)
    reviews["source_row"] = reviews.index + 1
    options = {"snapshot": "week", "top_k": TOP_K, "utility": "stars"}
    options |= {"with_interval": True} if macro == "summary" else {}
    options |= {} if macro == "item_fairness" else {"log": log}
    table = run(db, f"rfair_{macro}", reviews, "side", slice_by="part", **options)
    assert table.columns[0] == "slice"
    for name, rows in reviews.groupby(
        reviews.part.map({True: "true", False: "false", None: "unknown"})
    ):
        alone = run(db, f"rfair_{macro}", rows, "side", **options)
        alone = alone.drop(columns=["p_adjusted", "verdict"], errors="ignore")
        sliced = table[table["slice"] == name][list(alone)].reset_index(drop=True)
        pd.testing.assert_frame_equal(sliced, alone, rtol=1e-9)


def test_snapshots_are_lists_of_their_own(db):
    reviews, log = made_up(6, weeks=3)
    apart = reviews.assign(item_id=reviews.item_id * 100 + reviews.week)
    for macro in ("rfair_item_fairness", "rfair_wre_pairs"):
        table = run(db, macro, reviews, "side", snapshot="week", utility="stars")
        table["item_id"] = table.item_id * 100 + table.pop("snapshot")
        pd.testing.assert_frame_equal(table, run(db, macro, apart, "side", utility="stars"))
    once = reviews[reviews.week == 2]
    twice = pd.concat([once, once.assign(week=3)])
    options = {"log": log, "normalize": "exposure", "snapshot": "week"}
    assert_same_table(
        *(run(db, "rfair_query_fairness", each, "side", **options) for each in (once, twice))
    )


def test_contributions_sum_to_the_lift_less_one(db):
    reviews, log = made_up(7)
    lifts = run(db, "rfair_summary", reviews, "side", log=log, top_k=TOP_K)
    rows = run(db, "rfair_exposures", reviews, "side", log=log, top_k=TOP_K)
    sums = rows.groupby(["query", "group_name"]).contribution.sum()
    assert list(sums) == pytest.approx(list(lifts.exposure_lift - 1))
    assert list(reviews.position[rows.source_row - 1]) == list(rows.position)


def test_shared_ties_equal_the_mean_over_every_order_of_the_rows(db):
    reviews = pd.DataFrame({"item_id": 1, "votes": [9, 0, 0, 0, 0], "side": list("xxxyy")})
    options = {"order_by": "votes desc", "top_k": 3}
    turned = [pd.concat([reviews[:1], reviews[1:].iloc[np.roll(range(4), n)]]) for n in range(4)]
    lifts = [
        run(db, "rfair_summary", each, "side", ties="source_row", **options).exposure_lift
        for each in turned
    ]
    shared = run(db, "rfair_summary", reviews, "side", **options)
    assert list(shared.exposure_lift) == pytest.approx(list(np.mean(lifts, axis=0)))
    # By their hashes, the rows 4 and 3 come first in the tie.
    assert list(shared.exp_avg) == pytest.approx([(1 + 0.5) / 2, log_attention(2)])


def test_observed_exposure_needs_no_order_and_counts_the_unseen_as_0(db):
    reviews, _ = made_up(8)
    modelled = run(db, "rfair_summary", reviews, "side", top_k=TOP_K, with_interval=True)
    seen = reviews.assign(views=weighed(reviews).x.replace(0, np.nan)).drop(columns="position")
    observed = run(db, "rfair_summary", seen, "side", exposure="views", keep_repeats=True)
    measures = ["exp_avg", "exp_ratio", "treat_ratio", "wre"]
    assert_same_table(observed, modelled.drop(columns=[*measures, "top_k"]))
    assert observed[measures].isna().all(axis=None)
    assert run(
        db, "rfair_item_fairness", seen, "side", exposure="views", keep_repeats=True
    ).reviews.sum() == len(seen)


def assert_t_test(low, high, p_value, *, effect, variance, df):
    half = brute.student(df) * np.sqrt(variance)
    assert [low, high] == pytest.approx([effect - half, effect + half])
    assert p_value == pytest.approx(2 * stats.t.sf(abs(effect) / np.sqrt(variance), df), abs=0.01)


@pytest.mark.parametrize("is_uneven", [False, True])
def test_compare_equals_brute_force(db, is_uneven):
    reviews, log = made_up(9, weeks=3)
    if is_uneven:  # Each week lacks some items, and a review's group may change between weeks.
        reviews = reviews[reviews.item_id % 4 != reviews.week]
        reviews = reviews.assign(side=reviews.side.mask(reviews.index % 5 == 0, "y"))
    options = {"log": log, "pooled": True, "query_weight": "frequency", "top_k": TOP_K}
    table = run(db, "rfair_compare", reviews, "side", "week", 1.0, snapshot="week", **options)
    assert list(table["slice"]) == ["0"] * 3 + ["2"] * 3
    for row in table.itertuples():
        sides = [weighed(reviews[reviews.week == week], log) for week in (int(row.slice), 1)]
        sides = [side.assign(g=side.side == row.group_name) for side in sides]
        (lift, _, d1, a1, h1, psi1), (baseline, _, d0, a0, h0, psi0) = map(brute.terms, sides)
        joined = np.r_[psi1, -psi0], np.r_[a1 / d1, -a0 / d0], np.r_[h1, h0]
        variance, df = brute.clustered(pd.concat(sides), *joined)
        assert (row.exposure_lift, row.baseline_lift) == pytest.approx((lift, baseline))
        found = row.difference_low, row.difference_high, row.p_value
        assert_t_test(*found, effect=lift - baseline, variance=variance, df=df)


def test_compare_takes_no_rounding_for_a_variance(db):
    reviews, _ = made_up(9, weeks=2)
    week = reviews[reviews.week == 1]
    twice = pd.concat([week.assign(week=n, views=n / week.position) for n in (1, 3)])
    options = {"snapshot": "week", "exposure": "views"}
    table = run(db, "rfair_compare", twice, ["side", "1 AS everyone"], "week", 1, **options)
    assert list(table.p_value.isna()) == [True] * 4
    assert table[["difference_low", "difference_high"]].abs().max(axis=None) < 1e-12


def rows_processed(db, select):
    """By all the operators of the plan."""
    ((_, profile),) = db.execute(f"EXPLAIN (ANALYZE, FORMAT json) {select}").fetchall()
    counts = re.findall(r'"(?:intermediate_rows|operator_cardinality)":\s*(\d+)', profile)
    return sum(map(int, counts))


@pytest.mark.parametrize(("few", "many"), [((30, 2), (300, 2)), ((3, 10), (3, 100))])
def test_the_work_of_compare_does_not_grow_with_the_groups_or_the_slices(db, few, many):
    db.execute("""CREATE TEMP TABLE reviews AS
        SELECT n // 20 AS item_id, n % 20 + 1 AS position, hash(n) % 9000 AS reviewer_id
        FROM range(30000) AS t (n)""")

    def work(groups, slices):
        # Half of the items are the baseline.
        slice_by = f"item_id % 2 * (1 + item_id // 2 % {slices - 1})"
        compare = call("rfair_compare", "reviews", f"reviewer_id % {groups}", slice_by, 0)
        return rows_processed(db, f"FROM {compare}")

    assert work(*many) < 1.3 * work(*few)


def test_a_group_that_one_side_lacks_keeps_its_row(db):
    reviews, _ = made_up(9, weeks=2)
    reviews = reviews[(reviews.side != "z") | (reviews.week == 0)]
    *_, z = run(db, "rfair_compare", reviews, "side", "week", 0, snapshot="week").itertuples()
    assert (z.group_name, z.verdict, np.isnan(z.difference)) == ("z", "too few", True)


def test_perceived_equals_brute_force_and_leaves_out_reviews_with_no_value(db):
    reviews, _ = made_up(10)
    reviews["stars"] = reviews.stars.mask(reviews.index % 7 == 0)
    (row,) = run(db, "rfair_perceived", reviews, "stars", top_k=TOP_K).itertuples()
    rows = weighed(reviews).dropna(subset="stars")
    lists = rows.groupby("list")
    a = (rows.x / lists.x.transform("sum") - 1 / lists.x.transform("size")) / lists.ngroups
    h = rows.stars - lists.stars.transform("mean")
    psi = a * h - a @ h / lists.ngroups / lists.x.transform("size")
    variance, df = brute.clustered(rows, psi, a, h)
    assert (row.items, row.mean) == (lists.ngroups, pytest.approx(lists.stars.mean().mean()))
    assert_t_test(row.gap_low, row.gap_high, row.p_value, effect=a @ h, variance=variance, df=df)
    items = run(db, "rfair_perceived", reviews, "stars", top_k=TOP_K, per_item=True)
    assert (items.perceived.mean(), items.reviews.sum()) == (
        pytest.approx(row.perceived),
        len(rows),
    )


def test_explain_is_near_least_squares_with_an_effect_for_each_list_and_value(db):
    reviews, _ = made_up(11)
    reviews["tone"] = reviews.stars.astype(str).mask(reviews.stars == 5)
    table = run(db, "rfair_explain", reviews, "side", "tone", top_k=TOP_K)
    rows = weighed(reviews)
    effects = pd.get_dummies(rows[["list", "tone"]].astype(str).fillna("none"), dtype=float)
    for row in table.itertuples():
        g = (rows.side == row.group_name) * 1.0
        slope = np.linalg.lstsq(np.c_[g, effects], rows.x, rcond=None)[0][0]
        within = g - g.groupby(rows.list).transform("mean")
        wanted = slope * (within @ within) / (rows.groupby("list").x.transform("mean") @ g)
        assert row.unexplained == pytest.approx(wanted, abs=1e-3)
        assert row.unexplained_low < wanted < row.unexplained_high


@pytest.mark.parametrize("given", ["side", "position::VARCHAR", ["stars", "side = 'x'"]])
def test_nothing_is_said_where_the_covariates_determine_the_group_or_the_order(db, given):
    reviews = pd.DataFrame({"item_id": np.arange(400) // 4, "position": np.arange(400) % 4 + 1})
    reviews["side"] = np.where(reviews.item_id % 4 == reviews.position - 1, "x", "y")
    table = run(db, "rfair_explain", reviews.assign(stars=1), "side", given, complete=True)
    assert table[["unexplained", "unexplained_low", "p_value"]].isna().all(axis=None)
    assert set(table.verdict) == {"no evidence"}


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("summary('r', 'side', 'q', query_weight := '1 - frequency')", "is -.* 0 or more"),
        (
            "summary('r', 'side', 'q', query_weight := 'nullif(frequency, 1)')",
            r"query_weight.*NULL.*q0.*finite",
        ),
        (
            "summary('r', 'side', 'q', query_weight := 'position')",
            "varies within the query q0.*same",
        ),
        ("summary('r', 'side', pooled := true)", r"log.*none.*as queries"),
        ("summary('r', 'side', query_weight := 'frequency')", r"log.*none.*as queries"),
        ("explain('r', 'side', ['stars', 'week', 'since'])", "one or two covariates, not 3"),
        ("explain('r', 'side', NULL)", "one or two covariates, not 0"),
        ("summary('r', 'side', ties := 'mean')", 'ties is "share" or "source_row"'),
        ("summary('r', 'side', slice_by := 'stars')", "varies within a list.*snapshot"),
        ("summary('r', 'side', snapshot := 'week')", "without a reviewer.*Pass reviewer_id"),
        ("summary('r', 'side', snapshot := 'nullif(week, 0)')", "NULL snapshot: row 1 "),
        ("summary('r', 'side', exposure := '-stars')", "Negative or infinite exposure: row 1 "),
        ("summary('r', 'side', exposure := 'stars', top_k := 3)", "Leave top_k out"),
        ("summary('r', 'side', item_id := 'stars')", r"Repeated position.*snapshot"),
        ("compare('r', 'side', 'item_id % 2', 7)", "baseline 7 is not among.*from: 0, 1"),
        ("compare('r', 'side', 'week', 0)", "the only slice"),
        ("perceived('r', 'stars / 0')", "value is inf"),
    ],
)
def test_bad_input_gets_an_error_that_names_the_fix(db, select, message):
    reviews, log = made_up(0)
    db.register("r", reviews)
    db.register("q", log)
    with pytest.raises(duckdb.InvalidInputException, match=message):
        db.execute(f"FROM rfair_{select}").fetchall()


@pytest.mark.parametrize(
    "select",
    [
        "wre_pairs('r', 'side', attention := '1 / (position + utility)')",
        "summary('r', 'side', attention := '1 / (position + utility)')",
        "summary('r', 'side', 'q', item_attention := 'item_id / position')",
    ],
)
def test_attention_reads_only_the_position(db, select):
    reviews, log = made_up(0)
    db.register("r", reviews)
    db.register("q", log)
    with pytest.raises(duckdb.Error, match=r"utility|item_id"):
        db.execute(f"FROM rfair_{select}").fetchall()
