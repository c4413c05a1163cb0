"""A synthetic review platform: who reviews what, and in which order it is all shown."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rfair_sql._generate import labels, ranktune
from rfair_sql._generate.ranktune import Floats, Integers

_BATCH_ROWS = 4 * 122_880  # Whole row groups of DuckDB's size.
_NEWEST = np.datetime64("2024-12-31T23:59:59")
_SECONDS_OF_HISTORY = 10 * 365 * 86_400
_HAUNT_SHARE = 0.3  # Of items: those where the favoured group writes more than its share.
_ACTIVITY_SKEW = 1.8
_DEVICES = {"phone": 0.55, "computer": 0.3, "tablet": 0.15}


class Platform:
    """Read `reviews` first: `items` reports how many of them each item received.

    Reviewers are numbered group by group, the most active first, so that none is held in memory.
    """

    def __init__(
        self,
        *,
        reviews: int,
        items: int,
        group_sizes: Integers,
        favoured: int,
        review_phi: float,
        item_phi: float,
        ids: Callable[[str, Integers], pa.Array],
        random: np.random.Generator,
    ) -> None:
        self._reviews, self._review_phi, self._favoured = reviews, review_phi, favoured
        self._ids, self._random = ids, random
        self._group_sizes = group_sizes
        self._group_starts = np.cumsum(group_sizes) - group_sizes
        self._shares = group_sizes / group_sizes.sum()
        self._item_ids = ids("i", np.arange(items))
        self._popularity = _popularity(items, random)
        self._is_haunt = random.permutation(items) < _HAUNT_SHARE * items
        depth = _depths(self._is_haunt, _HAUNT_SHARE, item_phi, random)
        self._item_stars = np.interp(depth, [0, 0.1, 0.5, 0.9, 1], [5, 4.6, 3.9, 2.8, 1.5]).round(2)
        self._review_counts = np.zeros(items, dtype=np.int64)

    def reviews(self) -> Iterator[pa.Table]:
        random, favoured_share = self._random, self._shares[self._favoured]
        for numbers in _batches(self._reviews):
            counts = random.multinomial(len(numbers), self._popularity)
            self._review_counts += counts
            items = random.permutation(np.repeat(np.arange(len(counts)), counts))
            groups = self._draw_groups(self._is_haunt[items])
            depth = _depths(groups == self._favoured, favoured_share, self._review_phi, random)
            age = (1 - np.sqrt(1 - depth)) * _SECONDS_OF_HISTORY  # The platform has been growing.
            stars = random.normal(self._item_stars[items], 1).round().clip(1, 5)
            votes = (1 + 2 * random.pareto(1.9, len(items))) * (random.random(len(items)) < 0.4)
            yield pa.table(
                {
                    "review_id": self._ids("r", numbers),
                    "item_id": self._item_ids.take(items),
                    "reviewer_id": self._ids("u", self._draw_reviewers(groups, items)),
                    "date": _NEWEST - age.astype("timedelta64[s]"),
                    "stars": stars.astype(np.int32),
                    "useful": votes.clip(max=50_000).astype(np.int32),
                }
            )

    def reviewers(self, group_column: str, group_names: list[str]) -> Iterator[pa.Table]:
        random, total = self._random, int(self._group_sizes.sum())
        stride = next(n for n in range(int(total * 0.618), total + 1) if math.gcd(n, total) == 1)
        for rows in _batches(total):
            numbers = rows * stride % total  # Each number once, with the groups mixed.
            groups = np.searchsorted(self._group_starts, numbers, side="right") - 1
            rank = (numbers - self._group_starts[groups] + 1) / self._group_sizes[groups]
            lifetime_reviews = random.lognormal(1, 1, len(rows)) * rank ** (1 / _ACTIVITY_SKEW - 1)
            devices = random.choice(len(_DEVICES), len(rows), p=list(_DEVICES.values()))
            yield pa.table(
                {
                    "reviewer_id": self._ids("u", numbers),
                    group_column: pa.array(group_names).take(groups),
                    "device": pa.array(list(_DEVICES)).take(devices),
                    "review_count": np.ceil(lifetime_reviews).astype(np.int32),
                }
            )

    def items(self) -> Iterator[pa.Table]:
        random, count = self._random, len(self._item_ids)
        cities = random.integers(len(labels.CITIES), size=count)
        places = random.normal(np.array(list(labels.CITIES.values()))[cities], 0.02).round(5)
        yield pa.table(
            {
                "item_id": self._item_ids,
                "name": labels.item_names(count, random),
                "city": pa.array(list(labels.CITIES)).take(cities),
                "latitude": places[:, 0],
                "longitude": places[:, 1],
                "stars": self._item_stars,
                "review_count": self._review_counts.astype(np.int32),
                "price": (1 + random.binomial(3, 0.3, count)).astype(np.int32),
            }
        )

    def _draw_groups(self, at_haunt: NDArray[np.bool_]) -> Integers:
        """Each review's group. The favoured one leans to its haunts, and keeps its total share."""
        share = self._shares[self._favoured]
        if share == 1:
            return np.full(len(at_haunt), self._favoured)
        others = self._shares / (1 - share)
        others[self._favoured] = 0
        groups = self._random.choice(len(others), len(at_haunt), p=others)
        chances = share + 1.5 * share * (1 - share) * (at_haunt - at_haunt.mean())
        return np.where(self._random.random(len(groups)) < chances, self._favoured, groups)

    def _draw_reviewers(self, groups: Integers, items: Integers) -> Integers:
        def draw(groups: Integers) -> Integers:
            ranks = self._random.random(len(groups)) ** _ACTIVITY_SKEW * self._group_sizes[groups]
            return np.asarray(self._group_starts[groups] + ranks.astype(np.int64))

        reviewers = draw(groups)
        # In a small dump, chance would have too many people review the same item twice.
        for _ in range(20 if self._reviews <= _BATCH_ROWS else 0):
            repeated = pd.Index(items * self._group_sizes.sum() + reviewers).duplicated()
            if not repeated.any():
                break
            reviewers[repeated] = draw(groups[repeated])
        return reviewers


def _batches(rows: int) -> Iterator[Integers]:
    for start in range(0, rows, _BATCH_ROWS):
        yield np.arange(start, min(start + _BATCH_ROWS, rows))


def _popularity(items: int, random: np.random.Generator) -> Floats:
    """Each item's share of the reviews: a log-normal body, and a few very long lists."""
    quantiles = (random.permutation(items) + 1) / items
    weights = random.lognormal(0, 0.72, items) + 0.0105 * quantiles**-0.85
    return np.asarray(weights / weights.sum())


def _depths(
    is_favoured: NDArray[np.bool_], share: float, phi: float, random: np.random.Generator
) -> Floats:
    """How far down each row is shown, spread evenly from 0 to 1.

    Every row runs in one race, at its group's RankTune chance divided by the group's share. The
    top of any list is then drawn as in RankTune, but no blocks form at its end, so that phi = 1 is
    a true shuffle even of a short list.
    """
    if share == 1:
        return random.random(len(is_favoured))
    shares = np.array([1 - share, share])
    speeds = ranktune.draw_chances(shares, phi, favoured=1) / shares
    times = random.standard_exponential(len(is_favoured)) / speeds[is_favoured.astype(np.intp)]
    return np.asarray(-np.expm1(-np.outer(times, speeds)) @ shares)
