"""The options of one measurement."""

from collections.abc import Mapping
from typing import Any

from rfair_sql._options.declaring import filled
from rfair_sql._options.flat import MetricOptions
from rfair_sql._options.measuring import FindingsOptions, GroupBy, SummaryOptions


class Settings(FindingsOptions, MetricOptions, total=False):
    """It has every option of the summary, and those of the flat metrics if they are measured."""

    slice_by: str | None  # type: ignore[misc]
    shares_ties: bool
    """False gives each review and item the attention of its single position."""
    needs_ties: bool
    """Whether the sort must find the ties. The paper's measures read single positions."""
    with_totals: bool
    """False measures the reviews in hand alone, whatever totals are loaded."""
    attributes: GroupBy | None
    """Only `discover` has this key. None chooses them."""
    guess: str | None
    """Only `sample` and `estimate` have this key, and need each review's own."""
    layout: Mapping[str, Any]
    """Options of `load`, as SQL, that take the place of those that were loaded."""
    aliases: Mapping[tuple[str, str], str]
    """By grouping and label, what sentences and charts show in the label's place."""


def settings_of(group: Any = SummaryOptions, given: Mapping[str, Any] = {}) -> Settings:
    """Refuses, before the work, an option that is not of the group or is out of range."""
    settings: Settings = filled(FindingsOptions, {}) | filled(group, given)
    settings["slice_by"] = crossed(settings["slice_by"])
    settings["shares_ties"] = settings["needs_ties"] = settings["with_totals"] = True
    return settings


def uncut(settings: Settings) -> Settings:
    """For a measure as its paper defines it: single positions, cut only by a given depth."""
    return settings | {
        "top_k": settings["top_k"] or "all",
        "top_items": settings["top_items"] or "all",
        "needs_ties": False,
        "with_totals": False,
    }


def crossed(slice_by: GroupBy | None) -> str | None:
    """Several expressions as one, whose value is a row of theirs."""
    if slice_by is None or isinstance(slice_by, str):
        return slice_by
    return ", ".join(slice_by) or None
