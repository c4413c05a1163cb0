from fractions import Fraction
from itertools import count, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfair_sql import RFairError
from rfair_sql._rerank.methods.detconstsort import detconstsort


def step_by_step(groups, scores, shares, top_k):
    """The algorithm as published, in exact arithmetic."""
    by_score = sorted(range(len(groups)), key=lambda row: -scores[row])
    queues = {g: [row for row in by_score if groups[row] == g] for g in set(groups) if shares[g]}
    placed, deadline = [], {}
    for t in count(1):
        if not any(queues.values()) or len(placed) > (top_k or len(groups)):
            break
        risen = [g for g in queues if queues[g] and int(t * shares[g]) > int((t - 1) * shares[g])]
        for row in sorted((queues[g].pop(0) for g in risen), key=by_score.index):
            deadline[row], at = t, len(placed)
            while at and scores[placed[at - 1]] < scores[row] and deadline[placed[at - 1]] > at:
                at -= 1
            placed.insert(at, row)
    return placed + [row for row in by_score if row not in deadline]


@st.composite
def cases(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    lengths = draw(
        st.lists(st.sampled_from([0, 1, 2, 7, 30, 200, 201, 330]), min_size=1, max_size=3)
    )
    weights = draw(st.lists(st.integers(0, 9), min_size=1, max_size=6).filter(any))
    groups = random.choice(len(weights), sum(lengths), p=random.dirichlet([2] * len(weights)))
    scores = {
        "none": None,
        "tied": random.integers(4, size=len(groups)),
        "biased": random.normal(groups),
    }[draw(st.sampled_from(["none", "tied", "biased"]))]
    shares = [Fraction(w, sum(weights)) for w in weights] if draw(st.booleans()) else None
    return np.cumsum([0, *lengths]), groups, scores, shares


def each_list(case, top_k=None):
    offsets, groups, scores, shares = case
    floats = shares and [float(share) for share in shares]
    order = detconstsort(offsets, groups, scores=scores, shares=floats, top_k=top_k).order
    scores = -np.arange(len(groups)) if scores is None else scores
    for start, end in pairwise(offsets.tolist()):
        own = [Fraction(int(n), end - start) for n in np.bincount(groups[start:end])]
        yield groups[start:end], scores[start:end], shares or own, order[start:end] - start


@settings(max_examples=120)
@given(cases(), st.sampled_from([None, None, 1, 10, 250]))
def test_equals_the_published_algorithm(case, top_k):
    for groups, scores, shares, order in each_list(case, top_k):
        assert order.tolist() == step_by_step(groups.tolist(), scores.tolist(), shares, top_k)


@settings(max_examples=60)
@given(cases())
def test_every_prefix_holds_each_groups_minimum(case):
    for groups, _, shares, order in each_list(case):
        assert sorted(order) == list(range(len(groups)))
        for group, share in enumerate(shares):
            held = np.cumsum(groups[order] == group)
            minimum = np.arange(1, len(groups) + 1) * share.numerator // share.denominator
            assert (held >= np.minimum(minimum, (groups == group).sum())).all()


def test_reports_targets_out_of_reach():
    offsets, groups = [0, 4, 8, 12], [0, 0, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1]
    shortfalls = detconstsort(offsets, groups, shares=[0.5, 0.5]).shortfalls
    assert sorted(zip(*shortfalls, strict=True)) == [(0, 1, 2, 1), (2, 0, 2, 0)]
    assert detconstsort(offsets, groups, shares=[0.5, 0.5], top_k=2).shortfalls.lists.tolist() == [
        2
    ]
    assert len(detconstsort(offsets, groups).shortfalls.lists) == 0


def test_a_missing_score_is_the_worst():
    assert detconstsort([0, 3], [0, 0, 0], scores=[np.nan, -5, 1]).order.tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("shares", "message"),
    [([0.5, 0.4], "sum to 1"), ([1.5, -0.5], "from 0 to 1"), ([1], "leave out a group")],
)
def test_refuses_bad_shares(shares, message):
    with pytest.raises(RFairError, match=message):
        detconstsort([0, 2], [0, 1], shares=shares)
