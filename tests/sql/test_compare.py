"""`compare`, against brute force."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import traps
from rfair_sql._base.quoting import call
from tests import verdict_oracle as brute
from tests.sql.platforms import TOP_K, in_bursts, made_up, run, weighed
from tests.support import assert_same_table


def assert_brute_force(row, later, earlier, **options):
    sides = [side.assign(g=side.side == row.group_name) for side in (later, earlier)]
    found = row.difference, row.difference_low, row.difference_high, row.p_value
    assert found == pytest.approx(brute.difference(*sides, **options))
    found = row.within_items, row.within_low, row.within_high, row.within_p
    within = brute.difference(*brute.within_items(*sides), **options)
    assert found == pytest.approx(within, nan_ok=True)


def test_slices_that_hold_different_items_and_groups(db):
    reviews, log = made_up(9, weeks=3)
    reviews = reviews[reviews.item_id % 6 != reviews.week]
    reviews = reviews.assign(side=reviews.side.mask(reviews.index % 5 == 0, "y"))
    options = {"log": log, "pooled": True, "query_weight": "frequency", "top_k": TOP_K}
    table = run(db, "rfair_compare", reviews, "side", "week", 1.0, snapshot="week", **options)
    assert list(table["slice"]) == ["0"] * 3 + ["2"] * 3
    for row in table.itertuples():
        sides = [weighed(reviews[reviews.week == week], log) for week in (int(row.slice), 1)]
        assert_brute_force(row, *sides)


def test_a_shock_to_all_items_widens_the_interval(audit):
    reviews, _ = made_up(12, weeks=5)
    score = (reviews.side == "x") * (reviews.week % 2) * 9 - reviews.position
    reviews = traps.ranked_by(reviews, score, "week")
    audit.load(reviews, snapshot="week")
    rows = weighed(reviews)
    for row in audit.compare("side", "week > 1", False, top_k=TOP_K).df()[:2].itertuples():
        assert_brute_force(row, rows[rows.week > 1], rows[rows.week <= 1])


def test_bursts_on_either_side_widen_it(audit):
    reviews = pd.concat([in_bursts(week, [70, 50]).assign(week=week) for week in (0, 1)])
    audit.load(reviews := reviews.reset_index(drop=True), snapshot="week")
    rows = weighed(reviews)
    for row in audit.compare("side", "week", 0, top_k=TOP_K).df().itertuples():
        assert_brute_force(row, rows[rows.week == 1], rows[rows.week == 0], is_timed=True)


def test_heavy_viewers_widen_it_in_python_and_from_the_stored_view(audit):
    reviews, _ = made_up(13, weeks=2)
    random = np.random.default_rng(0)
    seen = reviews.assign(review_id=reviews.index).sample(1500, replace=True, random_state=0)
    is_fan = (seen.side == "x") & (seen.week == 1) & (random.random(len(seen)) < 0.5)
    who = pd.Series(random.integers(0, 12, len(seen)), seen.index).mask(is_fan, 0)
    log = seen[["review_id", "week"]].assign(who="v" + who.astype(str))
    log.iloc[:3, -1] = None
    reviews["review_id"] = reviews.index
    audit.load(reviews, snapshot="week", impressions=log, viewer_id="who")
    table = audit.compare("side", "week", 0).df()
    log.iloc[:3, -1] = ["one", "two", "three"]
    viewers = log.groupby("review_id").who.agg(list)
    rows = weighed(reviews).assign(viewers=viewers, x=viewers.str.len()).fillna({"x": 0})
    assert_brute_force(next(table.itertuples()), rows[rows.week == 1], rows[rows.week == 0])
    stored = audit.sql("FROM rfair_compare('rfair_ranked', 'side', 'week', 0)")
    assert_same_table(stored.df(), table)


@pytest.mark.parametrize(("change", "verdict"), [(0, "mix"), (0.4, "higher")])
def test_moved_traffic_is_told_from_a_change_within_items(change, verdict):
    (row,) = traps.moved(change, 1, np.random.default_rng(0)).itertuples()
    assert (row.verdict, row.within_low > 0) == (verdict, change > 0)


def test_rounding_is_not_taken_for_a_variance(db):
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
def test_the_work_over_other_items_does_not_grow_with_the_groups_or_the_slices(db, few, many):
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
    assert (z.group_name, z.verdict) == ("z", "too few")
    assert np.isnan([z.difference, z.within_items]).all()
