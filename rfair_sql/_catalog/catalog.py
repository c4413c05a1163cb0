"""What a database knows of its data, groups and queries."""

from dataclasses import dataclass, field
from typing import Self

from rfair_sql._base.errors import RFairError
from rfair_sql._base.inputs import Input
from rfair_sql._base.urls import is_url
from rfair_sql._catalog.layout import Layout
from rfair_sql._io import Reading
from rfair_sql._options.loading import NamedSearchOptions


@dataclass(kw_only=True)
class Dataset:
    layout: Layout
    readings: dict[str, Reading]
    """By role: reviews, items, reviewers. A role that is missing is derived from the reviews."""
    size: int = 0
    preset: str | None = None
    name_column: str | None = None
    text_column: str | None = None
    """Where the preset finds a reviewer's name and a review's text."""
    assumptions: list[str] = field(default_factory=list)
    impressions: Reading | None = None
    """The log whose counts are in `rfair_impressions`."""
    viewer_id: str | None = None
    """What named the viewer in that log."""
    totals: Reading | None = None
    """What `rfair_totals` was made from."""
    histogram: str | None = None
    review_count: str | None = None
    """Both as they were given."""
    derives_review_count: bool = False
    """Whether the preset made the items' `review_count`, which then says nothing of cut lists."""
    sources: list[Input] = field(default_factory=list)
    """The folders and globs that were given, and the files behind a view or relation."""

    @property
    def has_exposure(self) -> bool:
        """Whether attention was observed, and is not modelled."""
        return bool(self.layout.exposure or self.impressions)

    @property
    def inputs(self) -> dict[str, Reading]:
        others = {"impressions": self.impressions, "totals": self.totals}
        return self.readings | {role: each for role, each in others.items() if each}

    @property
    def paths(self) -> list[str]:
        return [path for reading in self.inputs.values() for path in reading.paths]

    @property
    def files(self) -> list[Input]:
        """All that was read from this machine."""
        return [*self.sources, *(Input.at(path) for path in self.paths if not is_url(path))]

    def is_same_as(self, other: Self) -> bool:
        """Whether both were read from the same files, which had not changed."""
        own, others = (
            [(each.paths, each.stamps) for each in one.inputs.values() if each.keys]
            for one in (self, other)
        )
        return own == others and all(stamps for _, stamps in own)

    @property
    def warnings(self) -> list[str]:
        return [text for reading in self.inputs.values() for text in reading.warnings]


@dataclass(frozen=True)
class Group:
    name: str
    expression: str
    method: str | None = None
    """How an inferred group got its labels."""
    labelled_top_k: int | None = None
    """The last position with a label, when only what readers see was labelled."""

    def require_labels(self, advice: str, *, down_to: int | None = None) -> None:
        """Refuses a group that lacks a label down to this position, or anywhere."""
        last = self.labelled_top_k
        if last is not None and (down_to is None or down_to > last):
            raise RFairError(
                f"The group {self.name} has labels for the first {last} reviews of each item "
                f"only. {advice} To label them all, infer it again without top_k."
            )


@dataclass(frozen=True)
class Query:
    name: str
    order_by: str
    filter_by: str | None = None
    near: list[float] | None = None

    @classmethod
    def of(cls, order_by: str, options: NamedSearchOptions) -> Self:
        near = options.get("near")
        try:
            point = None if near is None else [float(degrees) for degrees in near]
        except (TypeError, ValueError):
            raise RFairError(f"near takes (latitude, longitude), not {near!r}.") from None
        name = options.get("name") or order_by
        order_by += "\n, source_row" * (options.get("ties") == "source_row")
        return cls(name, order_by, options.get("filter_by"), point)


@dataclass
class Catalog:
    dataset: Dataset
    groups: list[Group] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)
    labelled: dict[str, list[str]] = field(default_factory=dict)
    """By method, the SQL for the values that have stored labels. Like those, it outlasts `load`."""

    def group(self, name: str) -> Group | None:
        return next((each for each in self.groups if each.name.lower() == name.lower()), None)

    def put_group(self, group: Group, *, overwrite: bool) -> None:
        taken = self.group(group.name)
        if taken and taken != group and not overwrite:
            raise RFairError(
                f"The group {taken.name} already stands for {taken.expression}. "
                "Choose another name, or pass replace=True."
            )
        self.groups = [group if each is taken else each for each in self.groups]
        self.groups += [] if taken else [group]
