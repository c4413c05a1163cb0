"""The methods that read data, and write tables."""

import sys
from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._catalog.loading import load
from rfair_sql._catalog.names import holds_rows
from rfair_sql._catalog.sources import Sources
from rfair_sql._db import closing
from rfair_sql._infer import store
from rfair_sql._io import writing
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.loading import LoadOptions, Source, StrPath, WriteOptions
from rfair_sql._report.text.printing import print_runs, print_table


class LoadMethods(Session):
    @spelt_out
    def load(self, reviews: Source, **options: Unpack[LoadOptions]) -> None:
        """Reads reviews, and optionally items and reviewers, in place of any earlier data.

        `order_by` ranks the reviews within each `item_id`; without it, they need a `position`
        column. `item_id` is by default the column of that name, or else `ranking_id`. A `preset`,
        such as "yelp", supplies the groups, and the options that are not given.
        """
        self._cache.clear()
        engine = self._engine
        with self.transaction():
            earlier = self._loaded
            if earlier and holds_rows(engine):
                closing.erase_on_closing(engine, owns_connection=self._owns_connection)
            catalog = load.load(engine, reviews, filled(LoadOptions, options), earlier)
            if earlier and not catalog.dataset.is_same_as(earlier.dataset):
                store.forget_unused(engine, catalog)
        self._sources = Sources(engine)
        self._warned.clear()
        self._warn(catalog.dataset.assumptions + catalog.dataset.warnings)
        if self._has_added_queries:  # A summary would go on without them, and look much the same.
            self._has_added_queries = False
            self._warn(["The queries went with the earlier data. Add those that you need again."])

    @property
    def inputs(self) -> list[str]:
        """The files that were loaded, and the database's own. No output may replace them."""
        catalog = self._loaded
        return [*(catalog.dataset.paths if catalog else []), *self._engine.files()]

    @spelt_out
    def write(
        self, table: DuckDBPyRelation, path: StrPath | None = None, **options: Unpack[WriteOptions]
    ) -> None:
        """Writes a table whole, in the format that the path's ending names, or else prints it."""
        chosen: WriteOptions = filled(WriteOptions, options)
        if path is not None:
            writing.write_file(table, path, raw=chosen["raw"], inputs=self._files_read(table))
        elif chosen["format"] in ("csv", "json"):
            writing.write_stream(table, sys.stdout, format=chosen["format"], raw=chosen["raw"])
        elif table.alias in self._baselines and table.type == "TABLE_RELATION":
            rows = f"SELECT *, _rfair_flat_direction(metric, combo) AS direction FROM {table.alias}"
            print_runs(self._engine.records(rows), self._baselines[table.alias], chosen["format"])
        else:
            print_table(table, chosen["format"])
