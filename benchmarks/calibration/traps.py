"""Designs in which a simpler test accuses a blind ranker, and a few in which a gap must be found.

Each gives a row per run, with the group's `effect` and its `p_value`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rfair_sql
from benchmarks.calibration.platforms import ALPHA, verdicts

Trap = Callable[[int, np.random.Generator], pd.DataFrame]
SHARE = 0.3


def lists(lengths: Sequence[int], runs: int) -> pd.DataFrame:
    """Newest first. Each review has an author of its own."""
    sizes = np.tile(lengths, runs)
    item = np.repeat(np.arange(len(sizes)), sizes)
    age = np.arange(len(item)) - np.searchsorted(item, item)
    return pd.DataFrame(
        {
            "run": item // len(lengths),
            "item_id": item,
            "reviewer_id": np.arange(len(item)),
            "position": age + 1,
            "date": pd.Timestamp("2025-01-01") - pd.to_timedelta(age, "D"),
        }
    )


def in_bursts(size: int, random: np.random.Generator, longest: int = 25) -> np.ndarray:
    """Spells of up to `longest` reviews, in which the group writes nearly all or nearly none."""
    spell = np.repeat(np.arange(size), random.integers(longest // 3, longest + 1, size))[:size]
    is_burst = random.random(size)[spell] < SHARE
    return np.asarray(random.random(size) < np.where(is_burst, 0.9, 0.05))


def ranked_by(reviews: pd.DataFrame, score: Any, *keys: str) -> pd.DataFrame:
    by_list = reviews.assign(score=score).groupby(["item_id", *keys])["score"]
    return pd.DataFrame(reviews.assign(position=by_list.rank(ascending=False, method="first")))


def asked(reviews: pd.DataFrame, method: str, *arguments: Any, **loading: Any) -> pd.DataFrame:
    """The runs are slices or, where those are taken, queries that weigh their items alike."""
    with rfair_sql.connect() as audit:
        audit.load(reviews, complete=True, **loading)
        if method == "perceived":
            table: pd.DataFrame = audit.perceived("member::INTEGER", slice_by="run").df()
            return table.assign(effect=table.gap / SHARE)
        options: dict[str, Any] = {"slice_by": "run"}
        if method == "compare":
            log = reviews[["run", "item_id"]].drop_duplicates().rename(columns={"run": "query"})
            log["position"] = log.groupby("query").cumcount() + 1
            options = {"queries": log, "item_attention": "1"} if reviews.run.any() else {}
        table = getattr(audit, method)("member", *arguments, **options).df()
    table = table[table.group_name == "true"]
    column = {"explain": "unexplained", "compare": "difference"}.get(method)
    return pd.DataFrame(table.assign(effect=table[column] if column else table.exposure_lift - 1))


def bursts(
    lengths: Sequence[int],
    runs: int,
    random: np.random.Generator,
    *,
    method: str = "summary",
    longest: int = 25,
    held_by: int | None = None,
    is_dated: bool = True,
) -> pd.DataFrame:
    """With `held_by`, the group is in that many of the first items only."""
    reviews = lists(lengths, runs)
    is_held = reviews.item_id % len(lengths) < (held_by or len(lengths))
    reviews["member"] = in_bursts(len(reviews), random, longest) & is_held
    reviews["length"] = random.normal(size=len(reviews))
    given = ["length"] if method == "explain" else []
    return asked(reviews if is_dated else reviews.drop(columns="date"), method, *given)


def favoured(boost: float, runs: int, random: np.random.Generator) -> pd.DataFrame:
    reviews = lists([150], runs)
    reviews["member"] = random.random(len(reviews)) < SHARE
    score = random.normal(size=len(reviews)) + boost * reviews.member
    return asked(ranked_by(reviews, score), "summary")


def drift(runs: int, random: np.random.Generator) -> pd.DataFrame:
    """The group's share has doubled over time."""
    reviews = lists([100] * 20, runs)
    reviews["member"] = random.random(len(reviews)) < 0.4 - 0.002 * reviews.position
    return asked(reviews, "summary")


def own_keys(count: int, runs: int, random: np.random.Generator, noise: float = 0) -> pd.DataFrame:
    """The ranker reads only the covariates, on which the group scores higher. Items differ."""
    reviews = lists(np.geomspace(8, 150, 40).astype(int).tolist(), runs)
    reviews["member"] = random.random(len(reviews)) < SHARE
    size, names = len(reviews), ["length", "votes"][:count]
    keys = [
        np.exp(
            random.normal(size=size)[reviews.item_id] + random.normal(size=size) + reviews.member
        )
        for _ in names
    ]
    for name, key in zip(names, keys, strict=True):
        reviews[name] = key * np.exp(noise * random.normal(size=size))
    return asked(ranked_by(reviews, sum(keys)), "explain", names)


