"""The options that say what to read, how to read it, and how the tables fit together."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Protocol, TypeAlias, TypedDict

from rfair_sql._options.declaring import Option

StrPath: TypeAlias = str | os.PathLike[str]


class _Frame(Protocol):
    """A pandas or Polars frame, an Arrow table or a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source: TypeAlias = StrPath | Sequence[StrPath] | _Frame


# Without the option, the first of these that the reviews have names the reviewer.
REVIEWER_COLUMNS = ["reviewer_id", "user_id", "author_id", "customer_id", "author"]
VIEWER_COLUMNS = ("viewer_id", "user_id", "session_id", "viewer")


class TieOptions(TypedDict, total=False):
    ties: Annotated[
        str | None,
        Option(
            "What ties in an order shares its attention, or keeps the order of the rows.",
            fallback="share",
            choices=("share", "source_row"),
        ),
    ]


class RowOptions(TieOptions, total=False):
    reviewer_id: Annotated[
        str | None,
        Option(f"The author of a review, if not one of {', '.join(REVIEWER_COLUMNS)}.", "SQL"),
    ]
    items_key: Annotated[str | None, Option("The items' key, if not that of the list.", "SQL")]
    reviewers_key: Annotated[str | None, Option("The reviewers' key, if not the author's.", "SQL")]
    order_by: Annotated[
        str | None,
        Option('Ranks each list, as in "date desc". Without it, the position column does.', "SQL"),
    ]
    position_column: Annotated[
        str | None, Option("The positions that readers saw, with their gaps.", "SQL")
    ]
    utility: Annotated[str | None, Option('The merit of a review, as in "votes + 1".', "SQL")]
    snapshot: Annotated[
        str | None, Option("Tells an item's lists apart: a day, a crawl, an arm.", "SQL")
    ]
    exposure: Annotated[
        str | None, Option("The attention that a review was observed to get.", "SQL")
    ]
    review_id: Annotated[
        str | None, Option("A review's own key, if not the column review_id.", "SQL")
    ]
    keep_repeats: Annotated[bool, Option("Count every copy of a review.", default=False)]
    dedupe: Annotated[
        bool, Option("Keep each reviewer's best-ranked review of an item.", default=False)
    ]
    complete: Annotated[
        bool, Option("The lists hold all their reviews, even if they look cut.", default=False)
    ]


class LayoutOptions(RowOptions, total=False):
    item_id: Annotated[
        str | int | None,
        Option("The list of a review; 1 makes one list.", "SQL", fallback="item_id"),
    ]


class ReadOptions(TypedDict, total=False):
    date_format: Annotated[str | None, Option("How dates read, as in %d/%m/%Y.", "FORMAT")]
    decimal: Annotated[str | None, Option("The decimal mark, where 1.234 is unclear.", "MARK")]
    encoding: Annotated[str | None, Option("An unusual encoding, as in cp1251.", "NAME")]
    sheet: Annotated[str | None, Option("The sheet of a workbook, or * for every one.", "NAME")]
    skip_bad_rows: Annotated[
        bool, Option("Leave out ragged or cut-off rows, and count them.", default=False)
    ]
    copy: Annotated[bool, Option("Copy Parquet into the database.", default=False)]
    records: Annotated[
        str | None,
        Option("Where the reviews are in JSON or in cells, as in places.reviews.", "KEYS"),
    ]
    columns: Annotated[
        str | Sequence[str] | None,
        Option("The reviews' columns, if their file has no header, as in item,date.", "NAMES"),
    ]
    delimiter: Annotated[str | None, Option("An unusual separator of cells, as in ::.", "TEXT")]
    ignore_identical_ids: Annotated[
        bool, Option("In a run, leave out a document whose id is the query's.", default=False)
    ]


class SourceOptions(TypedDict, total=False):
    items: Annotated[Source | None, Option("The items, for queries and groups.", "PATH")]
    reviewers: Annotated[Source | None, Option("The reviewers, for groups.", "PATH")]
    impressions: Annotated[
        Source | None, Option("A log with a row for each showing of a review.", "PATH")
    ]
    viewer_id: Annotated[
        str | None,
        Option(f"Who saw an impression, if not one of {', '.join(VIEWER_COLUMNS)}.", "SQL"),
    ]
    totals: Annotated[
        Source | None,
        Option("For first pages: how many reviews of each kind an item has, as total.", "PATH"),
    ]
    histogram: Annotated[
        str | None, Option("Makes the totals, as in stars=[one, two, three, four, five].", "SQL")
    ]
    review_count: Annotated[
        str | None,
        Option("How many written reviews an item has in all, if not its review_count.", "SQL"),
    ]
    preset: Annotated[
        StrPath | None,
        Option(
            "yelp, amazon2014, amazon2018, amazon2023, trec, or a preset's folder.", "NAME|FOLDER"
        ),
    ]


class LoadOptions(SourceOptions, LayoutOptions, ReadOptions, total=False):
    pass


class SearchOptions(TieOptions, total=False):
    filter_by: Annotated[str | None, Option("The items that a query returns.", "SQL")]
    near: Annotated[
        tuple[float, float] | None, Option("Gives a query a distance column, in km.", "LAT,LON")
    ]


class NamedSearchOptions(SearchOptions, total=False):
    name: Annotated[str | None, Option("A query's label, if not the text of its order.", "NAME")]


class LimitOptions(TypedDict, total=False):
    memory_limit: Annotated[str | None, Option("Spill to disk past this, as in 2GB.", "SIZE")]
    threads: Annotated[int | None, Option("Use at most N cores.", "N")]
    temp_dir: Annotated[StrPath | None, Option("Where to spill.", "FOLDER")]


READABLE_FORMATS = ("table", "markdown")


class WriteOptions(TypedDict, total=False):
    format: Annotated[
        str,
        Option(
            "The form of standard output; all but csv and json round.",
            default="table",
            choices=("table", "csv", "json", "markdown", "latex"),
        ),
    ]
    raw: Annotated[
        bool, Option("In CSV, leave text that a spreadsheet would run as it is.", default=False)
    ]
