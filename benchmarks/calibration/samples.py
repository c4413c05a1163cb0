"""Lifts from a labelled sample, where a classifier errs more on short reviews, which rank low.

With the path of a CSV file of reviews, in `RFAIR_TEXTS`, one design takes its items and lengths.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rfair_sql
from benchmarks.calibration.platforms import verdicts
from benchmarks.calibration.traps import lists, ranked_by

SIZE = 1000
# So many runs share a call, as queries that weigh their own items alike.
AT_ONCE = 10


def made_up() -> pd.DataFrame:
    reviews = lists([50] * 200, 1).drop(columns="date")
    return reviews.assign(length=np.random.default_rng(0).lognormal(5, 1, len(reviews)))


def real() -> pd.DataFrame:
    texts = pd.read_csv(os.environ["RFAIR_TEXTS"])
    return pd.DataFrame(
        {"item_id": texts.key, "reviewer_id": texts.index, "length": texts.text.str.len().fillna(0)}
    )


def outcomes(
    runs: int,
    *,
    platform: Callable[[], pd.DataFrame] = made_up,
    share: float = 0.25,
    push: float = 0,
    done: float = 1,
    hides_members: bool = False,
    guess: str = "guess",
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The group's rows, by the guesses alone and by the labels. `done` is the share labelled."""
    one, random = platform(), np.random.default_rng(1)
    base = pd.concat([one.assign(run=run) for run in range(AT_ONCE)], ignore_index=True)
    base = base.assign(item_id=base.groupby(["run", "item_id"]).ngroup(), review_id=base.index)
    base["reviewer_id"] = base.index
    log = base[["run", "item_id"]].drop_duplicates().rename(columns={"run": "query"})
    log["position"] = log.groupby("query").cumcount() + 1
    options: dict[str, Any] = {"queries": log, "item_attention": "1"}
    is_short, by_guess, by_labels = base.length < base.length.median(), [], []
    with rfair_sql.connect() as audit:
        for seed in range(runs // AT_ONCE):
            reviews = base.assign(member=random.random(len(base)) < share)
            is_wrong = random.random(len(base)) < np.where(is_short, 0.3, 0.05)
            reviews["guess"] = reviews.member ^ is_wrong
            score = np.log1p(reviews.length) + random.normal(0, 0.5, len(base))
            audit.load(ranked_by(reviews, score - push * reviews.member), complete=True)
            sample = audit.sample(SIZE * AT_ONCE, seed=seed, **options).df()
            is_blank = sample.sample_row > done * len(sample)
            if hides_members:
                is_likely = sample.chance > sample.chance.quantile(0.8)
                is_blank |= sample.member & is_likely & (sample.sample_row % 2 == 0)
            labels = sample.assign(label=sample.member.astype(str).mask(is_blank))
            found = audit.estimate(labels, guess=f"concat(run, ':', {guess})", **options)
            by_labels.append(found.filter("group_name = 'True'").df())
            by_guess.append(audit.summary("guess", **options).filter("group_name = 'true'").df())
    first, second = (
        pd.concat(rows).assign(effect=lambda rows: rows.exposure_lift - 1)
        for rows in (by_guess, by_labels)
    )
    return first, second


DESIGNS: dict[str, Callable[[int], tuple[pd.DataFrame, pd.DataFrame]]] = {
    "1,000 labels": outcomes,
    "Only 30% of them done": partial(outcomes, done=0.3),
    "Blanks that hide members near the top": partial(outcomes, hides_members=True),
    "A guess with 2,000 values": partial(outcomes, guess="review_id % 2000"),
    "Real lengths and lists": partial(outcomes, platform=real),
    "A real gap: a group of 5% is buried": partial(outcomes, share=0.05, push=100),
}


def print_table(runs: int) -> None:
    print("| Design | Verdicts on the guesses | Verdicts from the labels | Interval holds 1 | ± |")
    print("|---|--:|--:|--:|--:|")
    for name, design in DESIGNS.items():
        if name.startswith("Real") and "RFAIR_TEXTS" not in os.environ:
            continue
        guessed, rows = design(runs)
        holds = ((rows.lift_low <= 1) & (rows.lift_high >= 1)).mean()
        half = (rows.lift_high - rows.lift_low).mean() / 2
        shares = " | ".join(f"{each:.0%}" for each in (verdicts(guessed), verdicts(rows), holds))
        print(f"| {name} | {shares} | {half:.2f} |", flush=True)
