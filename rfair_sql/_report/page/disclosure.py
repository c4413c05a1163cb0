"""What a report, which is made to be shared, keeps to itself: who wrote, and where files lie."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

from rfair_sql._base import words
from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import check_page
from rfair_sql._base.inputs import Input
from rfair_sql._base.urls import without_credentials
from rfair_sql._catalog.catalog import Group
from rfair_sql._expressions.expression import Expression
from rfair_sql._options.loading import StrPath
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching
from rfair_sql._report.page.config import file_name
from rfair_sql._report.text.tables import Unnamed

_FEWEST_REVIEWERS = 5
_PERSONAL_COLUMN = re.compile(
    r"reviewers\.name|(\w+\.)?((reviewer|user|author|profile)[_ ]?(name|id)|(review[_ ]?)?text)"
)


def check_report(measurement: Measurement, path: StrPath, inputs: Collection[Input]) -> None:
    """Refuses a path that cannot hold the page, and groups that would identify reviewers."""
    dataset, layout = measurement.catalog.dataset, measurement.layout
    check_page(path, inputs)
    known = layout.reviewer_id, layout.reviewers_key, dataset.name_column, dataset.text_column
    keys, personal = ({_plain(each) for each in pair if each} for pair in (known[:2], known[2:]))
    slice_by = measurement.settings["slice_by"]
    slices = [Group(slice_by, measurement.ranking.typed(slice_by))] if slice_by else []
    for group in [*measurement.groups, *slices]:
        column = _plain(group.expression)
        is_key = column.removeprefix("reviews.").removeprefix("reviewers.") in keys
        if is_key or column in personal or _PERSONAL_COLUMN.fullmatch(column):
            raise RFairError(
                f"A report holds aggregates only, and the groups of {group.name} would identify "
                "reviewers. Group by something that they share, or leave the report out."
            )


def aliases(measurement: Measurement) -> dict[tuple[str, str], Unnamed]:
    """By grouping and label, what stands for each group that may be one person."""
    rows = fetching.fetched(
        measurement,
        "small_groups",
        grouped_reviews=f"({measurement.select('grouped_reviews')})",
        item_rows=digest.counted_rows(measurement),
        fewest=_FEWEST_REVIEWERS,
    )
    return {
        (row["group_by"], row["group_name"]): Unnamed(f"unnamed group {row['number']}")
        for row in rows
    }


def on_unnamed(count: int) -> list[str]:
    return [
        f"{words.counted(count, 'group is', 'groups are')} not named, as a label that under "
        f"{_FEWEST_REVIEWERS} reviewers share, or an e-mail address, may identify a person. Such a "
        "group is tested like any other, and drawn only if it has a disparity."
    ] * bool(count)


def without_folders(inputs: Collection[Input]) -> Callable[[str], str]:
    """Cuts the inputs' folders from a text, also where SQL or TOML has escaped them."""
    folders = {folder for each in inputs for folder in (each.folder, each.folder.resolve())}
    folders = {each for each in {*folders, Path.cwd(), Path.home()} if each != each.parent}
    patterns = [
        "".join(map(_perhaps_escaped, str(folder))) + r"[/\\]+"
        for folder in sorted(folders, key=lambda folder: -len(str(folder)))
    ]
    start = re.compile(rf"(?<![\w./\\])(?:{'|'.join(patterns) or '(?!)'})")
    return lambda text: start.sub("", text)


def argument(edit: Callable[[str], str], text: str, *, is_path: bool = False) -> str:
    """One of the next step's, before quoting can hide a folder from `edit`."""
    return file_name(text) if is_path else edit(without_credentials(text))


def _perhaps_escaped(letter: str) -> str:
    return rf"\\*{re.escape(letter)}+" if letter in "'\"\\" else re.escape(letter)


def _plain(expression: str) -> str:
    """A column's path, or else the SQL as it is."""
    return ".".join(Expression(expression).column or [expression])
