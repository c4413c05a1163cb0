"""A search of six attributes at depth 2, beside a first summary: python -m benchmarks.discover"""

from functools import partial
from pathlib import Path

import rfair_sql
from benchmarks.data import dump
from benchmarks.harness import compare

ATTRIBUTES = ["group_name", "device", "reviews.stars", "useful", "city", "price"]
# One pair is planted, so that its contrasts are timed too.
BURIED = "date - to_days(1500 * (device = 'tablet' AND reviews.stars = 1)::INTEGER) DESC"


def run(folder: Path, method: str, order_by: str) -> None:
    with rfair_sql.connect() as audit:
        sides = {side: folder / f"{side}.parquet" for side in ("reviewers", "items")}
        audit.load(folder / "reviews.parquet", order_by=order_by, **sides)  # type: ignore[arg-type]
        if method == "summary":
            audit.summary("group_name")
        else:
            leads = audit.discover(ATTRIBUTES).df()
            print(f"{len(leads)} leads, of which the first is {leads.subgroup[0]}", flush=True)


def main() -> None:
    timed = partial(run, dump())
    compare(
        {
            "A first summary": partial(timed, "summary", "date DESC"),
            "`discover`": partial(timed, "discover", "date DESC"),
            "A first summary, with a buried pair": partial(timed, "summary", BURIED),
            "`discover`, with a buried pair": partial(timed, "discover", BURIED),
        },
        repeats=1,
    )


if __name__ == "__main__":
    main()
