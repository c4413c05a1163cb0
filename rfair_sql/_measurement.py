"""One ranking of the reviews, and every table that follows from it.

The stages are the private macros that the public ones are made of. Here each result is kept in a
temporary table, so that several groupings, queries and tables share one scan and one sort.
"""

import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Self, TypeAlias

from rfair_sql._catalog import Catalog, Group
from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError, suggest
from rfair_sql._expressions import blaming, split_alias
from rfair_sql._options import Settings
from rfair_sql._progress import progress
from rfair_sql._quoting import call, identifier, literal
from rfair_sql._ranking import Ranking
from rfair_sql._readers import Source
from rfair_sql._templates import render
from rfair_sql._udfs import wre_macro_for
from rfair_sql._views import query_view

GroupBy: TypeAlias = str | Sequence[str]
Queries: TypeAlias = Source

# Up to this many reviews, every verb looks for ties and repeated reviews.
_ALWAYS_THOROUGH = 1_000_000
# Lists on their way to the UDF cannot spill to disk. This is the room that a review needs.
_BYTES_PER_REVIEW = 250
# A slice is a range of buckets. DuckDB's windows emit rows in order of these bits of the hash, so
# the scan for a slice can skip the others. Any other order would only be slower.
_BUCKETS = 4096
_BUCKET = f"((hash(_rfair_item) >> 36) % {_BUCKETS})::SMALLINT AS bucket"


