"""Nested rankings as Parquet files of reviews, reviewers and items."""

import os
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from rfair_sql._errors import RFairError
from rfair_sql._flat.checks import Shares, checked_shares, random_state, require_fraction
from rfair_sql._generate import labels, ranktune
from rfair_sql._generate.platform import Platform
from rfair_sql._options import require_count
from rfair_sql._progress import progress

_FILES = ("reviews.parquet", "reviewers.parquet", "items.parquet")
_OTHER_REVIEWER_COLUMNS = ("reviewer_id", "device", "review_count")


def generate_reviews(
    folder: str | os.PathLike[str],
    *,
    reviews: int = 100_000,
    items: int | None = None,
    reviewers: int | None = None,
    shares: Shares | None = None,
    group_column: str = "group_name",
    favoured: object = None,
    review_phi: float = 1.0,
    item_phi: float = 1.0,
    long_ids: bool = False,
    seed: int | None = 0,
    replace: bool = False,
) -> Path:
    """Writes synthetic `reviews.parquet`, `reviewers.parquet` and `items.parquet` to a folder.

    Args:
        reviews: How many reviews. They are written in batches, so any number fits in memory.
        items: How many items. By default, one to about 47 reviews, as on Yelp.
        reviewers: How many reviewers. By default, two to 7 reviews.
        shares: Each group's share of the reviewers. By default, `a` 0.2, `b` 0.3 and `c` 0.5.
        group_column: The name of the reviewers' column that holds the group.
        favoured: The group that rises as either phi falls. By default, the smallest.
        review_phi: The fairness of `date desc` within an item: 0 shows the favoured group first,
            and 1 is blind to groups.
        item_phi: The same for `stars desc` among items: 0 shows first the items where the
            favoured group writes most.
        long_ids: Makes ids of 22 characters, like a real dump's, in place of `r1`, `r2`.
        seed: The same seed gives the same rows.
        replace: Allows overwriting the three files.

    Returns:
        The folder.
    """
    by_group = checked_shares(
        "shares", {"a": 0.2, "b": 0.3, "c": 0.5} if shares is None else shares
    )
    require_count("reviews", reviews)
    items = max(1, reviews * 3 // 140) if items is None else items
    reviewers = max(100, reviews * 2 // 7) if reviewers is None else reviewers
    require_count("items", items)
    require_count("reviewers", reviewers)
    require_fraction("review_phi", review_phi)
    require_fraction("item_phi", item_phi)
    if not group_column or group_column.lower() in _OTHER_REVIEWER_COLUMNS:
        raise RFairError(f"group_column cannot be '{group_column}'. Choose a name of its own.")

    names = [str(group) for group in by_group]
    sizes = ranktune.exact_sizes(list(by_group.values()), reviewers)
    platform = Platform(
        reviews=reviews,
        items=items,
        group_sizes=sizes,
        favoured=ranktune.favoured_index(names, sizes, favoured),
        review_phi=review_phi,
        item_phi=item_phi,
        ids=labels.long_ids if long_ids else labels.short_ids,
        random=random_state(seed),
    )
    folder = Path(folder)
    tables = (platform.reviews(), platform.reviewers(group_column, names), platform.items())
    try:
        _make_room(folder, replace=replace)
        with (
            TemporaryDirectory(dir=folder, prefix=".rfair-") as staging,
            progress("Generating", total=reviews + reviewers + items) as advance,
        ):
            for name, batches in zip(_FILES, tables, strict=True):
                _write(Path(staging, name), batches, advance)
            for name in _FILES:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise RFairError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return folder


def _make_room(folder: Path, *, replace: bool) -> None:
    for name in _FILES:
        if (folder / name).exists() and not replace:
            raise RFairError(
                f"{folder / name} exists. Choose another folder, or overwrite it with replace."
            )
    folder.mkdir(parents=True, exist_ok=True)


def _write(path: Path, batches: Iterator[pa.Table], advance: Callable[[int], None]) -> None:
    first = next(batches)
    with pq.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch, row_group_size=122_880)
            advance(len(batch))
