"""The ten metrics. Each column of `ranking_df` is a ranking, with its best item first.

A group metric returns its `combo` and a dict of each group's value, summed over the rankings.
An undefined value is NaN.
"""

import numpy as np
import pandas as pd

from rfair_sql.fairranktune._frames import ItemGroups, Pool, Rankings
from rfair_sql.fairranktune._measure import Result, by_group, overall

__all__ = ["ARP", "AWRF", "ERBE", "ERBP", "ERBR", "EXP", "EXPRU", "EXPU", "IAA", "NDKL"]


def EXP(ranking_df: pd.DataFrame, item_group_dict: ItemGroups, combo: str) -> Result:
    """Exposure per member."""
    return by_group("EXP", ranking_df, item_group_dict, combo)


def EXPU(
    ranking_df: pd.DataFrame, item_group_dict: ItemGroups, relevance_df: pd.DataFrame, combo: str
) -> Result:
    """Exposure per unit of relevance."""
    return by_group("EXPU", ranking_df, item_group_dict, combo, relevance_df=relevance_df)


def EXPRU(
    ranking_df: pd.DataFrame,
    item_group_dict: ItemGroups,
    relevance_df: pd.DataFrame,
    ctr_df: pd.DataFrame,
    combo: str,
) -> Result:
    """Clicks per unit of relevance."""
    return by_group(
        "EXPRU", ranking_df, item_group_dict, combo, relevance_df=relevance_df, ctr_df=ctr_df
    )


def AWRF(ranking_df: pd.DataFrame, item_group_dict: ItemGroups, p: float, combo: str) -> Result:
    """Attention per member, where each position takes the share `p` of what is left."""
    return by_group("AWRF", ranking_df, item_group_dict, combo, p=p)


def ERBE(ranking_df: pd.DataFrame, item_group_dict: ItemGroups, decay: float, combo: str) -> Result:
    """Rank-biased exposure, where a reader goes on to the next position with chance `decay`."""
    return by_group("ERBE", ranking_df, item_group_dict, combo, decay=decay)


def ERBP(ranking_df: pd.DataFrame, item_group_dict: ItemGroups, decay: float, combo: str) -> Result:
    """Rank-biased exposure per member."""
    return by_group("ERBP", ranking_df, item_group_dict, combo, decay=decay)


def ERBR(
    ranking_df: pd.DataFrame,
    item_group_dict: ItemGroups,
    relevance_df: pd.DataFrame,
    decay: float,
    combo: str,
) -> Result:
    """Rank-biased exposure per unit of relevance."""
    return by_group(
        "ERBR", ranking_df, item_group_dict, combo, relevance_df=relevance_df, decay=decay
    )


def ARP(ranking_df: pd.DataFrame, item_group_dict: ItemGroups, combo: str) -> Result:
    """The share of a group's mixed pairs in which its member is on top."""
    return by_group("ARP", ranking_df, item_group_dict, combo)


def NDKL(ranking_df: pd.DataFrame, item_group_dict: ItemGroups) -> np.float64:
    """How far the prefixes are from the ranking's own mix of groups; of several, the mean."""
    rankings = Rankings(ranking_df)
    return overall(
        "NDKL", rankings, group_name=rankings.groups(Pool(item_group_dict, rankings.items))
    )


def IAA(ranking_df: pd.DataFrame, relevance_df: pd.DataFrame) -> np.float64:
    """The gap between each item's total exposure and total relevance, summed."""
    rankings = Rankings(ranking_df)
    relevance = rankings.fractions("relevance_df", relevance_df)
    codes = rankings.item_codes()
    if rankings.count == 1:  # No item recurs, so there is nothing to add up by item.
        return overall("IAA", rankings, utility=relevance)
    return overall("IAA", rankings, utility=relevance, candidate_id=codes)
