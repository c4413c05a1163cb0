"""Where FairRankTune 0.0.7 is wrong, and other bad input. Capitals are groups."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import rfair_sql.fairranktune as frt
from rfair_sql import RFairError, RFairWarning
from tests.flat_cases import COMBOS

HALVES = {"A": 0.5, "B": 0.5}
W2 = 1 / np.log2(3)


def ranked(*texts):
    """Rankings, groups and falling scores, from text such as `A1 A2 B1`."""
    rankings = pd.DataFrame({i: pd.Series(text.split()) for i, text in enumerate(texts)})
    scores = pd.DataFrame(dict.fromkeys(rankings, np.linspace(1, 0.1, len(rankings))))
    return rankings, {item: item[0] for text in texts for item in text.split()}, scores


def texts(result):
    return [" ".join(column.dropna()) for _, column in result[0].items()]


def test_detconstsort_keeps_deadlines():
    assert texts(frt.DETCONSTSORT(*ranked("A1 A2 B1 B2"), HALVES, 2)) == ["A1 B1"]
    assert texts(frt.DETCONSTSORT(*ranked("A1 A2 A3 A4 B1 B2 B3 B4"), HALVES, 4)) == ["A1 B1 A2 B2"]


def test_detconstsort_ends_with_a_zero_share():
    assert texts(frt.DETCONSTSORT(*ranked("B1 A1"), {"A": 1, "B": 0}, 1)) == ["A1"]
    assert texts(frt.DETCONSTSORT(*ranked("B1 A1"), {"A": 1, "B": 0}, 5)) == ["A1 B1"]


def test_detconstsort_refuses_percentages():
    with pytest.raises(RFairError, match="from 0 to 1"):
        frt.DETCONSTSORT(*ranked("A1 B1"), {"A": 50, "B": 50}, 2)


def test_detconstsort_floors_exactly():
    text = " ".join(f"{group}{n}" for group in "AB" for n in range(100))
    _, groups, _ = frt.DETCONSTSORT(*ranked(text), {"A": 0.71, "B": 0.29}, 100)
    assert list(groups.values()).count("B") == 29


def test_detconstsort_sorts_by_score_first():
    rankings, groups, _ = ranked("A2 B2 A1 B1")
    result = frt.DETCONSTSORT(rankings, groups, pd.DataFrame([2, 1, 4, 3]), HALVES, 4)
    assert texts(result) == ["A1 B1 A2 B2"]
    assert result[2][0].tolist() == [4, 3, 2, 1]


def test_detconstsort_warns_of_a_target_out_of_reach():
    with pytest.warns(RFairWarning, match=r"distribution.*needs 2.*'B'.*has 1"):
        frt.DETCONSTSORT(*ranked("A1 A2 A3 B1"), HALVES, 4)


def test_rerankers_rerank_every_ranking():
    both = ranked("A1 A2 B1 B2", "B2 A2")
    assert texts(frt.DETCONSTSORT(*both, HALVES, 4)) == ["A1 B1 A2 B2", "B2 A2"]
    assert texts(frt.EPSILONGREEDY(*ranked("A1 B1", "B1 A1"), 1, 0)) == ["B1 A1", "A1 B1"]


def test_iaa_reads_every_ranking():
    relevance = pd.DataFrame(np.full((2, 2), (1 + W2) / 2))
    assert frt.IAA(ranked("a b", "b a")[0], relevance) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("combo", COMBOS)
def test_a_group_that_is_never_shown_is_not_fair(combo):
    rankings, groups, relevance = ranked("A1 A2")
    groups["B1"] = "B"
    assert np.isnan(frt.EXPU(rankings, groups, relevance, combo)[0])
    assert np.isnan(frt.ERBR(rankings, groups, relevance, 0.5, combo)[0])


def test_a_ratio_to_no_exposure_is_infinite_as_in_the_peer():
    arguments = (ranked("A1")[0], {"A1": "A", "B1": "B"})
    assert frt.EXP(*arguments, "MinMaxRatio") == (0, {"A": 1, "B": 0})
    assert frt.EXP(*arguments, "MaxMinRatio")[0] == np.inf


def test_arp_of_part_of_the_pool():
    rankings, groups, _ = ranked("A1 B1 A2 A3")
    value, by_group = frt.ARP(rankings, {**groups, "A4": "A", "B2": "B"}, "MaxMinDiff")
    assert (value, by_group["A"], by_group["B"]) == pytest.approx((1 / 3, 1 / 3, 2 / 3))


def test_arp_of_one_group_is_undefined():
    value, by_group = frt.ARP(*ranked("A1 A2")[:2], "MaxMinDiff")
    assert np.isnan([value, by_group["A"]]).all()


def test_ndkl_of_several_rankings_is_their_mean():
    each = [frt.NDKL(*ranked(text)[:2]) for text in ("A1 A2 B1", "A1 B1 A2")]
    assert frt.NDKL(*ranked("A1 A2 B1", "A1 B1 A2")[:2]) == pytest.approx(np.mean(each))


RANKING, GROUPS, SCORES = ranked("A1 B1")
TWICE = ranked("A1 B1", "B1 B1")


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (frt.EXP, (RANKING, GROUPS, "MinMax"), "Did you mean 'MinMaxRatio'"),
        (frt.EXPU, (RANKING, GROUPS, SCORES * 2, "LTwo"), r"2\.0.*'A1'.*position 1.*Scale"),
        (frt.EXPU, (RANKING, GROUPS, SCORES[:1], "LTwo"), "no value for item 'B1'"),
        (frt.EXPU, (RANKING, GROUPS, RANKING, "LTwo"), "must hold numbers"),
        (frt.EXPU, (RANKING, GROUPS, None, "LTwo"), "must be a pandas DataFrame"),
        (frt.EXPRU, (RANKING, GROUPS, SCORES, -SCORES, "LTwo"), r"ctr_df.*0 to 1.*-1\.0.*Scale"),
        (frt.ERBR, (RANKING, GROUPS, SCORES * 2, 0.5, "LTwo"), "from 0 to 1"),
        (frt.IAA, (RANKING, SCORES * 2), "from 0 to 1"),
        (frt.AWRF, (RANKING, GROUPS, 1.5, "LTwo"), "p must be"),
        (frt.ERBE, (RANKING, GROUPS, -1, "LTwo"), "decay must be"),
        (frt.EXP, (*TWICE[:2], "LTwo"), r"twice.*'B1'.*position 2.*ranking 1.*Keep one"),
        (frt.IAA, TWICE[::2], "twice"),
        (frt.EXP, (RANKING, {"A1": "A"}, "LTwo"), r"'B1'.*no group.*item_group_dict"),
        (frt.EXP, (RANKING, {"A1": "A", "B1": None}, "LTwo"), r"'B1'.*no group.*item_group_dict"),
        (frt.NDKL, (RANKING[:0], GROUPS), "empty"),
        (frt.DETCONSTSORT, (RANKING, GROUPS, SCORES, {"A": 1}, 2), "leaves out group 'B'"),
        (frt.DETCONSTSORT, (RANKING, GROUPS, SCORES, {"A": 0.5, "B": 0.4}, 2), "sum to 1"),
        (frt.EPSILONGREEDY, (RANKING, GROUPS, SCORES, 2, 0), "epsilon must be"),
        (frt.GenFromGroups, ([0.5, 0.5], 10, 1.1, 1, 0), "phi must be"),
        (frt.ScoredGenFromItems, (GROUPS, 1, 1, "poisson", 0), "uniform, normal"),
    ],
)
def test_bad_input_is_an_error(function, arguments, message):
    with pytest.raises(RFairError, match=message):
        function(*arguments)


@pytest.mark.parametrize(
    ("shares", "sizes"), [([0.7, 0.2, 0.1], [70, 20, 10]), ([0.29, 0.71], [29, 71])]
)
def test_generated_sizes_are_exact(shares, sizes):
    rankings, groups = frt.GenFromGroups(np.array(shares), 100, 0.5, 1, 0)
    assert np.bincount(rankings[0].map(groups)).tolist() == sizes


def test_the_global_random_state_is_left_alone():
    before = random.getstate(), np.random.get_state()
    frt.ScoredGenFromGroups([0.5, 0.5], 10, 0, 2, "normal", 1)
    frt.ScoredGenFromItems(GROUPS, 0.5, 2, "uniform", 1)
    frt.EPSILONGREEDY(RANKING, GROUPS, SCORES, 0.5, 1)
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_threads_do_not_disturb_each_other():
    def attention(p):
        return frt.AWRF(RANKING, GROUPS, p, "LTwo")[1]["A"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(attention, np.arange(12) / 100)) == pytest.approx(range(12))
