"""What the argument `queries` stands for: no query, some that were added, or a log."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.quoting import call
from rfair_sql._base.urls import is_url
from rfair_sql._catalog.catalog import Catalog, Query
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.views import ordered_items, query_view, require_sortable_items
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.repeatable import is_repeatable
from rfair_sql._io import find_table, readable
from rfair_sql._options.loading import Source
from rfair_sql._resolve.settings import Settings

Queries = Source | None
"""None means every added query."""

LOG_COLUMNS = "query, item_id, position"
_ROW_NUMBER = re.compile(r"(source_row|rowid)([_:]\d)?")
_READ_IN_PLACE = (".parquet", ".parq", ".pq")


@dataclass(frozen=True)
class Searches:
    added: list[Query]
    log: Any = None
    """The name of a file or table, or a frame."""
    log_name: str | None = None
    """What the macros take as `queries`, once the log is opened."""
    log_columns: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, engine: Engine, catalog: Catalog, queries: Queries) -> Self:
        if queries is None:
            return cls(catalog.queries)
        is_one = isinstance(queries, str | os.PathLike)
        given: Any = [queries] if is_one else queries
        if not isinstance(given, list | tuple):
            return cls([], queries)
        names = list(dict.fromkeys(map(os.fspath, given)))
        known = {query.name: query for query in catalog.queries}
        for name in (name for name in names if name not in known):
            if is_one and (
                is_url(name) or Path(name).suffix[1:].isalnum() or find_table(engine, name)
            ):
                return cls([], name)
            raise RFairError(f"There is no query '{name}'. {suggest(name, known)}")
        return cls([known[name] for name in names])

    def __bool__(self) -> bool:
        return bool(self.added) or self.log is not None

    def require(self) -> None:
        if not self:
            raise RFairError("There is no query. Add one with add_query, or --query.")

    @property
    def names(self) -> list[str]:
        return [query.name for query in self.added]

    @property
    def is_repeatable(self) -> bool:
        """A log can change, and nothing would show it."""
        texts = [text for query in self.added for text in (query.order_by, query.filter_by)]
        return self.log is None and all(map(is_repeatable, texts))

    def opened(self, catalog: Catalog, settings: Settings, scratch: Scratch) -> Self:
        """With the log in the database, and every option on the queries checked."""
        engine, opened = scratch.engine, self
        for query in self.added:  # The items may have changed since it was added.
            require_sortable_items(engine, catalog.dataset.layout.items_key, query)
        if self.log is not None:
            name = self._log_in_database(catalog, scratch)
            columns = engine.columns(f"FROM {engine.evaluate('_rfair_scan_sql', name)}")
            own = [each for each in columns if not _ROW_NUMBER.fullmatch(each)]
            if lacking := {*LOG_COLUMNS.split(", ")} - {*map(str.lower, own)}:
                raise RFairError(
                    f"The log of queries lacks the column {min(lacking)}. It needs {LOG_COLUMNS}, "
                    f"and has {', '.join(own)}. Rename a column, or add it."
                )
            opened = replace(self, log_name=name, log_columns=own)
        if self:
            opened.require_valid(engine, opened.log_name or query_view(self.names[0]), settings)
        return opened

    def require_valid(self, engine: Engine, source: str, settings: Settings) -> None:
        attention, weight = settings["item_attention"], settings["query_weight"]
        rows = call("_rfair_query_rows", source, attention, None, False, weight, None, False)
        options = {"query_weight": weight, "queries": LOG_COLUMNS, "item_attention": attention}
        require_valid(engine, f"FROM {rows}", options, self.log_columns)

    def _log_in_database(self, catalog: Catalog, scratch: Scratch) -> str:
        log, keys = self.log, ["query", "item_id"]
        if isinstance(log, str) and log.lower().endswith(_READ_IN_PLACE) and not is_url(log):
            return log
        options = catalog.dataset.readings["reviews"].options | {"sheet": None, "copy": False}
        return readable(scratch, log, "queries", keys, numbers=["position"], options=options)

    def problems(self, engine: Engine, catalog: Catalog, query_rows: str, ranked: str) -> list[str]:
        """Queries for warnings on the items of a log, or on the keys of the added queries."""
        dataset = catalog.dataset
        key, items = dataset.layout.items_key, None
        if self.added:
            return [
                templates.render(
                    "views/empty_query_keys.sql",
                    name=query.name,
                    ordered=ordered_items(engine, key, query),
                )
                for query in self.added
            ]
        if "items" in dataset.readings:
            items = Ranking(engine, dataset).keyed("items", distinct_keys=True)
        return [
            templates.render(
                "views/unmatched_query_items.sql",
                query_rows=query_rows,
                ranked_reviews=ranked,
                items=items,
            )
        ]
