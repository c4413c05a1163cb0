"""False verdicts, coverage and power on synthetic platforms.

Each design is drawn many times, blind and with a planted effect. The runs share one call, in which
each has its own items and is its own slice or query.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import rfair_sql

ITEMS, REVIEWS, REVIEWERS, TOP_K = 80, 2_000, 1_200, 10
WEEKS, QUERIES, RESULTS = 6, 60, 10
ALPHA = MIN_EFFECT = 0.05


@dataclass(frozen=True)
class Design:
    effect: float
    """What the planted ranker adds to the group's score, in standard deviations of its noise."""
    busy: bool = True
    """Whether a few reviewers write many reviews, and each has a lasting place in the order."""
    by_item: bool = False
    """Whether the group's share of the reviews differs widely from item to item."""
    queries: int = 0
    weeks: int = 1
    observed: bool = False
    method: str = "summary"


DESIGNS = {
    "Independent reviews": Design(0.35, busy=False),
    "Busy reviewers": Design(0.7),
    "Groups that follow items, under a query": Design(0.8, busy=False, by_item=True, queries=1),
    "Busy reviewers, under a query": Design(0.8, queries=1),
    "A pooled, weighted log": Design(0.9, queries=QUERIES),
    "Growing snapshots": Design(0.7, weeks=WEEKS),
    "Impressions": Design(0.9, observed=True),
    "`compare`, three weeks with three": Design(0.3, weeks=WEEKS, method="compare"),
    "`explain`, one covariate": Design(0.9, method="explain"),
}


def platform(design: Design, runs: int, random: np.random.Generator) -> pd.DataFrame:
    run = np.repeat(np.arange(runs), REVIEWS)
    item = run * ITEMS + random.choice(ITEMS, len(run), p=_falling(ITEMS, 0.5))
    reviewer = np.arange(len(run))
    if design.busy:
        reviewer = run * REVIEWS + random.choice(REVIEWERS, len(run), p=_falling(REVIEWERS, 0.8))
    share = random.beta(0.3, 0.7, runs * ITEMS)[item] if design.by_item else 0.3
    member = random.random(len(run))[reviewer] < share
    length = random.normal(size=len(run)) + member
    score = random.normal(size=len(run)) + random.normal(size=len(run))[reviewer] * design.busy
    reviews = pd.DataFrame(
        {
            "run": run,
            "item_id": item,
            "reviewer_id": reviewer,
            "member": member,
            "length": length,
            "score": score + length * (design.method == "explain"),
            "since": random.integers(-design.weeks, design.weeks, len(run)),
        }
    ).merge(pd.DataFrame({"week": range(design.weeks)}), how="cross")
    reviews = reviews[reviews.week >= reviews.since]
    is_favoured = reviews.member & (reviews.week >= WEEKS // 2 * (design.method == "compare"))
    noise = random.normal(size=len(reviews)) * 0.3
    scores = reviews.score + noise + design.effect * is_favoured
    position = scores.groupby([reviews.item_id, reviews.week]).rank(ascending=False)
    visits = random.lognormal(3, 0.7, runs * ITEMS)[reviews.item_id]
    return reviews.assign(position=position, views=random.poisson(visits / position))


def searches(count: int, runs: int, random: np.random.Generator) -> pd.DataFrame:
    """One query of every item, or a log that favours the same items in many queries."""
    appeal = random.normal(size=(runs, 1, ITEMS)) + random.normal(size=(runs, count, ITEMS))
    items = appeal.argsort()[:, :, : ITEMS if count == 1 else RESULTS]
    run, query, place = (each.ravel() for each in np.indices(items.shape))
    return pd.DataFrame(
        {
            "query": run * count + query,
            "item_id": run * ITEMS + items.ravel(),
            "position": place + 1,
            "frequency": 1 / (1 + query),
        }
    )


def outcomes(design: Design, runs: int, *, seed: int = 0, named: bool = True) -> pd.DataFrame:
    """The group's effect, its interval and its p-value in each run. `named` keeps the reviewers."""
    random = np.random.default_rng(seed)
    reviews = platform(design, runs, random)
    if not named:
        reviews["reviewer_id"] = np.arange(len(reviews))
    log = searches(design.queries or 1, runs, random)
    with rfair_sql.connect() as audit, warnings.catch_warnings():
        warnings.simplefilter("ignore", rfair_sql.RFairWarning)
        audit.load(reviews, snapshot="week", exposure="views" if design.observed else None)
        if design.method == "compare":
            later = f"week >= {WEEKS // 2}"
            table = audit.compare("member", later, False, log, top_k=TOP_K, item_attention="1")
            columns = "difference, difference_low, difference_high"
        elif design.method == "explain":
            table = audit.explain("member", "length", top_k=TOP_K, slice_by="run")
            columns = "unexplained, unexplained_low, unexplained_high"
        else:
            table = audit.summary(
                "member",
                log if design.queries else [],
                top_k=None if design.observed else TOP_K,
                top_items="all",
                slice_by="run",
                pooled=design.queries > 1,
                query_weight="frequency" if design.queries else None,
            )
            columns = "exposure_lift - 1, lift_low - 1, lift_high - 1"
        rows: pd.DataFrame = table.filter("group_name = 'true'").project(f"{columns}, p_value").df()
    return rows.set_axis(["effect", "low", "high", "p_value"], axis=1)


def verdicts(rows: pd.DataFrame) -> float:
    """The share of runs with a verdict. Two mirror groups are one test."""
    return float(((rows.p_value < ALPHA) & (rows.effect.abs() > MIN_EFFECT)).mean())


def coverage(rows: pd.DataFrame, truth: float) -> float:
    return float(((rows.low <= truth) & (truth <= rows.high)).mean())


def _falling(count: int, power: float) -> np.ndarray:
    weights = np.arange(1, count + 1.0) ** -power
    return np.asarray(weights / weights.sum())


def _numbers(design: Design, runs: int) -> Iterator[str]:
    blind, planted = outcomes(replace(design, effect=0), runs), outcomes(design, runs, seed=1)
    unnamed = outcomes(replace(design, effect=0), runs, named=False)
    effect = planted.effect.mean()
    shares = [verdicts(blind), verdicts(unnamed)]
    shares += [coverage(blind, 0), coverage(planted, effect)]
    yield from (f"{share:.1%}" for share in shares)
    yield from (f"{effect:+.2f}", f"{verdicts(planted):.0%}")


def print_table(runs: int) -> None:
    print("| Design | False verdicts | False verdicts without `reviewer_id` ", end="")
    print("| Coverage, blind | Coverage, planted | Planted effect | Found |")
    print("|---" + "|--:" * 6 + "|")
    for name, design in DESIGNS.items():
        print(f"| {name} | {' | '.join(_numbers(design, runs))} |", flush=True)
