"""Lifts from a labelled sample, where a classifier errs more on short reviews, which rank low.

With the path of a CSV file of reviews, in `RFAIR_TEXTS`, one design takes its items and lengths.
"""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import rfair_sql
from benchmarks.calibration.platforms import verdicts
from benchmarks.calibration.traps import lists, ranked_by

SIZE = 1000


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
    base, random = platform(), np.random.default_rng(1)
    is_short, by_guess, by_labels = base.length < base.length.median(), [], []
    with rfair_sql.connect() as audit:
        for run in range(runs):
            reviews = base.assign(review_id=base.index, member=random.random(len(base)) < share)
            is_wrong = random.random(len(base)) < np.where(is_short, 0.3, 0.05)
            reviews["guess"] = reviews.member ^ is_wrong
            score = np.log1p(reviews.length) + random.normal(0, 0.5, len(base))
            audit.load(reviews := ranked_by(reviews, score - push * reviews.member), complete=True)
            sample = audit.sample(SIZE, seed=run).df()
            is_blank = sample.sample_row > done * len(sample)
            if hides_members:  # Half of those that are likeliest to be drawn.
                is_blank |= sample.member & (sample.chance > 0.15) & (sample.sample_row % 2 == 0)
            labels = sample.assign(label=sample.member.astype(str).mask(is_blank))
            row = audit.estimate(labels, guess=guess).filter("group_name = 'True'").df()
            by_labels.append(row)
            by_guess.append(audit.summary("guess").filter("group_name = 'true'").df())
    first, second = (pd.concat(rows) for rows in (by_guess, by_labels))
    return first.assign(effect=first.exposure_lift - 1), second.assign(
        effect=second.exposure_lift - 1
    )


DESIGNS = {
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
