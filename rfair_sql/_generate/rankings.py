"""Flat rankings as one long table."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from rfair_sql._base.checks import Shares, checked_shares, require_count, require_fraction
from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.randomness import random_state
from rfair_sql._base.words import UNKNOWN
from rfair_sql._generate import ranktune
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.generating import RankingsOptions
from rfair_sql._options.loading import StrPath


@spelt_out
def generate_rankings(
    candidates: int | Mapping[Any, Any] | StrPath, *, phi: float, **options: Unpack[RankingsOptions]
) -> pd.DataFrame:
    """Synthetic rankings by RankTune: `ranking_id, position, candidate_id, group_name`.

    `candidates` is how many to rank, with `shares`; a mapping from each candidate to its group; or
    a file of them. `phi` runs from 0, where the favoured group fills the top, to 1, where each
    group is drawn by its share. `scores` adds a column `utility` that falls with position.
    """
    chosen: RankingsOptions = filled(RankingsOptions, options)
    favoured, rankings, scores = chosen["favoured"], chosen["rankings"], chosen["scores"]
    require_fraction("phi", phi)
    random = random_state(chosen["seed"])
    if isinstance(candidates, str | os.PathLike):
        candidates = _groups_in(candidates, chosen["candidate_id"], chosen["group_by"])
    ids, groups, names = _pool(candidates, chosen["shares"])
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
    groups, names = pd.Series(list(candidates.values())).fillna(UNKNOWN).factorize()
    return ids, groups, pd.Index(names)


def _groups_in(path: StrPath, candidate_id: str, group_by: str) -> dict[Any, Any]:
    from rfair_sql._io import read_apart

    table = read_apart(path, "candidates", [candidate_id])
    for option, name in {
        "candidate_id (--candidate-id)": candidate_id,
        "group_by (--group-by)": group_by,
    }.items():
        if name not in table.column_names:
            advice = suggest(name, table.column_names)
            raise RFairError(f"{path} has no column '{name}' for {option}. {advice}")
    groups: dict[Any, Any] = {}
    rows = zip(table[candidate_id].to_pylist(), table[group_by].to_pylist(), strict=True)
    for number, (candidate, group) in enumerate(rows, 1):
        if candidate is None or groups.setdefault(candidate, group) != group:
            fault = "has no id" if candidate is None else f"gives {candidate} a second group"
            raise RFairError(f"Row {number} of {path} {fault}. Keep one row for each candidate.")
    return groups
