"""The measures by brute force, in exact arithmetic, straight from their definitions."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd

MEASURES = ["exp_avg", "exp_ratio", "treat_ratio", "wre"]


def log_attention(position):
    return 1 / math.log2(1 + position)


def wre(own, others):
    """Both are lists of (attention, utility)."""
    numerator = divisor = 0
    for x, u in _exact(own):
        for other_x, other_u in _exact(others):
            dx, du = x - other_x, u - other_u
            numerator += dx * abs(du) if dx * du < 0 else 0
            divisor += abs(dx * du)
    return float(numerator / divisor) if divisor else None


def _exact(points):
    return [(Fraction(x), Fraction(u)) for x, u in points if u is not None]


def _lists(reviews, attention, top_k):
    """`reviews` holds (item, position, group, utility)."""
    lists = defaultdict(lambda: defaultdict(list))
    for item, position, group, utility in reviews:
        if top_k is None or position <= top_k:
            lists[item][group].append((attention(position), utility))
    return lists


def item_fairness(reviews, *, attention=log_attention, top_k=None):
    rows = []
    for item, groups in _lists(reviews, attention, top_k).items():
        for group, own in groups.items():
            total = sum(x for x, _ in own)
            best = sum(map(attention, range(1, len(own) + 1)))
            ratio = total / best if best else None
            utilities = [u for _, u in _exact(own)]
            mean = float(sum(utilities) / len(utilities)) if utilities else 0
            treat = ratio / mean if ratio is not None and mean > 0 else None
            rest = [point for other in groups if other != group for point in groups[other]]
            rows.append((item, group, len(own), total / len(own), ratio, treat, wre(own, rest)))
    table = pd.DataFrame(rows, columns=["item_id", "group_name", "reviews", *MEASURES])
    return table.astype(dict.fromkeys(MEASURES, float))


def wre_pairs(reviews, *, attention=log_attention, top_k=None):
    rows = [
        (item, group, other, wre(groups[group], groups[other]))
        for item, groups in _lists(reviews, attention, top_k).items()
        for group, other in permutations(groups, 2)
    ]
    columns = ["item_id", "group_name", "other_group", "wre"]
    return pd.DataFrame(rows, columns=columns).astype({"wre": float})


def query_fairness(item_table, items, *, normalize="count", top_items=None):
    """`items` is the query's result, best first."""
    weights = {item: log_attention(i) for i, item in enumerate(items[:top_items], 1)}
    rows = []
    for group, cells in item_table[item_table.item_id.isin(weights)].groupby("group_name"):
        row = {"group_name": group, "items": len(cells)}
        for measure in MEASURES:
            defined = cells.dropna(subset=measure)
            divisor = len(defined) if normalize == "count" else sum(weights.values())
            total = np.dot(defined[measure], [weights[item] for item in defined.item_id])
            row[measure] = total / divisor if len(defined) else math.nan
        rows.append(row)
    return pd.DataFrame(rows)
