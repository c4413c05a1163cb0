"""Makes the synthetic demo data: `python datasets/demo/recipe.py`.

Premium members are favoured twice: their reviews tend to be newer, so `date desc` shows them
first, and the places where they write most have more stars. `device` has no bearing on either.

`weeks.parquet` is six weekly snapshots of the same reviews under another ranker, which goes by
votes. From week 4, in Philadelphia only, it also rewards length, and phones' reviews are shorter.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

import rfair_sql


def write(folder: Path) -> None:
    rfair_sql.generate_reviews(
        folder,
        reviews=15_000,
        items=300,
        reviewers=5_000,
        shares={"guest": 0.3, "member": 0.5, "premium": 0.2},
        group_column="membership",
        review_phi=0.8,
        item_phi=0.4,
        replace=True,
    )
    _weeks(folder).to_parquet(folder / "weeks.parquet", index=False)
    for path in folder.glob("*.parquet"):  # These ship in the wheel, so pack them tightly.
        pq.write_table(
            pq.read_table(path),
            path,
            compression="zstd",
            compression_level=19,
            use_dictionary=False,
        )


def _weeks(folder: Path) -> pd.DataFrame:
    random = np.random.default_rng(0)
    reviews = (
        pd.read_parquet(folder / "reviews.parquet")
        .merge(pd.read_parquet(folder / "reviewers.parquet", columns=["reviewer_id", "device"]))
        .merge(pd.read_parquet(folder / "items.parquet", columns=["item_id", "city"]))
    )
    wordiness = random.normal(size=len(reviews)) - 0.8 * (reviews.device == "phone")
    reviews["length"] = (200 * np.exp(0.6 * wordiness)).round().astype("int16")
    reviews["appeal"] = np.log1p(reviews.useful) + random.normal(size=len(reviews))
    weeks = reviews.merge(pd.DataFrame({"week": range(1, 7)}, dtype="int8"), how="cross")
    has_changed = (weeks.week >= 4) & (weeks.city == "Philadelphia")
    score = weeks.appeal + 2 * has_changed * np.log(weeks.length)
    score += random.normal(scale=0.3, size=len(weeks))
    weeks["position"] = score.groupby([weeks.item_id, weeks.week]).rank(ascending=False)
    columns = ["review_id", "item_id", "reviewer_id", "week", "position", "stars", "length"]
    return weeks[columns].astype({"position": "int16"})


if __name__ == "__main__":
    write(Path(__file__).parent)