class Measurement:
    """A context manager. Tables are SQL, valid in the block; the other relations are names."""

    def __init__(
        self,
        engine: Engine,
        catalog: Catalog,
        group_by: GroupBy | None,
        settings: Settings,
        queries: Queries | None = (),
        *,
        thorough: bool = False,
        distinct_keys: bool = False,
        extra: Sequence[str] = (),
    ) -> None:
        self.engine, self.catalog, self.settings = engine, catalog, settings
        self.extra = list(extra)
        """Further columns of `placed`, as 'expression AS name'. Set them before it is used."""
        self._ranking = Ranking(engine, catalog.dataset)
        self.queries = [query.name for query in catalog.queries] if queries is None else queries
        self.has_queries = not isinstance(self.queries, list | tuple) or len(self.queries) > 0
        self._thorough = thorough or catalog.dataset.size <= _ALWAYS_THOROUGH
        self._distinct_keys = distinct_keys
        self._scratch = ExitStack()
        self.groups = catalog.groups if group_by is None else self._groups(group_by)
        if settings.top_items is not None and not self.has_queries:
            raise RFairError(
                "top_items cuts the items of a query, and there is no query. "
                "Give one, or leave top_items out."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.close()

    def item_table(self) -> str:
        return f"FROM {call('_rfair_item_table', self.item_rows)}"

    def pair_table(self) -> str:
        return f"FROM {self._per_slice('_rfair_pair_table', with_wre=True)} ORDER BY ALL"

    def query_table(self) -> str:
        if not self.has_queries:
            raise RFairError("There is no query. Add one with add_query, or --query.")
        return (
            f"FROM {call('_rfair_query_table', self.sums, self.weights, self.settings.normalize)}"
        )

    def summary_table(self) -> str:
        for group in self.groups:
            if group.labelled_top_k is not None:
                raise _partly_labelled(group, "Lift counts every review.")
        return f"FROM {self.settings.summary_call(self.sums, self.weights)}"

    @cached_property
    def problems(self) -> str:
        """The warnings of `rfair_check`."""
        names = self._group_names
        placed = self.placed if names else self._view(f"SELECT *, '' AS group_1 FROM {self.placed}")
        has_utility = self.catalog.dataset.utility is not None
        found = f"FROM {call('_rfair_warnings', placed, names or ['1'], has_utility)}"
        if self._unknown_items:
            found += f" UNION ALL FROM {self._unknown_items}"
        return self._table(found)

    def warnings(self) -> list[str]:
        """Sentences on `problems`. There are none until something has ranked the reviews."""
        if "placed" not in vars(self):
            return []
        found = self.engine.rows(
            f"SELECT problem, count, example, advice FROM {self.problems} ORDER BY problem"
        )
        return [
            f"{problem[0].upper()}{problem[1:]}: {count:,}, such as {example}. {advice}"
            for problem, count, example, advice in found
        ]

    @cached_property
    def placed(self) -> str:
        """A row per review, of the queries' items if any: item_id, position, utility, group_1, …"""
        dataset = self.catalog.dataset
        select = self._ranking.select(
            self.groups,
            only_items=None if self._covers_every_review() else self.weights,
            distinct_keys=self._distinct_keys,
        )
        costly = (dataset.reviewer_id is not None, dataset.order_by)
        checks = call("_rfair_check_columns", *(costly if self._thorough else (False, None)))
        extra = [*self.engine.value(f"SELECT {checks}"), _BUCKET, *self.extra]
        with progress("Ranking the reviews"):
            placed = self._table(self._ranking.narrow(select, self.groups, extra))
        names = self._group_names
        if names:
            given = dataset.order_by is None
            sound = call("_rfair_require_sound", placed, names, given, self.settings.max_groups)
            self.engine.run(f"FROM {sound}")
        return placed

    def ranked(self, group: Group, rows: str | None = None) -> str:
        """`placed`, or a slice of it, with one grouping as group_by and group_name."""
        return self._view(
            f"SELECT {literal(group.name)} AS group_by, group_{self.groups.index(group) + 1} "
            f"AS group_name, * FROM {rows or self.placed}"
        )

    @cached_property
    def item_rows(self) -> str:
        """The rows of `_rfair_item_rows`."""
        with_wre = self.settings.with_wre and self.catalog.dataset.utility is not None
        return self._per_slice("_rfair_item_rows", with_wre=with_wre)

    @cached_property
    def weights(self) -> str:
        """Each query's items and their attention: query, item_key, weight, shown."""
        if not self.has_queries:
            return self._table(f"FROM {call('_rfair_every_item', self.item_rows)}")
        attention, top_items = self.settings.item_attention, self.settings.top_items
        select = f"FROM {call('_rfair_query_weights', self._query_source(), attention, top_items)}"
        with blaming({"item_attention": attention, "queries": "query, item_id, position"}, []):
            self.engine.columns(select)
        return self._table(select)

    @cached_property
    def sums(self) -> str:
        """The rows of `_rfair_query_sums`."""
        return self._table(f"FROM {call('_rfair_query_sums', self.item_rows, self.weights)}")

    @cached_property
    def _unknown_items(self) -> str | None:
        """The warning on reviews whose item is not among the items, if that is looked into."""
        if not (self._thorough and "items" in self.catalog.dataset.readings):
            return None
        items = self._ranking.keyed("items", distinct_keys=True)
        reviews = self._ranking.select(distinct_keys=True)
        return self._table(render("views/unknown_items.sql", reviews=reviews, items=items))

    def _covers_every_review(self) -> bool:
        """Whether the queries leave no item out, so that the reviews need no filter."""
        if not self.has_queries:
            return True
        chosen = [each for each in self.catalog.queries if each.name in (self.query_names or [])]
        if all(query.filter_by for query in chosen) or not self._unknown_items:
            return False
        return not self.engine.rows(f"FROM {self._unknown_items}")

    @property
    def _group_names(self) -> list[str]:
        """The groupings as the checks take them. They read the labels from `placed`."""
        return ['1 AS "{}"'.format(group.name.replace('"', "'")) for group in self.groups]

    def _groups(self, group_by: GroupBy) -> list[Group]:
        groups: dict[str, Group] = {}
        for text in [group_by] if isinstance(group_by, str) else group_by:
            group = self.catalog.group(text) or self._ranking.group(*split_alias(text))
            if groups.setdefault(group.name, group) != group:
                raise RFairError(f"Two groupings are named {group.name}. Rename one with AS.")
        return list(groups.values())

    def _per_slice(self, macro: str, *, with_wre: bool) -> str:
        """A table of the macro's rows for every grouping, made from slices that fit in memory."""
        attention, top_k = self.settings.attention, self.settings.top_k
        if not self.groups:
            raise RFairError("There is no grouping. Pass group_by, or add one with add_group.")
        for group in self.groups:
            if group.labelled_top_k is not None and (top_k or math.inf) > group.labelled_top_k:
                raise _partly_labelled(group, f"Pass a top_k of at most {group.labelled_top_k}.")
        with blaming({"attention": attention}, ["position"]):
            self.engine.columns(f"SELECT ({attention}\n)::DOUBLE FROM range(1) AS t (position)")
        size = self.engine.value(f"SELECT count(*) FROM {self.placed}")
        wre_macro = wre_macro_for(size) if with_wre else None
        slices = math.ceil(size * _BYTES_PER_REVIEW / self.engine.memory_limit())
        table = None
        with progress("Measuring", total=len(self.groups) * slices) as advance:
            for rows in self._slices(slices):
                for group in self.groups:
                    measured = call(macro, self.ranked(group, rows), attention, top_k, wre_macro)
                    if table is None:
                        table = self._table(f"FROM {measured}")
                    else:
                        self.engine.run(f"INSERT INTO {table} FROM {measured}")
                    advance(1)
        return str(table)

    def _slices(self, count: int) -> Iterator[str]:
        """`placed` in parts that each hold whole lists."""
        if count == 1:
            yield self.placed
            return
        for number in range(count):
            with self.engine.scratch(
                f"SELECT item_id, position, utility, COLUMNS('^group_') FROM {self.placed} "
                f"WHERE bucket >= {_BUCKETS * number // count} "
                f"AND bucket < {_BUCKETS * (number + 1) // count}"
            ) as rows:
                yield rows

    @cached_property
    def query_names(self) -> list[str] | None:
        """The registered queries that were asked for, or None for a log."""
        given = [self.queries] if isinstance(self.queries, str | os.PathLike) else self.queries
        if not isinstance(given, list | tuple):
            return None
        names = list(dict.fromkeys(map(os.fspath, given)))
        registered = [query.name for query in self.catalog.queries]
        for name in names:
            if name not in registered:
                if given is not self.queries and self._is_log(name):
                    return None
                raise RFairError(f"There is no query '{name}'. {suggest(name, registered)}")
        return names

    def _query_source(self) -> str:
        if self.query_names is not None:
            views = [f"FROM {identifier(query_view(name))}" for name in self.query_names]
            return self._view(" UNION ALL ".join(views))
        if isinstance(self.queries, str | os.PathLike):
            return os.fspath(self.queries)
        return self._scratch.enter_context(self.engine.registered(self.queries))

    def _is_log(self, name: str) -> bool:
        tables = "SELECT count(*) FROM information_schema.tables WHERE lower(table_name) = lower(?)"
        return bool(re.search(r"\.\w+$", name) or self.engine.value(tables, [name]))

    def _table(self, select: str) -> str:
        return self._scratch.enter_context(self.engine.scratch(select))

    def _view(self, select: str) -> str:
        return self._scratch.enter_context(self.engine.scratch(select, kind="VIEW"))


def _partly_labelled(group: Group, advice: str) -> RFairError:
    return RFairError(
        f"The group {group.name} has labels for the first {group.labelled_top_k} reviews of each "
        f"item only. {advice} To label them all, infer it again without top_k."
    )
