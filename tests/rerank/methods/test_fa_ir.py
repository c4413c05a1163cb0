import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from rfair_sql._rerank.methods.fa_ir import fa_ir, minimum_counts


def failure_rate(table, share):
    chances = np.eye(len(table) + 1)[0]
    for minimum in table:
        chances = chances * (1 - share) + np.roll(chances, 1) * share
        chances[:minimum] = 0
    return 1 - chances.sum()


def strictest_table(depth, share, alpha):
    """Tries the table of every level at which some minimum changes, in turn."""
    cdf = binom.cdf(np.arange(depth + 1), np.arange(1, depth + 1)[:, None], share)
    best = np.zeros(depth, dtype=int)
    for level in np.unique(cdf[(cdf <= alpha) & (cdf > alpha / depth / 100)]):
        table = (cdf <= level * (1 + 1e-11)).sum(axis=1)
        if failure_rate(table, share) > alpha:
            break
        best = table
    return best


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.85])
@pytest.mark.parametrize("alpha", [0.01, 0.1])
def test_minimum_counts_match_a_search_of_all_levels(share, alpha):
    tables = minimum_counts([1, 2, 7, 15, 40, 64], share=share, alpha=alpha)
    assert len(tables) == 6
    for depth, table in tables.items():
        assert table.tolist() == strictest_table(depth, share, alpha).tolist()


@pytest.mark.parametrize(("depth", "share"), [(100, 0.3), (100, 0.5), (1000, 0.2), (1500, 0.7)])
def test_the_failure_rate_is_just_under_alpha(depth, share):
    table = minimum_counts([depth], share=share, alpha=0.1)[depth]
    assert 0.095 < failure_rate(table, share) <= 0.1


def test_a_table_does_not_depend_on_the_other_lists():
    together = minimum_counts([30, 600, 601, 900], share=0.4, alpha=0.1)
    for depth, table in together.items():
        assert table.tolist() == minimum_counts([depth], share=0.4, alpha=0.1)[depth].tolist()


def test_about_alpha_of_fair_random_rankings_fail():
    lists, depth = 20_000, 100
    protected = np.random.default_rng(0).random(lists * depth) < 0.4
    found = fa_ir(np.arange(lists + 1) * depth, protected, share=0.4, alpha=0.1)
    moved = (found.order != np.arange(len(protected))).reshape(lists, depth).any(axis=1)
    assert (moved | (found.available < found.needed)).mean() == pytest.approx(0.098, abs=0.006)


def greedy(protected, table):
    """The paper's algorithm, a position at a time."""
    ours = [row for row, flag in enumerate(protected) if flag]
    others = [row for row, flag in enumerate(protected) if not flag]
    order, placed = [], 0
    for position in range(len(protected)):
        is_due = position < len(table) and placed < table[position]
        takes_ours = bool(ours) and (is_due or not others or ours[0] < others[0])
        order.append((ours if takes_ours else others).pop(0))
        placed += takes_ours
    return order


@given(
    st.lists(st.lists(st.booleans(), max_size=25), min_size=1, max_size=5),
    st.sampled_from([0.3, 0.6, 0.9]),
    st.none() | st.integers(1, 12),
)
def test_matches_the_greedy_algorithm(lists, share, top_k):
    offsets = np.cumsum([0, *map(len, lists)])
    flags = np.array([flag for each in lists for flag in each], dtype=bool)
    order = fa_ir(offsets, flags, share=share, alpha=0.1, top_k=top_k).order
    for start, each in zip(offsets, lists, strict=False):
        table = strictest_table(min(len(each), top_k or 99), share, 0.1) if each else []
        assert (order[start : start + len(each)] - start).tolist() == greedy(each, table)


def test_a_ranking_that_passes_is_unchanged():
    found = fa_ir(np.array([0, 40]), np.arange(40) % 3 == 2, share=0.4, alpha=0.1)
    assert found.needed[0] > 0
    assert found.order.tolist() == list(range(40))
