"""Nested rankings as Parquet files of reviews, reviewers and items."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Unpack

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from rfair_sql._base.checks import checked_shares, require_fraction
from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.randomness import random_state
from rfair_sql._db import templates
from rfair_sql._db.progress import progress
from rfair_sql._generate import labels, ranktune
from rfair_sql._generate.platform import Platform
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.generating import ReviewsOptions
from rfair_sql._options.loading import StrPath

_FILES = ("reviews.parquet", "reviewers.parquet", "items.parquet")
_SHARES = {"a": 0.2, "b": 0.3, "c": 0.5}
_OTHER_REVIEWER_COLUMNS = ("reviewer_id", "device", "review_count")


@spelt_out
def generate_reviews(folder: StrPath, **options: Unpack[ReviewsOptions]) -> Path:
    """Writes synthetic `reviews.parquet`, `reviewers.parquet` and `items.parquet` to a folder.

    `shares` are of the reviewers: by default, `a` 0.2, `b` 0.3 and `c` 0.5. At a `review_phi` of 0,
    `date desc` shows the favoured group first, and at 1 it is blind to groups. `item_phi` does the
    same for `stars desc` among items. Reviews are written in batches, so any number fits in memory.
    `first_pages` makes it a scrape, off whose pages `suppression` keeps a share of bad reviews.
    """
    chosen: ReviewsOptions = filled(ReviewsOptions, options)
    shares, reviews, group_column = chosen["shares"], chosen["reviews"], chosen["group_column"]
    by_group = checked_shares("shares", _SHARES if shares is None else shares)
    items = chosen["items"] or max(1, reviews * 3 // 140)
    reviewers = chosen["reviewers"] or max(100, reviews * 2 // 7)
    require_fraction("review_phi", chosen["review_phi"])
    require_fraction("item_phi", chosen["item_phi"])
    require_fraction("suppression", chosen["suppression"])
    if chosen["suppression"] and not chosen["first_pages"]:
        raise RFairError("suppression keeps reviews off the first pages. Give first_pages too.")
    if not group_column or group_column.lower() in _OTHER_REVIEWER_COLUMNS:
        raise RFairError(f"group_column cannot be '{group_column}'. Choose a name of its own.")

    names = [str(group) for group in by_group]
    sizes = ranktune.exact_sizes(list(by_group.values()), reviewers)
    platform = Platform(
        reviews=reviews,
        items=items,
        group_sizes=sizes,
        favoured=ranktune.favoured_index(names, sizes, chosen["favoured"]),
        review_phi=chosen["review_phi"],
        item_phi=chosen["item_phi"],
        ids=labels.long_ids if chosen["long_ids"] else labels.short_ids,
        random=random_state(chosen["seed"]),
    )
    folder = Path(folder)
    tables = (platform.reviews(), platform.reviewers(group_column, names), platform.items())
    try:
        _make_room(folder, replace=chosen["replace"])
        with (
            ExitStack() as drafts,  # None is moved into place until all are written.
            progress("Generating", total=reviews + reviewers + items) as advance,
        ):
            paths = [drafts.enter_context(whole_file(folder / name)) for name in _FILES]
            for path, batches in zip(paths, tables, strict=True):
                _write(path, batches, advance)
            if chosen["first_pages"]:
                _scrape(paths[0], paths[2], chosen["first_pages"], chosen["suppression"])
    except OSError as error:
        raise RFairError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return folder


def _scrape(reviews: Path, items: Path, length: int, suppression: float) -> None:
    with tempfile.TemporaryDirectory(prefix="rfair-") as name:
        whole = {"reviews": reviews, "items": items}
        copies = {role: shutil.copy(path, Path(name, role)) for role, path in whole.items()}
        values = {"pages": reviews, "published": items, "suppression": suppression}
        with duckdb.connect(config={"temp_directory": name}) as connection:
            connection.execute(
                templates.render("first_pages.sql", length=length, **copies, **values)
            )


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
