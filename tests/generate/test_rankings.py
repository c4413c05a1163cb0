import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rfair_sql import RFairError, generate_rankings


@given(st.lists(st.integers(0, 9), min_size=1).filter(any), st.integers(1, 200), st.floats(0, 1))
def test_each_ranking_holds_every_candidate_once(weights, count, phi):
    shares = np.array(weights) / sum(weights)
    rows = generate_rankings(count, shares=shares, phi=phi, rankings=2)
    for _, ranking in rows.groupby("ranking_id"):
        assert sorted(ranking.candidate_id) == list(ranking.position) == list(range(1, count + 1))
        sizes = np.bincount(ranking.group_name, minlength=len(shares))
        assert (abs(sizes - shares * count) < 1).all()


@pytest.mark.parametrize(("favoured", "order"), [(None, "aabbbccccc"), ("c", "cccccaabbb")])
def test_zero_puts_the_favoured_first_and_then_the_fewest(favoured, order):
    rows = generate_rankings(10, shares={"c": 0.5, "a": 0.2, "b": 0.3}, phi=0, favoured=favoured)
    assert "".join(rows.group_name) == order


def test_the_top_is_drawn_with_ranktunes_chances():
    rows = generate_rankings(10, shares=[0.2, 0.3, 0.5], phi=0.6, rankings=20_000)
    seen = np.bincount(rows.group_name[rows.position == 1]) / 20_000
    assert seen == pytest.approx([1 - 0.6 * 0.8, 0.6 * 0.3, 0.6 * 0.5], abs=0.01)


def test_given_candidates_keep_their_groups():
    rows = generate_rankings({"ann": "x", "bo": None, "cy": "x"}, phi=1, scores="uniform")
    groups = dict(zip(rows.candidate_id, rows.group_name, strict=True))
    assert groups == {"ann": "x", "bo": "unknown", "cy": "x"}
    assert rows.utility.is_monotonic_decreasing


def test_the_seed_fixes_the_rows():
    first, again, other = (
        generate_rankings(50, shares=[0.5, 0.5], phi=0.5, scores="normal", seed=seed)
        for seed in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"phi": 2}, "phi must be"),
        ({"shares": [0.5, 0.6]}, "sum to 1"),
        ({"shares": None}, "needs shares"),
        ({"candidates": 0}, "1 or more"),
        ({"candidates": {"a": "x"}}, "Leave shares out"),
        ({"candidates": {}, "shares": None}, "empty"),
        ({"favoured": "z"}, "names no group"),
        ({"shares": [0, 1], "favoured": 0}, "no members"),
        ({"scores": "norm"}, "Did you mean 'normal'"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(RFairError, match=message):
        generate_rankings(**{"candidates": 10, "shares": [0.5, 0.5], "phi": 1, **options})
