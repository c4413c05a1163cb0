"""The summary raises few false alarms on group-blind orders, and finds biases that were planted."""

import numpy as np
import pandas as pd
import pytest

from tests.support import with_macros

ALPHA = 0.05
MIN_REVIEWS = 20


def lists_of(groups, *, items, length, seed):
    """Reviews of items that differ in length and in their mix of groups, as real ones do."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, groups + 1)
    lengths = random.integers(length // 3, length * 5 // 3, items)
    mixes = random.dirichlet(shares / shares.sum() * 5 * groups, items)
    sides = [random.choice(groups, size, p=mix) for size, mix in zip(lengths, mixes, strict=True)]
    return np.repeat(np.arange(items), lengths), np.concatenate(sides)


def permutations(item, side, *, runs, seed):
    """Many permutations of one design. Each is a query over its own copy of the items."""
    random = np.random.default_rng(seed)
    items = item.max() + 1
    order = np.argsort(item + random.random((runs, len(item))), axis=1)
    reviews = pd.DataFrame(
        {
            "item_id": (np.arange(runs)[:, None] * items + item).ravel(),
            "position": np.tile(np.arange(len(item)) - np.searchsorted(item, item) + 1, runs),
            "side": side[order].ravel(),
        }
    )
    queries = pd.DataFrame(
        {
            "query": np.repeat(np.arange(runs), items),
            "item_id": np.arange(runs * items),
            "position": np.argsort(random.random((runs, items)), axis=1).ravel() + 1,
        }
    )
    return reviews, queries


@pytest.fixture(scope="module")
def summarise():

    from rfair_sql._base.quoting import call

    with with_macros() as connection:

        def summary(reviews, queries=None, **options):
            connection.from_df(reviews).query("frame", "CREATE OR REPLACE TABLE r AS FROM frame")
            if queries is not None:
                connection.from_df(queries).query(
                    "frame", "CREATE OR REPLACE TABLE q AS FROM frame"
                )
                options["queries"] = "q"
            macro = call("rfair_summary", "r", "side", with_wre=False, **options)
            return connection.execute(f"FROM {macro}").df()

        yield summary


def least_adjusted_p(run):
    """Holm's correction of the smallest p-value, had the run been a call of its own."""
    tested = run.p_value[run.reviews >= MIN_REVIEWS]
    return min(1, tested.min() * tested.count())


# Level attention over a query's items is the same as no query, and lets runs share a call.
NO_QUERY = {"item_attention": "1"}


def test_a_batched_run_stands_for_a_call_of_its_own(summarise):
    reviews, queries = permutations(*lists_of(5, items=30, length=20, seed=0), runs=3, seed=0)
    batched = summarise(reviews, queries, **NO_QUERY).query("query == '0'")
    alone = summarise(reviews[reviews.item_id < 30])
    assert list(batched.p_value) == pytest.approx(list(alone.p_value))
    assert least_adjusted_p(batched) == pytest.approx(alone.p_adjusted.min())


@pytest.mark.parametrize("options", [NO_QUERY, {"top_k": 10}], ids=["plain", "query and top_k"])
def test_one_p_value_in_twenty_is_below_five_percent_on_a_large_design(summarise, options):
    design = lists_of(5, items=150, length=20, seed=1)
    summary = summarise(*permutations(*design, runs=300, seed=1), **options)
    assert len(summary) == 1500
    assert 0.03 <= (summary.p_value < ALPHA).mean() <= 0.07


@pytest.mark.parametrize(
    ("groups", "top_k", "query"), [(2, None, {}), (2, 5, NO_QUERY), (20, 5, {})], ids=str
)
def test_about_one_run_in_twenty_at_most_finds_a_significant_group(summarise, groups, top_k, query):
    runs = 300
    design = lists_of(groups, items=20, length={2: 15, 20: 60}[groups], seed=groups)
    summary = summarise(*permutations(*design, runs=runs, seed=2), top_k=top_k, **query)
    alarms = [least_adjusted_p(run) < ALPHA for _, run in summary.groupby("query")]
    assert len(alarms) == runs
    assert (summary.reviews >= MIN_REVIEWS).mean() > 0.5
    assert np.mean(alarms) <= ALPHA + 2 * np.sqrt(ALPHA * (1 - ALPHA) / runs)


def platform(*, review_boost=0.0, item_boost=0.0):
    """Reviews and a query, each ordered by noise plus a boost for the group `x`."""
    random = np.random.default_rng(3)
    items, length = 400, 25
    mix = random.beta(1.5, 4, items)
    is_x = random.random((items, length)) < mix[:, None]
    score = random.normal(size=is_x.shape) + review_boost * is_x
    reviews = pd.DataFrame(
        {
            "item_id": np.repeat(np.arange(items), length),
            "position": (-score).argsort(axis=1).argsort(axis=1).ravel() + 1,
            "side": np.where(is_x, "x", "y").ravel(),
        }
    )
    item_score = random.normal(size=items) + item_boost * is_x.mean(axis=1)
    position = (-item_score).argsort().argsort() + 1
    return reviews, pd.DataFrame({"query": "q", "item_id": np.arange(items), "position": position})


def test_a_bias_in_the_order_of_reviews_shows_in_the_review_part(summarise):
    x, y = summarise(*platform(review_boost=1.5), top_items="all").itertuples()
    assert (x.verdict, y.verdict) == ("over-exposed", "under-exposed")
    assert x.review_lift > 1.15
    assert x.item_lift == pytest.approx(1, abs=0.03)


def test_a_bias_in_the_order_of_items_shows_in_the_item_part(summarise):
    x, y = summarise(*platform(item_boost=20)).itertuples()
    assert (x.verdict, y.verdict) == ("over-exposed", "under-exposed")
    assert x.item_lift > 1.15
    assert x.review_lift == pytest.approx(1, abs=0.03)


def test_no_bias_gives_no_evidence(summarise):
    assert set(summarise(*platform(), complete=True).verdict) == {"no evidence"}


def test_a_group_that_writes_only_about_items_past_top_items_is_under_exposed(summarise):
    reviews, queries = platform()
    shown = queries.item_id[queries.position <= 100]
    reviews.loc[reviews.item_id.isin(shown), "side"] = "y"
    x, _ = summarise(reviews, queries, top_items=100).itertuples()
    assert (x.verdict, x.exposure_lift, x.item_lift) == ("under-exposed", 0, 0)
