"""The steps from the loaded tables to the first stages: sort once, and join the rest to the order.

    items ─ order ─ ranked_reviews ─ labelled_reviews
                    + slices, …      + groups

So a new grouping sorts nothing, and shares every stage that does not take its labels.
"""

from dataclasses import replace
from typing import Any

from rfair_sql._base.quoting import call
from rfair_sql._catalog.copies import has_placeholders, may_have_copies
from rfair_sql._catalog.loading.validation import match_check
from rfair_sql._catalog.views import results
from rfair_sql._db import templates
from rfair_sql._db.udfs import wre_macro_for
from rfair_sql._expressions.order_keys import sortable_check
from rfair_sql._expressions.repeatable import is_repeatable
from rfair_sql._pipeline.cache import Cache
from rfair_sql._pipeline.partitions import BUCKET
from rfair_sql._pipeline.plan import Inputs
from rfair_sql._pipeline.run import run
from rfair_sql._pipeline.step import Step
from rfair_sql._resolve import totals
from rfair_sql._resolve.by_reviewer import numbered_reviewers, reviewer_labels
from rfair_sql._resolve.columns import Columns
from rfair_sql._resolve.groups import NO_GROUPING
from rfair_sql._resolve.request import Request

_IN_EVERY_ORDER = {"unmatched": "_rfair_unmatched", "review_row": "source_row"}


def inputs_of(request: Request, cache: Cache) -> Inputs:
    """It reads a few facts of the data, such as whether its keys repeat, and sorts nothing yet."""
    # An order with ties serves a method that needs none.
    cache.has_ties |= request.columns.with_ties
    columns = replace(request.columns, with_ties=cache.has_ties)
    return _Sorting(replace(request, columns=columns), cache).inputs()


