"""Makes the synthetic demo data: `python datasets/demo/recipe.py`.

Premium members are favoured twice: their reviews tend to be newer, so `date desc` shows them
first, and the places where they write most have more stars. `device` has no bearing on either.
"""

from pathlib import Path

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
    for path in folder.glob("*.parquet"):  # These ship in the wheel, so pack them tightly.
        pq.write_table(
            pq.read_table(path),
            path,
            compression="zstd",
            compression_level=19,
            use_dictionary=False,
        )


if __name__ == "__main__":
    write(Path(__file__).parent)
