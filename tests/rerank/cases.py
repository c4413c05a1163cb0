"""Seeded lists for the balanced solver, and its answers worked out another way."""

import numpy as np
import pandas as pd
from scipy import optimize, sparse

from rfair_sql._rerank.lists import Lists


def attention(count, cut=None):
    positions = np.arange(1, count + 1)
    return np.where(positions <= (cut or count), 1 / np.log2(1 + positions), 0)


def make_lists(groups, base=None, *, top_k=None, top_items=None):
    """`groups` holds a sequence of group codes for each item. The base defaults to the order."""
    count = max(max(each, default=0) for each in groups) + 1
    due = sum(
        np.bincount(each, minlength=count) * attention(len(each), top_k).mean()
        for each in groups
        if len(each)
    )
    return Lists(
        lengths=np.array([len(each) for each in groups]),
        weights=attention(len(groups), top_items),
        attention=np.concatenate([attention(len(each), top_k) for each in groups]),
        groups=np.concatenate(groups).astype(int),
        positions=np.concatenate([np.arange(len(each)) + 1 for each in groups]),
        base=np.concatenate(base or [attention(len(each)) for each in groups]).astype(float),
        shares=due / due.sum(),
    )


def biased_lists(seed, *, items, keep="utility", shares=(0.5, 0.35, 0.15), longest=20, **cuts):
    """Group 0 is shown earlier and gets more votes. Votes are small counts, so ties abound."""
    random = np.random.default_rng(seed)
    groups, votes = [], []
    for length in random.integers(5, longest + 1, items):
        members = random.choice(len(shares), length, p=shares)
        members = members[np.argsort(random.random(length) - 0.4 * (members == 0))]
        groups.append(members)
        votes.append(random.geometric(np.where(members == 0, 0.3, 0.6)))
    return make_lists(groups, votes if keep == "utility" else None, **cuts)


def draws_for(lists):
    return lambda draw: np.random.default_rng(draw).random(len(lists.cells.lists))


def outcome(lists, policy, weights=None):
    """The lifts and the worth of a policy."""
    offsets = policy.offset * draws_for(lists)(policy.draw)[lists.cells.of_row]
    order = np.lexsort((-(lists.base + policy.bonuses[lists.groups] + offsets), lists.owners))
    exposure = np.repeat(lists.weights if weights is None else weights, lists.lengths)
    exposure = exposure * lists.attention / (exposure @ lists.attention)
    return np.bincount(lists.groups[order], exposure) / lists.shares, exposure @ lists.base[order]


def exact_optimum(lists, tolerance):
    """The linear programme over a doubly stochastic matrix per list. None if it is infeasible."""
    spans = [np.arange(a, b) for a, b in zip(lists.offsets, lists.offsets[1:], strict=False)]
    rows = np.concatenate([np.repeat(span, len(span)) for span in spans])
    slots = np.concatenate([np.tile(span, len(span)) for span in spans])
    exposure = np.repeat(lists.weights, lists.lengths) * lists.attention
    exposure = (exposure / exposure.sum())[slots]
    pairs, groups = np.arange(len(rows)), lists.groups[rows]
    once = sparse.vstack(
        [sparse.coo_array((np.ones(len(rows)), (each, pairs))) for each in (rows, slots)]
    )
    lifts = sparse.coo_array((exposure / lists.shares[groups], (groups, pairs)))
    solved = optimize.linprog(
        -exposure * lists.base[rows],
        A_ub=sparse.vstack([lifts, -lifts]),
        b_ub=np.repeat([1 + tolerance, tolerance - 1], len(lists.shares)),
        A_eq=once,
        b_eq=np.ones(once.shape[0]),
        method="highs",
    )
    return -solved.fun if solved.success else None


def reviews_of(groups):
    """A frame from the groups of each item's reviews, in order, such as ["aab", "ba"]."""
    rows = [
        (f"i{item}", position, group)
        for item, members in enumerate(groups)
        for position, group in enumerate(members, 1)
    ]
    frame = pd.DataFrame(rows, columns=["item_id", "position", "side"])
    return frame.assign(review_id=range(len(frame)))


def biased_reviews(seed, items=30):
    lists = biased_lists(seed, items=items)
    members = np.split(np.array(list("abc"))[lists.groups], lists.offsets[1:-1])
    return reviews_of(members).assign(utility=lists.base)


def query_of(items):
    return pd.DataFrame(
        {"query": "q", "item_id": [f"i{i}" for i in range(items)], "position": range(1, items + 1)}
    )


def lifts_of(rows, query=None, *, top_k=None, top_items=None):
    """Each side's exposure lift, straight from the definition."""
    x = 1 / np.log2(1 + rows.position) * (rows.position <= (top_k or np.inf))
    v = 1
    if query is not None:
        place = rows.item_id.map(query.set_index("item_id").position)
        v = 1 / np.log2(1 + place) * (place <= (top_items or np.inf))
    due = x.groupby(rows.item_id).transform("mean").groupby(rows.side).sum() / x.sum()
    return ((v * x).groupby(rows.side).sum() / (v * x).sum() / due).to_dict()