class _Sorting:
    def __init__(self, request: Request, cache: Cache) -> None:
        self._request, self._cache, self._engine = request, cache, cache.engine
        self._ranking, self._layout = request.ranking, request.ranking.layout
        self._is_repeatable = all(map(is_repeatable, self._layout.every_expression))
        self._steps: list[Step] = []
        self._every_item = self._add("items", _sql("items", item_id=self._ranking.item_sql))
        self._arguments: dict[str, object] = {"item_numbers": self._every_item}
        # Only the items that the queries return are measured. If they are few, no other is sorted.
        returned = self._returned_items() if request.searches else self._every_item
        self._size, whole_size = self._reviews_of(returned), self._reviews_of(self._every_item)
        self._measured_items = returned if self._size < whole_size else self._every_item
        self._only_items = returned if self._size < whole_size / 2 else None
        self._sorted_size = self._size if self._only_items else whole_size
        self._cleared = self._checks_passed()

    def inputs(self) -> Inputs:
        wanted = self._request.columns
        carried = Columns(options=wanted.options, carried=wanted.carried)
        groups = Columns(groups=wanted.groups, labels=wanted.labels)
        is_grouped = wanted.groups != [NO_GROUPING]
        reviewers = self._reviewers_for(groups) if is_grouped else None
        joins_rows = bool(wanted.carried) or (is_grouped and not reviewers)

        # `load` has checked this, but a file may have changed since.
        sides = self._ranking.sides(wanted.groups, wanted.options)
        for role in sorted(sides.keys() & self._ranking.dataset.readings.keys()):
            self._add("matches", match_check(self._layout, role))

        constants = {}
        # Joining a search's many columns, or a run's long ids, costs as much as sorting anew.
        is_run = "candidate_id" in wanted.carried
        is_wide = wanted.source_columns or self._request.attributes or is_run
        if is_wide or (joins_rows and not self._can_join_rows()):
            ranked = labelled = self._sort(wanted)
        else:
            order = self._sort(Columns(with_ties=wanted.with_ties))
            ranked = self._join_rows(order, carried) if wanted.carried else order
            if reviewers:
                labelled = self._join_reviewers(ranked, reviewers, groups)
            elif is_grouped:
                labelled = self._join_rows(ranked, groups)
            else:
                labelled, constants = ranked, {"group_1": NO_GROUPING.expression}
        self._arguments |= {
            "ranked_reviews": self._decoded(ranked),
            "labelled_reviews": self._decoded(labelled, **constants),
            "mismatches": None,  # The steps above raise them, before anything is sorted.
            "wre_macro": wre_macro_for(self._size),
        }
        if self._request.has_totals:
            select = totals.rows(self._request)
            rows = self._add("total_rows", select, is_repeatable=wanted.is_repeatable)
            self._arguments["total_rows"] = rows
        return Inputs(self._arguments, self._steps)

    def _reviewers_for(self, columns: Columns) -> str | None:
        """Notes the groups that read the reviewers alone. If all do, a subquery for those."""
        labels = reviewer_labels(self._ranking, columns)
        reviewers = numbered_reviewers(self._ranking) if labels else None
        if not (reviewers and self._has_distinct_keys("reviewers")):
            return None
        self._arguments |= {
            "reviewers_sql": reviewers,
            "reviewer_groupings": list(labels),
            "reviewer_groups": list(labels.values()),
        }
        return reviewers if len(labels) == len(columns.groups) else None

    def _returned_items(self) -> str:
        searches = self._request.searches
        if searches.log_name:
            queries = self._engine.evaluate("_rfair_scan_sql", searches.log_name)
            keys = self._every_item, "item_id", queries, "item_id", "queries"
            self._add("matches", f"FROM {call('_rfair_require_match', *keys)}", is_repeatable=False)
        else:
            # Not the stored views: in a read-only database, an earlier release's have no ties.
            key = self._layout.items_key
            selects = [results(self._engine, key, query) for query in searches.added]
            step = Step("queries", selects, searches.is_repeatable)
            self._steps.append(step)
            self._arguments["queries"] = queries = step.table
        select = _sql("returned_items", items=self._every_item, queries=queries)
        return self._add("items", select, is_repeatable=searches.is_repeatable)

    def _sort(self, columns: Columns) -> str:
        """These columns go through the sort, beside the order."""
        layout, carried = self._layout, columns.carried | _IN_EVERY_ORDER
        select = self._select(replace(columns, carried=carried), codes=self._every_item)
        if check := sortable_check(self._engine, select, self._ranking.order_by, "reviews"):
            self._add("sortable", check)
        is_recorded = not layout.order_by or self._ranking.recorded_key  # Those can be any number.
        order = _sql(
            "order",
            sorted=self._ranking.narrow(select, len(columns.groups), carried),
            items=self._every_item,
            constants=self._constants(),
            position_type="BIGINT" if is_recorded else "INTEGER",
            bucket=BUCKET,
            has_snapshots=bool(layout.snapshot),
        )
        # Whole rows take too much room to keep.
        may_keep = columns.is_repeatable and not columns.source_columns
        return self._add("order", order, is_repeatable=may_keep)

    def _join_rows(self, rows: str, columns: Columns) -> str:
        names = {name: f"_rfair_carried_{name}" for name in columns.carried}
        names |= {f"group_{n}": f"_rfair_group_{n}" for n in range(1, len(columns.groups) + 1)}
        further = self._select(columns)
        select = _sql("joined", rows=rows, further=further, columns=names, size=self._sorted_size)
        return self._add("joined", select, is_repeatable=columns.is_repeatable)

    def _join_reviewers(self, rows: str, reviewers: str, groups: Columns) -> str:
        rows = f"(SELECT * EXCLUDE (unmatched) FROM {rows})"
        select = call("_rfair_by_reviewer_sql", rows, reviewers, groups.labels)
        return self._add("joined", f"FROM query({select})")

    def _decoded(self, rows: str, **constants: str) -> str:
        constants |= self._constants() | self._request.columns.absent
        select = _sql("decoded", rows=rows, items=self._measured_items, constants=constants)
        self._steps.append(step := Step("reviews", [select], kind="VIEW"))
        return step.table

    def _select(self, columns: Columns, **options: Any) -> str:
        sides = self._ranking.sides(columns.groups, columns.options)
        distinct_keys = all(map(self._has_distinct_keys, sides))
        return columns.select(
            self._ranking,
            only_items=self._only_items,
            distinct_keys=distinct_keys,
            **self._cleared | options,
        )

    def _checks_passed(self) -> dict[str, bool]:
        """Arguments that spare each later query the search for what is not there."""
        cleared = {}
        if self._layout.adopts_reviewer:
            cleared["is_adopted"] = self._fact(has_placeholders(self._ranking))
        # Ids that are unique among all reviews are so in each list, and then no item need be read.
        is_global = self._layout.review_id and not (self._only_items or cleared.get("is_adopted"))
        scopes: list[dict[str, object]] = [{"item_id": "1"}] if is_global else []
        scopes.append({"only_items": self._only_items})
        has_suspects = self._layout.may_drop_copies and all(
            self._fact(may_have_copies(self._ranking, **scope, **cleared)) for scope in scopes
        )
        return cleared | {"keep_repeats": not has_suspects}

    def _constants(self) -> dict[str, str]:
        """The columns that are the same in every row, and so are not stored."""
        request, found = self._request, {}
        if not self._layout.snapshot:
            found["snapshot"] = "false"
        if not request.columns.with_ties:
            found |= dict.fromkeys(["tie_first", "tie_last"], "NULL::INTEGER")
        if self._cleared["keep_repeats"]:
            found["copies"] = "0"
        if not request.catalog.dataset.has_exposure:
            found["observed"] = "NULL::DOUBLE"
        return found

    def _can_join_rows(self) -> bool:
        """A join costs more than a wider sort, and pays only when the order is used again."""
        has_every_row = self._cleared["keep_repeats"] and not self._layout.dedupe
        is_worth_it = self._is_repeatable and self._cache.is_lasting and has_every_row
        return is_worth_it and bool(self._fact(_sql("has_row_numbers")))

    def _has_distinct_keys(self, role: str) -> bool:
        is_derived = role not in self._ranking.dataset.readings
        return is_derived or not self._fact(self._ranking.repeats(role))

    def _reviews_of(self, items: str) -> int:
        return int(self._fact(f"SELECT coalesce(sum(reviews), 0) FROM {items}"))

    def _fact(self, select: str) -> Any:
        table = self._add("fact", select)
        run(self._steps, self._cache)
        return self._engine.value(f"FROM {table}")

    def _add(self, name: str, select: str, *, is_repeatable: bool = True) -> str:
        self._steps.append(step := Step(name, [select], is_repeatable and self._is_repeatable))
        return step.table


def _sql(template: str, **values: object) -> str:
    return templates.render(f"sorting/{template}.sql", **values)
