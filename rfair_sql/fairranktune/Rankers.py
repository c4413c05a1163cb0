"""Re-rankers. Each returns the new rankings, their items' groups, and their scores."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfair_sql._base import checks
from rfair_sql._base.checks import require_count
from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import warn
from rfair_sql._generate.ranktune import Integers
from rfair_sql._rerank.methods.detconstsort import detconstsort
from rfair_sql._rerank.methods.epsilon_greedy import after_swaps
from rfair_sql.fairranktune._frames import ItemGroups, Pool, Rankings, with_defaults

__all__ = ["DETCONSTSORT", "EPSILONGREEDY"]

_SCORES = "current_ranking_scores_df"

_Result = tuple[pd.DataFrame, dict[Any, Any], pd.DataFrame]


def DETCONSTSORT(
    current_ranking_df: pd.DataFrame,
    item_group_dict: ItemGroups,
    current_ranking_scores_df: pd.DataFrame,
    distribution: checks.Shares,
    k: int,
) -> _Result:
    """The top `k` by score, with every prefix holding each group's share of `distribution`."""
    require_count("k", k)
    rankings, groups, scores = _read(current_ranking_df, item_group_dict, current_ranking_scores_df)
    shares = checks.checked_shares("distribution", with_defaults(distribution, groups))
    codes = pd.Index(list(shares), tupleize_cols=False).get_indexer(pd.Index(groups))
    if codes.min() < 0:
        left_out = groups[codes.argmin()]
        raise RFairError(f"distribution leaves out group '{left_out}'. Give it a share, if only 0.")

    order, shortfalls = detconstsort(
        rankings.offsets, codes, scores=scores, shares=list(shares.values()), top_k=k
    )
    if len(shortfalls.lists):
        ranking, group, needed, available = (column[0] for column in shortfalls)
        warn(
            f"distribution is out of reach: ranking {ranking} needs {needed} of group "
            f"'{list(shares)[group]}', and has {available}."
        )
    return _result(rankings, groups, current_ranking_scores_df, order, k)


def EPSILONGREEDY(
    current_ranking_df: pd.DataFrame,
    item_group_dict: ItemGroups,
    current_ranking_scores_df: pd.DataFrame,
    epsilon: float,
    seed: int | None,
) -> _Result:
    """At each position, with probability `epsilon`, swaps with a random later one."""
    checks.require_fraction("epsilon", epsilon)
    if seed is not None:
        require_count("seed", seed, least=0)
    rankings, groups, _ = _read(current_ranking_df, item_group_dict, current_ranking_scores_df)
    order = after_swaps(len(groups), _legacy_swaps(rankings.offsets, epsilon, seed))
    return _result(rankings, groups, current_ranking_scores_df, order, len(groups))


def _read(
    ranking_df: pd.DataFrame, item_group_dict: ItemGroups, scores_df: pd.DataFrame
) -> tuple[Rankings, NDArray[Any], NDArray[np.float64]]:
    """The rankings, with each row's group and score."""
    rankings = Rankings(ranking_df)
    pool = Pool(item_group_dict, rankings.items)
    return rankings, pool.names[rankings.groups(pool)], rankings.numbers(_SCORES, scores_df)


def _legacy_swaps(offsets: Integers, epsilon: float, seed: int | None) -> Iterator[tuple[int, int]]:
    """Draws one at a time from NumPy's old generator, so that a seed gives FairRankTune's order."""
    random = np.random.RandomState(seed)
    for start, end in pairwise(offsets.tolist()):
        for row in range(start, end - 1):
            if random.random_sample() < epsilon:
                yield row, random.randint(row + 1, end)


def _result(
    rankings: Rankings, groups: NDArray[Any], scores_df: pd.DataFrame, order: Integers, k: int
) -> _Result:
    columns = [order[start:end][:k] for start, end in pairwise(rankings.offsets)]
    items, kept = rankings.items.to_numpy(), np.concatenate(columns)
    scores = [  # In the type that they came in.
        cells.to_numpy()[rows - start]
        for cells, rows, start in zip(
            rankings.cells(_SCORES, scores_df), columns, rankings.offsets, strict=False
        )
    ]

    def frame(values: Iterable[NDArray[Any]]) -> pd.DataFrame:
        return pd.DataFrame(dict(enumerate(map(pd.Series, values))))

    ranked = frame(items[rows] for rows in columns)
    return ranked, dict(zip(items[kept], groups[kept], strict=True)), frame(scores)
