"""Generators of `r_cnt` rankings, a column each. The smallest group rises as `phi` falls from 1."""

import numpy as np
import pandas as pd

from rfair_sql._base import checks
from rfair_sql._base.checks import require_count
from rfair_sql._base.randomness import random_state
from rfair_sql._generate import ranktune
from rfair_sql._generate.ranktune import Integers
from rfair_sql.fairranktune._frames import ItemGroups, Pool

__all__ = ["GenFromGroups", "GenFromItems", "ScoredGenFromGroups", "ScoredGenFromItems"]


def GenFromGroups(
    group_proportions: checks.Shares, num_items: int, phi: float, r_cnt: int, seed: int | None
) -> tuple[pd.DataFrame, dict[int, int]]:
    """Rankings of the items 0, 1, 2 and so on, and each item's group."""
    shares = checks.checked_shares("group_proportions", group_proportions)
    require_count("num_items", num_items)
    sizes = ranktune.exact_sizes(list(shares.values()), num_items)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame(_draw(groups, phi, r_cnt, seed).T), dict(enumerate(groups.tolist()))


def GenFromItems(
    item_group_dict: ItemGroups, phi: float, r_cnt: int, seed: int | None
) -> tuple[pd.DataFrame, ItemGroups]:
    """Rankings of the given items, and `item_group_dict` itself."""
    pool = Pool(item_group_dict)
    drawn = _draw(pool.groups, phi, r_cnt, seed)
    return pd.DataFrame(pool.items.to_numpy()[drawn.T]), item_group_dict


def ScoredGenFromGroups(
    group_proportions: checks.Shares,
    num_items: int,
    phi: float,
    r_cnt: int,
    score_dist: str,
    seed: int | None,
) -> tuple[pd.DataFrame, dict[int, int], pd.DataFrame]:
    """`GenFromGroups`, and `uniform` or `normal` scores that fall with position."""
    rankings, groups = GenFromGroups(group_proportions, num_items, phi, r_cnt, seed)
    return rankings, groups, _scores(rankings, score_dist, seed)


def ScoredGenFromItems(
    item_group_dict: ItemGroups, phi: float, r_cnt: int, score_dist: str, seed: int | None
) -> tuple[pd.DataFrame, ItemGroups, pd.DataFrame]:
    """`GenFromItems`, and `uniform` or `normal` scores that fall with position."""
    rankings, groups = GenFromItems(item_group_dict, phi, r_cnt, seed)
    return rankings, groups, _scores(rankings, score_dist, seed)


def _draw(groups: Integers, phi: float, r_cnt: int, seed: int | None) -> Integers:
    checks.require_fraction("phi", phi)
    require_count("r_cnt", r_cnt)
    sizes = np.bincount(groups)
    # FairRankTune places a group's members from last to first, and shuffles them only at phi = 0.
    from_the_end = ranktune.draw_rankings(
        groups[::-1],
        phi=phi,
        favoured=ranktune.favoured_index(range(len(sizes)), sizes, None),
        rankings=r_cnt,
        shuffle=phi == 0,
        random=random_state(seed),
    )
    return len(groups) - 1 - from_the_end


def _scores(rankings: pd.DataFrame, score_dist: str, seed: int | None) -> pd.DataFrame:
    (independent,) = random_state(seed).spawn(1)
    return pd.DataFrame(ranktune.draw_scores(score_dist, rankings.shape[::-1], independent).T)