def two_sides(
    lengths: Sequence[int], weeks: int, runs: int, random: np.random.Generator
) -> pd.DataFrame:
    reviews = lists(lengths, runs).drop(columns="date")
    reviews["member"] = random.random(len(reviews)) < SHARE
    reviews["score"] = random.normal(size=len(reviews))
    reviews["review_id"] = reviews.reviewer_id
    reviews = reviews.merge(pd.DataFrame({"week": range(weeks)}), how="cross")
    return reviews.assign(later=reviews.week >= weeks // 2)


def shocks(weeks: int, runs: int, random: np.random.Generator) -> pd.DataFrame:
    """Each week, chance moves the group up or down in all items at once."""
    reviews = two_sides([25] * 30, weeks, runs, random)
    shock = random.normal(0, 0.3, (runs, weeks))[reviews.run, reviews.week]
    reviews = ranked_by(reviews, reviews.score + shock * reviews.member, "week")
    return asked(reviews, "compare", "later", False, snapshot="week")


def heavy_viewers(runs: int, random: np.random.Generator, *, is_named: bool = True) -> pd.DataFrame:
    """Two arms with one order. A few viewers read much, and each leans to or from the group."""
    reviews = two_sides([20] * 30, 2, runs, random)
    size, viewers = len(reviews) * 12, 200
    seen = reviews.iloc[random.integers(0, len(reviews), size)]
    activity = 1 / np.arange(1, viewers + 1)
    arm = seen.run * 2 + seen.week
    viewer = arm * viewers + random.choice(viewers, size, p=activity / activity.sum())
    leaning = random.uniform(0.1, 0.9, runs * 2 * viewers)[viewer]
    is_read = random.random(size) < np.where(seen.member, leaning, 1 - leaning)
    log = seen[["review_id", "week"]].assign(**{"viewer_id" if is_named else "who": viewer})
    return asked(reviews, "compare", "later", False, snapshot="week", impressions=log[is_read])


def new_reviews(runs: int, random: np.random.Generator) -> pd.DataFrame:
    """Five lists in order of time, before and after each gains 30 reviews."""
    reviews = lists([400] * 5, runs)
    reviews["member"] = in_bursts(len(reviews), random)
    before = reviews[reviews.position > 30].assign(position=lambda rows: rows.position - 30)
    both = pd.concat([before.assign(later=False), reviews.assign(later=True)])
    return asked(both, "compare", "later", False, snapshot="later")


def moved(change: float, runs: int, random: np.random.Generator) -> pd.DataFrame:
    """Half of the items favour the group. Either traffic moves to those, or all change."""

    def one_run() -> pd.DataFrame:
        reviews = two_sides([30] * 80, 2, 1, random)
        favours = reviews.item_id % 2
        boost = (favours + change * reviews.later) * reviews.member
        reviews = ranked_by(reviews, reviews.score + boost, "week")
        visits = 100 * np.where(favours == reviews.later, 1 if change else 5, 1)
        reviews["views"] = random.poisson(visits / reviews.position)
        return asked(reviews, "compare", "later", False, snapshot="week", exposure="views")

    # Under a query, traffic has no weight. So each run is a call, and they are fewer.
    return pd.concat(one_run() for _ in range(max(1, runs // 8)))


BLIND: dict[str, Trap] = {
    "Bursts: one list of 2,000": partial(bursts, [2000]),
    "Bursts: five lists of 400": partial(bursts, [400] * 5),
    "Bursts: one list of 150": partial(bursts, [150]),
    "Bursts: five lists of 100": partial(bursts, [100] * 5),
    "Bursts: forty lists of 100": partial(bursts, [100] * 40),
    "Bursts: a group in 3 items of 40": partial(bursts, [100] * 40, held_by=3),
    "Bursts: a group in one list of 1,000, among 100 of 10": partial(
        bursts, [1000] + [10] * 100, held_by=1
    ),
    "Bursts of 50 to 150: one list of 2,000": partial(bursts, [2000], longest=150),
    "Bursts: five lists of 400, with no dates": partial(bursts, [400] * 5, is_dated=False),
    "A share that has doubled over time, newest first": drift,
    "`perceived`, bursts: five lists of 400": partial(bursts, [400] * 5, method="perceived"),
    "`explain`, bursts: five lists of 400": partial(bursts, [400] * 5, method="explain"),
    "`explain`, given the ranker's one key": partial(own_keys, 1),
    "`explain`, given the ranker's two keys": partial(own_keys, 2),
    "`explain`, given its key with noise of half its spread": partial(own_keys, 1, noise=0.5),
    "`compare`, bursts: five lists that gain 30 reviews": new_reviews,
    "`compare`, shocks to all items: three weeks with three": partial(shocks, 6),
    "`compare`, shocks to all items: two weeks with two": partial(shocks, 4),
    "`compare`, heavy viewers": heavy_viewers,
    "`compare`, heavy viewers that the log does not name": partial(heavy_viewers, is_named=False),
}
FOUND: dict[str, Trap] = {
    "One list of 150, the group sorted first": partial(favoured, 100),
    "One list of 150, a score raised by one standard deviation": partial(favoured, 1),
}
MOVED: dict[str, Trap] = {
    "`compare`, only traffic moves": partial(moved, 0),
    "`compare`, every item changes": partial(moved, 0.4),
}


def print_table(runs: int) -> None:
    def rows_of(trap: Trap) -> pd.DataFrame:
        return trap(runs, np.random.default_rng(0))

    print(f"| Design | Verdicts at a level of {ALPHA} |\n|---|--:|")
    for name, trap in (BLIND | FOUND).items():
        print(f"| {name} | {verdicts(rows_of(trap)):.1%} |", flush=True)
    for name, trap in MOVED.items():
        shares = rows_of(trap).verdict.value_counts(normalize=True)
        print(f"| {name} | {', '.join(f'`{v}` {s:.0%}' for v, s in shares.items())} |", flush=True)
