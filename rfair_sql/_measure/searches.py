"""What the argument `queries` stands for: no query, some that were added, or a log."""

import os
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Self

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._base.quoting import identifier
from rfair_sql._dataset.catalog import Catalog, Query
from rfair_sql._dataset.views import query_view
from rfair_sql._db.engine import Engine
from rfair_sql._db.scratch import Scratch
from rfair_sql._options.loading import Source
from rfair_sql._readers import find_table

Queries = Source | None
"""None means every added query."""

LOG_COLUMNS = "query, item_id, position"


@dataclass(frozen=True)
class Searches:
    added: list[Query]
    log: object = None
    """The name of a file or table, or a frame."""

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
            if is_one and (PurePath(name).suffix[1:].isalnum() or find_table(engine, name)):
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

    def source(self, scratch: Scratch) -> str | None:
        """Their rows, under a name that the macros take as `queries`."""
        if self.added:
            views = [f"FROM {identifier(query_view(name))}" for name in self.names]
            return scratch.view(" UNION ALL ".join(views))
        return self.log if isinstance(self.log, str | None) else scratch.frame(self.log)
