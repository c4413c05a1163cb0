"""What a database knows of its data, groups and queries, kept as JSON in `rfair_meta`."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self

from rfair_sql import __version__
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._readers import Reading

FORMAT_VERSION = 1


@dataclass(kw_only=True)
class Dataset:
    """The options of `load`, as SQL, and what was read."""

    item_id: str
    reviewer_id: str | None
    items_key: str
    reviewers_key: str
    order_by: str | None
    utility: str | None
    dedupe: bool = False
    size: int = 0
    preset: str | None = None
    name_column: str | None = None
    text_column: str | None = None
    """Where the preset finds a reviewer's name and a review's text."""
    assumptions: list[str] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    """By role: reviews, items, reviewers. A role that is missing is derived from the reviews."""

    @property
    def paths(self) -> list[str]:
        return [path for reading in self.readings.values() for path in reading.paths]

    @property
    def warnings(self) -> list[str]:
        return [text for reading in self.readings.values() for text in reading.warnings]


@dataclass(frozen=True)
class Group:
    name: str
    expression: str
    method: str | None = None
    """How an inferred group got its labels."""
    labelled_top_k: int | None = None
    """The last position with a label, when only what readers see was labelled."""


@dataclass(frozen=True)
class Query:
    name: str
    order_by: str
    filter_by: str | None = None
    near: list[float] | None = None


@dataclass
class Catalog:
    dataset: Dataset
    groups: list[Group] = field(default_factory=list)
    queries: list[Query] = field(default_factory=list)

    def group(self, name: str) -> Group | None:
        return next((each for each in self.groups if each.name.lower() == name.lower()), None)

    @classmethod
    def read(cls, engine: Engine) -> Self | None:
        """None until something is loaded."""
        meta = _meta(engine)
        if "dataset" not in meta:
            return None
        dataset = json.loads(meta["dataset"])
        readings = {role: Reading(**fields) for role, fields in dataset.pop("readings").items()}
        return cls(
            Dataset(**dataset, readings=readings),
            [Group(**fields) for fields in json.loads(meta["groups"])],
            [Query(**fields) for fields in json.loads(meta["queries"])],
        )

    def write(self, engine: Engine) -> None:
        meta = {"format_version": str(FORMAT_VERSION), "written_by": __version__}
        meta |= {key: json.dumps(value, ensure_ascii=False) for key, value in asdict(self).items()}
        engine.run(
            "CREATE OR REPLACE TABLE rfair_meta AS SELECT unnest(?) AS key, unnest(?) AS value",
            [list(meta), list(meta.values())],
        )


def require_known_format(engine: Engine) -> None:
    _meta(engine)


def _meta(engine: Engine) -> dict[str, str]:
    if engine.kind_of("rfair_meta") is None:
        return {}
    meta = dict(engine.rows("SELECT key, value FROM rfair_meta"))
    if int(meta.get("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise RFairError(
            f"This database has format version {meta['format_version']}, and rfair-sql "
            f"{__version__} reads up to version {FORMAT_VERSION}. Upgrade rfair-sql to open it."
        )
    return meta
