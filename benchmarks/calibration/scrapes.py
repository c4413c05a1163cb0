"""First pages with totals that are rounded, stale, or count ratings without text."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import rfair_sql
from benchmarks.calibration.platforms import verdicts
from benchmarks.calibration.traps import lists, ranked_by

ITEMS, PAGE, SHARE = 60, 15, 0.2


def scrape(
    random: np.random.Generator,
    *,
    shortest: int = 15,
    percentages: bool = False,
    missed: float = 0,
    odds: float | None = None,
    push: float = 0,
) -> pd.DataFrame:
    """The totals miss the share `missed` of the newest. With `odds`, half of the ratings have no
    text, and a written one has so many times their odds of being bad."""
    reviews = lists(np.geomspace(shortest, 300, ITEMS).astype(int).tolist(), 1)
    reviews["bad"] = random.random(len(reviews)) < SHARE
    if push:
        reviews = ranked_by(reviews, random.normal(size=len(reviews)) - push * reviews.bad)
    length = reviews.groupby("item_id").position.transform("size")
    counted = reviews[reviews.position > missed * length].groupby("item_id").bad
    bad, written = counted.sum(), counted.size()
    counts = {True: bad, False: written - bad}
    if percentages:
        counts = {kind: (100 * n / written).round() * written // 100 for kind, n in counts.items()}
    if odds:
        more = random.binomial(written, SHARE / (SHARE + odds * (1 - SHARE)))
        counts = {True: bad + more, False: 2 * written - bad - more}
    totals = pd.concat(
        pd.DataFrame({"bad": kind, "total": n, "review_count": written}).reset_index()
        for kind, n in counts.items()
    )
    with rfair_sql.connect() as audit:
        audit.load(reviews[reviews.position <= PAGE], totals=totals)
        row = audit.summary("bad").filter("group_name = 'true'").df()
    return pd.DataFrame(row.assign(effect=row.exposure_lift - 1))


DESIGNS: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "Exact totals": scrape,
    "Whole percentages, truncated to counts": partial(scrape, percentages=True),
    "Totals that miss the newest 30%": partial(scrape, missed=0.3),
    "The same in lists of 60 or more, where no page shows it": partial(
        scrape, missed=0.3, shortest=60
    ),
    "Half of the ratings have no text, with an odds ratio of 3": partial(scrape, odds=3),
    "The same with an odds ratio of 5": partial(scrape, odds=5),
    "Exact totals, bad reviews lowered by 0.3 standard deviations": partial(scrape, push=0.3),
    "Half without text, bad reviews lowered by 1": partial(scrape, odds=1, push=1),
}


def print_table(runs: int) -> None:
    """Whether totals are stale is judged once in a call, so each run is a call of its own."""
    print("| Design | Verdicts |\n|---|--:|")
    for name, design in DESIGNS.items():
        random = np.random.default_rng(0)
        rows = pd.concat(design(random) for _ in range(runs))
        print(f"| {name} | {verdicts(rows):.0%} |", flush=True)
