"""An `Audit` whose reviews are on Spark. The driver holds only empty tables, and results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Unpack

from pyspark.sql import DataFrame

from rfair_sql._audit.audit import Audit, connect
from rfair_sql._catalog.catalog import Catalog, Dataset, Group, Query
from rfair_sql._catalog.layout import Layout
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.scratch import Scratch
from rfair_sql._io import Reading
from rfair_sql._options.loading import LayoutOptions, LoadOptions, NamedSearchOptions
from rfair_sql._options.measuring import GroupBy
from rfair_sql._options.spark import MEMORY_LIMIT
from rfair_sql._resolve.groups import groups_of
from rfair_sql._resolve.request import resolve
from rfair_sql._resolve.searches import Queries, Searches
from rfair_sql._resolve.settings import Settings
from rfair_sql.spark._measurement import SparkMeasurement
from rfair_sql.spark._reviews import Reviews
from rfair_sql.spark._session import spark_session
from rfair_sql.spark._sources import parquet_files, read_parquet
from rfair_sql.spark._tables import Tables


class SparkAudit(Audit):
    """It has the methods that measure, and holds its groups and queries without storing them."""

    def __init__(self, tables: Tables, options: LayoutOptions) -> None:
        super().__init__(tables.engine, owns_connection=False, macros_are_stored=True)
        self._tables = tables
        layout = Layout.of(options, {role: frame.columns for role, frame in tables.frames.items()})
        for role in tables.frames:
            tables.require_keys(role, layout.keys(role))
        readings = {role: Reading(f"the {role}") for role in tables.frames}
        self._held = Catalog(Dataset(layout=layout, readings=readings))

    def add_group(self, name: str, expression: str | None = None, *, replace: bool = False) -> None:
        dataset = self._held.dataset
        (typed,) = groups_of(Ranking(self._engine, dataset), Catalog(dataset), [expression or name])
        self._held.put_group(Group(name, typed.expression), overwrite=replace)

    def add_query(
        self, order_by: str, *, replace: bool = False, **options: Unpack[NamedSearchOptions]
    ) -> None:
        if (query := Query.of(order_by, options)) not in self._held.queries:
            self._held.queries.append(query)

    def frame(
        self, stage: str, group_by: GroupBy, settings: Settings, queries: Queries
    ) -> DataFrame:
        with self._measurement(group_by, settings, queries) as measurement:
            if stage == "query_level":
                measurement.searches.require()
            frame = measurement.frame(stage)
            self._warn(measurement.warnings())
            return frame

    @property
    def _loaded(self) -> Catalog:
        return self._held

    @contextmanager
    def _measurement(
        self, group_by: GroupBy | None, settings: Settings, queries: Queries = (), **needs: bool
    ) -> Iterator[SparkMeasurement]:
        engine, catalog = self._engine, self._held
        searches = Searches.of(engine, catalog, queries)
        self._note_sources(group_by, settings, searches)
        log: Any = searches.log
        if isinstance(log, str):
            log = read_parquet(self._tables.frames["reviews"].sparkSession, parquet_files([log]))
        columns = list(getattr(log, "columns", []))
        searches = Searches(searches.added, log, "rfair_queries" if searches else None, columns)
        with engine.our_settings(), Scratch(engine) as scratch:
            ranking = Ranking(engine, catalog.dataset)
            reviews = Reviews(
                self._tables, ranking, groups_of(ranking, catalog, group_by), settings
            )
            request = resolve(engine, catalog, group_by, searches, settings)
            yield SparkMeasurement(request, self._cache, scratch, reviews)


@contextmanager
def on_frames(
    frames: Mapping[str, DataFrame | None], options: LayoutOptions, memory_limit: str
) -> Iterator[SparkAudit]:
    """`frames` are the reviews, the items and the reviewers."""
    given = {
        role: frame for role, frame in frames.items() if frame is not None or role == "reviews"
    }
    with connect(memory_limit=memory_limit) as driver:
        yield SparkAudit(Tables(driver._engine, given, memory_limit), options)


@contextmanager
def on_files(
    reviews: Sequence[str], options: LoadOptions, master: str | None, memory_limit: str | None
) -> Iterator[SparkAudit]:
    others: dict[str, Any] = {"items": options["items"], "reviewers": options["reviewers"]}
    patterns = {"reviews": reviews} | {role: [os.fspath(p)] for role, p in others.items() if p}
    files = {role: parquet_files(each) for role, each in patterns.items()}
    with spark_session(master) as spark:
        frames = {role: read_parquet(spark, each) for role, each in files.items()}
        with on_frames(frames, options, memory_limit or MEMORY_LIMIT) as audit:
            for role, paths in files.items():
                audit._catalog.dataset.readings[role].paths = paths
            audit._sources.add(*patterns.values())
            yield audit
