"""The tests and intervals of the summary and of `perceived`, against brute force."""

from itertools import permutations

import duckdb
import numpy as np
import pandas as pd
import pytest

from tests import verdict_oracle as brute
from tests.oracle import log_attention
from tests.sql.platforms import TOP_K, in_bursts, made_up, run, weighed
from tests.support import assert_same_table


@pytest.mark.parametrize(("seed", "weeks"), [(0, 1), (1, 1), (2, 3)])
def test_a_pooled_log_equals_brute_force(db, seed, weeks):
    reviews, log = made_up(seed, weeks=weeks)
    options = {"pooled": True, "query_weight": "frequency", "with_interval": True, "top_k": TOP_K}
    options["snapshot"] = "week" if weeks > 1 else None
    table = run(db, "rfair_summary", reviews, "side", log=log, **options)
    assert list(table.group_name) == ["x", "y", "z"]
    assert table["query"].isna().all()
    for row in table.itertuples():
        rows = weighed(reviews, log).assign(g=lambda each, row=row: each.side == row.group_name)
        assert (row.reviews, row.items) == (rows.g.sum(), rows[rows.g].item_id.nunique())
        assert row.exposure_lift == pytest.approx(brute.terms(rows)[0], rel=1e-9)
        assert (row.lift_low, row.lift_high, row.p_value) == pytest.approx(brute.summary(rows))


@pytest.mark.parametrize(
    ("change", "options", "is_timed"),
    [
        ({}, {}, True),
        ({"date": "created"}, {"order_by": "created DESC"}, True),
        ({"date": "created"}, {}, False),
    ],
    ids=["a column of dates", "an order by time", "no sign of time"],
)
def test_bursts_widen_the_test_of_lists_in_order_of_time(audit, change, options, is_timed):
    reviews = in_bursts(0, [90, 60, 50, 3])
    log = pd.DataFrame(
        {"query": "q", "item_id": range(4), "position": [2, 1, 3, 4], "frequency": 1}
    )
    audit.load(reviews.rename(columns=change), **options)
    for row in audit.summary("side", log, pooled=True, top_k=TOP_K).df().itertuples():
        rows = weighed(reviews, log).assign(g=lambda each, row=row: each.side == row.group_name)
        assert brute.design_effect(rows, rows.x * rows.w, rows.g) > 2
        wanted = brute.summary(rows, is_timed=is_timed)
        assert (row.lift_low, row.lift_high, row.p_value) == pytest.approx(wanted)


def test_the_lags_of_a_tie_are_the_mean_over_its_orders(db):
    def lags(g, tie_first):
        series = pd.DataFrame({"g": g, "d": np.subtract(g, 2.2), "tie_first": tie_first})
        constants = dict.fromkeys(["estimate", "item_id", "snapshot", "review_time"], 1)
        return series.assign(position=range(1, 6), **constants)

    orders = [lags([1, *tie, 0], range(1, 6)) for tie in permutations([2, 3, 5])]
    numbered = enumerate([lags([1, 2, 3, 5, 0], [1, 2, 2, 2, 5]), *orders])
    series = [rows.assign(estimate=n, review_time=rows.tie_first) for n, rows in numbered]
    db.register("series", pd.concat(series))
    sums = db.execute("FROM _rfair_lagged('series') WHERE lag < 5").df().set_index("lag")
    tied, each = sums[sums.estimate == 0].sort_index(), sums[sums.estimate > 0]
    assert len(tied) == 5
    assert list(tied.gg) == pytest.approx(list(each.groupby("lag").gg.mean()))
    assert list(tied.dd) == pytest.approx(list(each.groupby("lag").dd.mean()))


def test_mirror_groups_are_one_test(db):
    reviews, _ = made_up(3)
    table = run(db, "rfair_summary", reviews, ["side = 'x' AS two", "side"], min_reviews=1)
    tests = table.group_by + table.group_name.where(table.group_by == "side", "")
    worst = table.groupby(tests).p_value.max().sort_values()
    holm = (worst * [4, 3, 2, 1]).cummax().clip(upper=1)
    assert list(table.p_adjusted) == pytest.approx(list(tests.map(holm)))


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


@pytest.mark.parametrize("macro", ["summary", "query_fairness", "exposures"])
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


def test_perceived_equals_brute_force_and_leaves_out_reviews_with_no_value(db):
    reviews, _ = made_up(10)
    reviews["stars"] = reviews.stars.mask(reviews.index % 7 == 0)
    (row,) = run(db, "rfair_perceived", reviews, "stars", top_k=TOP_K).itertuples()
    rows = weighed(reviews).dropna(subset="stars")
    lists = rows.groupby("list")
    a = (rows.x / lists.x.transform("sum") - 1 / lists.x.transform("size")) / lists.ngroups
    h = rows.stars - lists.stars.transform("mean")
    psi = a * h - a @ h / lists.ngroups / lists.x.transform("size")
    variances = brute.clustered(rows, psi, a, h), (brute.shuffled(rows, a, h).sum(), 1e6)
    assert (row.items, row.mean) == (lists.ngroups, pytest.approx(lists.stars.mean().mean()))
    assert (row.gap_low, row.gap_high, row.p_value) == pytest.approx(
        brute.t_test(a @ h, *variances)
    )
    items = run(db, "rfair_perceived", reviews, "stars", top_k=TOP_K, per_item=True)
    assert (items.perceived.mean(), items.reviews.sum()) == (
        pytest.approx(row.perceived),
        len(rows),
    )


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
