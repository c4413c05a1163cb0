"""Builds the SQL that ranks and groups the loaded reviews, with the macro that the shell uses."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import Struct, call
from rfair_sql._catalog.binder import Binder
from rfair_sql._catalog.catalog import Group
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import Expression

_RANKING_OPTIONS = (
    *("item_id", "reviewer_id", "review_id", "snapshot", "keep_repeats", "dedupe"),
    *("order_by", "position_column", "ties", "utility"),
)


class ReviewCounts(NamedTuple):
    counted_items: str | None
    counted_key: str
    review_count: str | None


class Ranking(Binder):
    @cached_property
    def expressions(self) -> dict[str, str]:
        """Those of the layout, as they can be bound."""
        return {name: self._untyped(sql, name) for name, sql in self.layout.expressions.items()}

    @property
    def order_by(self) -> str | None:
        return self.expressions.get("order_by")

    @property
    def has_review_count(self) -> bool:
        """Whether the items have a column of that name that is the user's own."""
        has_count = "review_count" in map(str.lower, self.columns.get("items", []))
        return has_count and not self.dataset.derives_review_count

    @property
    def review_counts(self) -> ReviewCounts:
        """Where to find what may show a cut."""
        if self.dataset.totals:
            return ReviewCounts("rfair_totals", "item_id", None)
        given = self.dataset.review_count
        is_known = (given or self.has_review_count) and not self.layout.complete
        return ReviewCounts("rfair_items" if is_known else None, self.layout.items_key, given)

    def sides(self, groups: Sequence[Group], options: Mapping[str, str]) -> dict[str, str]:
        """The tables that these and the layout need joined, each with an option that needs it."""
        found: dict[str, str] = {}
        for name, sql in {**self.layout.expressions, **options}.items():
            found |= {role: name for role, _ in self.uses(Expression(sql, name))}
        for name, sql in _by_option(groups).items():
            found |= {role: name for role, _ in self.uses(Expression(sql, name), alone=True)}
        return {role: name for role, name in found.items() if role != "reviews"}

    def select(
        self, groups: Sequence[Group] = (), *, options: Mapping[str, str] = {}, **others: Any
    ) -> str:
        """As `unchecked_select`, but an option that cannot be bound is refused by name."""
        select = self.unchecked_select(groups, options=options, **others)
        self.require_valid(select, groups, options)
        return select

    def unchecked_select(
        self,
        groups: Sequence[Group] = (),
        *,
        labels: Sequence[str] | None = None,
        options: Mapping[str, str] = {},
        carried: Mapping[str, str] = {},
        distinct_keys: bool = False,
        **arguments: object,
    ) -> str:
        """The query of `_rfair_ranking_sql`, which joins only the tables that are needed.

        `carried` is the SQL for further columns, by name, and `options` is the users' SQL in it.
        `labels` is the result of `label_sql` for each group, if that is known.
        `arguments` are the macro's own, and come before what the layout says.
        """
        layout, sides = self.layout, self.sides(groups, options)
        if "reviewers" in sides and layout.reviewer_id is None:
            raise RFairError("The reviews have no reviewer column. Name it with reviewer_id.")
        loaded = {name: getattr(layout, name) for name in _RANKING_OPTIONS} | self.expressions
        loaded |= {
            "exposure": self._logged("sum(_rfair_impressions)") or loaded.get("exposure"),
            "is_adopted": layout.adopts_reviewer,
            "adopts": False,
        }
        loaded |= {f"{role}_sql": self.keyed(role, distinct_keys=distinct_keys) for role in sides}
        group_by = list(labels or map(self.label_sql, groups))
        select: str = self.engine.evaluate(
            "_rfair_ranking_sql", "rfair_reviews", group_by, _structs(carried), **loaded | arguments
        )
        return select

    def require_valid(
        self, select: str, groups: Sequence[Group], options: Mapping[str, str]
    ) -> None:
        layout = self.layout
        given = {**layout.expressions, **_by_option(groups), **options, "item_id": layout.item_id}
        require_valid(self.engine, select, given, self.every_column)

    @property
    def viewers(self) -> str | None:
        """SQL for a list of the viewer of each of a review's impressions."""
        return self.dataset.viewer_id and self._logged("flatten(list(_rfair_viewers))")

    def _logged(self, aggregate: str) -> str | None:
        """SQL for an aggregate over a review's rows of `rfair_impressions`."""
        if not self.dataset.impressions:
            return None
        keys = {"review_id": self.layout.review_id, "snapshot": self.layout.snapshot}
        matches = " AND ".join(
            f"_rfair_counts._rfair_{name} = "
            + self.engine.evaluate("_rfair_key_sql", self.engine.expression(key))
            for name, key in keys.items()
            if key
        )
        counts = "rfair_impressions AS _rfair_counts"
        return f"(SELECT {aggregate} FROM {counts} WHERE {matches})"

    def keyed(self, role: str, *, distinct_keys: bool = False) -> str:
        arguments = f"rfair_{role}", self.layout.key_of(role), role
        return str(
            self.engine.evaluate("_rfair_keyed_sql", *arguments, distinct_keys=distinct_keys)
        )

    def repeats(self, role: str) -> str:
        """A query for whether some keys of the items or reviewers cannot be told apart."""
        number = self.engine.evaluate("_rfair_author_sql", self.key_sql(role))
        return f"SELECT count(DISTINCT {number}) < count(*) FROM rfair_{role} AS {role}"

    @property
    def recorded_key(self) -> str | None:
        """The column that the order consists of, if that may hold recorded positions."""
        key: str | None = self.engine.evaluate("_rfair_recorded_key", self.layout.order_by)
        return key

    @property
    def item_sql(self) -> str:
        return self.engine.expression(self.layout.item_id)

    def key_sql(self, role: str) -> str:
        return self.engine.expression(self.layout.key_of(role))

    def narrow(self, select: str, group_count: int, carried: Mapping[str, str] = {}) -> str:
        """The columns of `_rfair_narrow_sql`."""
        arguments = select, group_count, _structs(carried)
        return str(self.engine.evaluate("_rfair_narrow_sql", *arguments, order_by=self.order_by))

    def valid_rows(self, narrow: str) -> str:
        """The same rows, or an error on the first bad one."""
        valid = call("_rfair_valid_rows", "_rfair_narrow", has_snapshots=bool(self.layout.snapshot))
        return f"WITH _rfair_narrow AS ({narrow}) FROM {valid}"


def _by_option(groups: Sequence[Group]) -> dict[str, str]:
    return {f"The group {group.name}": group.expression for group in groups}


def _structs(carried: Mapping[str, str]) -> list[Struct]:
    return [Struct(name=name, sql=sql) for name, sql in carried.items()]
