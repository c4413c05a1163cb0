"""The drop-in beside FairRankTune 0.0.7, on input where that is right."""

import inspect
from collections import defaultdict

import FairRankTune as peer
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, ks_2samp

import rfair_sql.fairranktune as frt
from tests.flat_cases import COMBOS, GROUP_METRICS, cases


@pytest.mark.parametrize("module", ["Metrics", "RankTune", "Rankers"])
def test_has_every_function_with_the_same_arguments(module):
    theirs = dict(inspect.getmembers(getattr(peer, module), inspect.isfunction))
    assert sorted(theirs) == sorted(getattr(frt, module).__all__)
    for name, function in theirs.items():
        assert getattr(frt, name) is getattr(getattr(frt, module), name)
        ours = inspect.signature(getattr(frt, name))
        assert list(ours.parameters) == list(inspect.signature(function).parameters)


@pytest.mark.parametrize("combo", COMBOS)
@pytest.mark.parametrize("metric", GROUP_METRICS)
@settings(max_examples=4)
@given(case=cases())
def test_group_metrics(metric, combo, case):
    value, by_group = case.call(frt, metric, combo)
    their_value, their_groups = case.call(peer, metric, combo)
    assert value == pytest.approx(their_value, rel=1e-9, abs=1e-12)
    assert by_group == pytest.approx(their_groups, rel=1e-9, abs=1e-12)
    assert list(by_group) == list(their_groups)
    assert type(value) is np.float64


@given(cases(most_rankings=1))
def test_ndkl_and_iaa(case):
    assert case.call(frt, "NDKL") == pytest.approx(case.call(peer, "NDKL"), abs=1e-5)
    assert case.call(frt, "IAA") == pytest.approx(case.call(peer, "IAA"), rel=1e-9)


def test_rankings_of_unequal_length_are_padded_with_nan():
    rankings = pd.DataFrame({"x": [1, 2, 3, 4], "y": [4, 1, np.nan, np.nan]}, index=[9, 8, 7, 6])
    relevance = pd.DataFrame({"x": [0.9, 0.5, 0.4, 0.1], "y": [0.3, 0.2, np.nan, np.nan]})
    arguments = (rankings, {1: "a", 2: "b", 3: "a", 4: "b", 5: "b"}, relevance, "LTwo")
    assert frt.EXPU(*arguments)[1] == pytest.approx(peer.EXPU(*arguments)[1])


def assert_same_result(ours, theirs):
    pd.testing.assert_frame_equal(ours[0], theirs[0])
    assert list(ours[1].items()) == list(theirs[1].items())
    pd.testing.assert_frame_equal(ours[2], theirs[2])


@given(cases(most_rankings=1), st.floats(0, 1), st.integers(0, 99))
def test_epsilon_greedy_draw_for_draw(case, epsilon, seed):
    arguments = (case.rankings, case.groups, case.relevance, epsilon, seed)
    assert_same_result(frt.EPSILONGREEDY(*arguments), peer.EPSILONGREEDY(*arguments))


@pytest.mark.parametrize("k", [1, 5, 8])
def test_detconstsort_where_no_deadline_binds(k):
    groups = dict(zip("abcdefgh", [0, 1, 1, 0, 0, 1, 1, 0], strict=True))
    arguments = (pd.DataFrame(list(groups)), groups, pd.DataFrame(np.linspace(1, 0, 8)), [0.5] * 2)
    assert_same_result(frt.DETCONSTSORT(*arguments, k), peer.DETCONSTSORT(*arguments, k))


@pytest.mark.parametrize("rankings", [1, 3])
@pytest.mark.parametrize("items", [list("abcde"), [10, 20, 30, 40, 50]])
def test_generators_return_the_same_shapes_and_types(items, rankings):
    groups, shares = dict(zip(items, "xyxyy", strict=True)), np.array([0.25, 0.75])
    for name, arguments in {
        "GenFromGroups": (shares, 8, 0.5, rankings, 1),
        "GenFromItems": (groups, 0.5, rankings, 1),
        "ScoredGenFromGroups": (shares, 8, 0.5, rankings, "normal", 1),
        "ScoredGenFromItems": (groups, 0.5, rankings, "uniform", 1),
    }.items():
        ours, theirs = getattr(frt, name)(*arguments), getattr(peer, name)(*arguments)
        assert ours[1] == theirs[1]
        for our_frame, their_frame in zip(ours[::2], theirs[::2], strict=True):
            assert our_frame.shape == their_frame.shape
            pd.testing.assert_series_equal(our_frame.dtypes, their_frame.dtypes)


@pytest.mark.parametrize("phi", [0, 0.3, 0.7, 1])
def test_generators_agree_in_distribution(phi):
    groups = dict(enumerate("bcabcc"))
    orders = [
        module.GenFromItems(groups, phi, 1500, 0)[0].T.value_counts() for module in (frt, peer)
    ]
    table = pd.concat(orders, axis=1).fillna(0)
    rare = table.sum(axis=1) < 10
    counts = np.vstack([table[~rare], table[rare].sum() + 1])
    assert chi2_contingency(counts).pvalue > 0.001


@pytest.mark.parametrize("distribution", ["uniform", "normal"])
def test_scores_agree_in_distribution(distribution):
    ours, theirs = (
        module.ScoredGenFromGroups([0.5, 0.5], 2000, 1, 1, distribution, 0)[2][0]
        for module in (frt, peer)
    )
    assert ours.is_monotonic_decreasing
    assert ks_2samp(ours, theirs).pvalue > 0.001


RANKING = pd.DataFrame(list("abcd"))
RERANKERS = {"DETCONSTSORT": ({"x": 0.5, "y": 0.5}, 4), "EPSILONGREEDY": (0.5, 3)}


@pytest.mark.parametrize("dtype", ["int64", "int32", "Int64", "float32"])
@pytest.mark.parametrize("name", RERANKERS)
def test_scores_keep_their_type_and_a_defaultdict_supplies_groups(name, dtype):
    scores = pd.DataFrame([9, 7, 4, 2], dtype=dtype)
    ours, theirs = (
        getattr(module, name)(
            RANKING, defaultdict(lambda: "y", a="x", c="x"), scores, *RERANKERS[name]
        )
        for module in (frt, peer)
    )
    assert ours[1] == theirs[1]
    pd.testing.assert_frame_equal(ours[2], theirs[2])


def test_a_defaultdict_in_metrics_and_as_a_distribution():
    groups = {"a": "x", "b": "x", "c": "y", "d": "y"}
    assert frt.NDKL(RANKING, defaultdict(lambda: "y", a="x", b="x")) == pytest.approx(
        peer.NDKL(RANKING, groups), abs=1e-5
    )
    found = frt.EXP(RANKING, defaultdict(lambda: "y", a="x", b="x"), "LTwo")[1]
    assert found == pytest.approx(peer.EXP(RANKING, groups, "LTwo")[1])
    scores, halves = pd.DataFrame([9, 7, 4, 2]), defaultdict(lambda: 0.5)
    assert list(frt.DETCONSTSORT(RANKING, groups, scores, halves, 4)[0][0]) == list("acbd")
