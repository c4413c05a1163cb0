"""Flat rankings as one long table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rfair_sql._errors import RFairError
from rfair_sql._flat.checks import Shares, checked_shares, random_state, require_fraction
from rfair_sql._generate import ranktune
from rfair_sql._options import require_count


def generate_rankings(
    candidates: int | Mapping[Any, Any],
    *,
    phi: float,
    shares: Shares | None = None,
    rankings: int = 1,
    favoured: object = None,
    scores: str | None = None,
    seed: int | None = 0,
) -> pd.DataFrame:
    """Synthetic rankings by RankTune: `ranking_id, position, candidate_id, group_name`.

    Args:
        candidates: How many to rank, with `shares`; or a mapping from each candidate to its group.
        phi: From 0, where the favoured group fills the top, to 1, where each group is drawn by
            its share.
        shares: Each group's share of the candidates, as a mapping or a sequence.
        rankings: How many rankings of the same candidates to draw.
        favoured: The group that rises as `phi` falls. By default, the smallest.
        scores: `uniform` or `normal` adds a column `utility` that falls with position.
        seed: The same seed gives the same rows.
    """
    require_fraction("phi", phi)
    require_count("rankings", rankings)
    random = random_state(seed)
    ids, groups, names = _pool(candidates, shares)
    sizes = np.bincount(groups, minlength=len(names))
    drawn = ranktune.draw_rankings(
        groups,
        phi=phi,
        favoured=ranktune.favoured_index(list(names), sizes, favoured),
        rankings=rankings,
        shuffle=True,
        random=random,
    )
    rows = pd.DataFrame(
        {
            "ranking_id": np.repeat(np.arange(1, rankings + 1), len(ids)),
            "position": np.tile(np.arange(1, len(ids) + 1), rankings),
            "candidate_id": ids.take(drawn.ravel()),
            "group_name": names.take(groups[drawn.ravel()]),
        }
    )
    if scores is not None:
        rows["utility"] = ranktune.draw_scores(scores, drawn.shape, random).ravel()
    return rows


def _pool(
    candidates: int | Mapping[Any, Any], shares: Shares | None
) -> tuple["pd.Index[Any]", ranktune.Integers, "pd.Index[Any]"]:
    """The candidates' ids, the code of each one's group, and the groups' names."""
    if not isinstance(candidates, Mapping):
        require_count("candidates", candidates)
        if shares is None:
            raise RFairError("A number of candidates needs shares, such as [0.3, 0.7].")
        by_group = checked_shares("shares", shares)
        sizes = ranktune.exact_sizes(list(by_group.values()), candidates)
        groups = np.repeat(np.arange(len(sizes)), sizes)
        return pd.RangeIndex(1, candidates + 1), groups, pd.Index(list(by_group))
    if shares is not None:
        raise RFairError("These candidates have their groups already. Leave shares out.")
    if not candidates:
        raise RFairError("candidates is empty. Map at least one candidate to its group.")
    ids = pd.Index(list(candidates), tupleize_cols=False)
    groups, names = pd.Series(list(candidates.values())).fillna("unknown").factorize()
    return ids, groups, pd.Index(names)
