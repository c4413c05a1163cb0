"""Builds the SQL that ranks and groups the loaded reviews, with the macro that the shell uses."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import Struct, call, identifier, literal
from rfair_sql._catalog.catalog import Dataset, Group
from rfair_sql._catalog.runs import system_sql
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import ROLES, Expression, as_expression
from rfair_sql._expressions.mentions import Mention
from rfair_sql._io import UsedColumn, read_unread

NOT_LABELLED = "not labelled"
_NUMBERS = ("utility", "exposure", "position_column")
_RANKING_OPTIONS = (
    *("item_id", "reviewer_id", "review_id", "snapshot", "keep_repeats", "dedupe"),
    *("order_by", "position_column", "ties", "utility"),
)
# Under these, a cast may never meet the values that it would fail on.
_GUARDS = ("CASE_EXPR", "OPERATOR_TRY", "CONJUNCTION_AND", "CONJUNCTION_OR")


class ReviewCounts(NamedTuple):
    counted_items: str | None
    counted_key: str
    review_count: str | None


class Ranking:
    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self.engine, self.dataset, self.layout = engine, dataset, dataset.layout
        self._labels: dict[str, str] = {}

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The columns of each relation that was read, by role."""
        read = [role for role in ROLES if role in self.dataset.readings]
        return {role: list(self.engine.columns(f"FROM rfair_{role}")) for role in read}

    @cached_property
    def expressions(self) -> dict[str, str]:
        """Those of the layout, as they can be bound."""
        return {name: self._untyped(sql, name) for name, sql in self.layout.expressions.items()}

    @property
    def order_by(self) -> str | None:
        return self.expressions.get("order_by")

    @property
    def every_column(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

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

    def typed(self, text: str) -> str:
        """An option's text as SQL."""
        self.read_named(text)
        sql = as_expression(text, self.every_column)
        self.read_named(sql)  # Unquoted column names may have kept the text from parsing.
        return sql

    def read_named(self, text: str, roles: Collection[str] = ROLES) -> None:
        """Reads any column in `text` that a preset left unread."""
        for role, reading in self.dataset.readings.items():
            named = [name for name in reading.unread if Expression(text).reads(name, role)]
            if (
                role in roles
                and named
                and read_unread(self.engine, f"rfair_{role}", reading, named)
            ):
                vars(self).pop("columns", None)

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

    def view(self, groups: Sequence[Group], *, slice_by: str | None = None) -> str:
        """The query behind `rfair_ranked`. `slice_by` adds `rfair_slice`."""
        first = {
            "item_id": "_rfair_item",
            "position": "_rfair_position::BIGINT",
            "utility": "_rfair_utility",
        }
        first |= {group.name: f"_rfair_group_{number}" for number, group in enumerate(groups, 1)}
        last = {
            # These names are ours, so the macros can read them with no option given.
            "rfair_snapshot": self.layout.snapshot and "_rfair_snapshot",
            "rfair_exposure": self.dataset.has_exposure and "_rfair_observed",
            "rfair_viewers": self.viewers and "_rfair_carried_viewers",
            "reviewer_id": self.layout.has_authors and "_rfair_person",
            "snapshot": self.layout.snapshot and "_rfair_snapshot",
            "exposure": self.dataset.has_exposure and "_rfair_observed",
            "rfair_unlabelled": _unlabelled(groups),
            "rfair_system": system_sql(self.engine, self.dataset),
            "rfair_complete": self.layout.complete and "true",
            "rfair_review_count": self.review_counts.counted_items and "_rfair_count",
            "rfair_slice": slice_by and "_rfair_carried_slice",
            "tie_first": "coalesce(_rfair_tie_first, _rfair_position::BIGINT)",
            "tie_last": "coalesce(_rfair_tie_last, _rfair_position::BIGINT)",
        }
        carried = {
            "slice": slice_by and self.engine.expression(self.labels(slice_by, "slice_by")),
            "viewers": self.viewers,
        }
        select = self.select(
            groups,
            options={"slice_by": slice_by} if slice_by else {},
            carried={name: sql for name, sql in carried.items() if sql},
            with_ties=True,
        )
        last["rfair_time"] = self._time_in_order(select)
        columns = {name.lower(): (name, identifier(name)) for name in self.columns["reviews"]}
        columns |= {name: (name, value) for name, value in last.items() if isinstance(value, str)}
        taken = set(map(str.lower, first))
        kept = first | dict(column for name, column in columns.items() if name not in taken)
        listed = ", ".join(f"{value} AS {identifier(name)}" for name, value in kept.items())
        return f"SELECT {listed} FROM ({select}) AS reviews{self._join_of_counts()}"

    def _time_in_order(self, select: str) -> str | None:
        """SQL for the order's first key, if it may be a time that the macros would not find."""
        if not self.layout.order_by:
            return None
        key = self.engine.evaluate("_rfair_order_terms", self.layout.order_by)[0]["key"]
        if Expression(key).is_column("date"):
            return None
        type_ = self.engine.columns(select)["_rfair_order_1"]
        time: str | None = self.engine.evaluate("_rfair_key_time_sql", self.order_by, type_)
        return time

    def _join_of_counts(self) -> str:
        if not self.review_counts.counted_items:
            return ""
        evaluate = self.engine.evaluate
        counts = evaluate("_rfair_review_counts_sql", *self.review_counts)
        key = evaluate("_rfair_key_sql", "_rfair_item")
        return f" LEFT JOIN {counts} AS _rfair_counts ON _rfair_counts._rfair_key = {key}"

    def require_parsed(self, sql: str | None, option: str, roles: Collection[str] = ROLES) -> None:
        """Converts, for good, the stored columns in `sql` that hold numbers or dates as text."""
        for mention, column in self._columns_in(sql, option, roles):
            need = mention.need if column.is_text else None
            if need == "list" or not mention.as_text:
                is_number = option in _NUMBERS and not mention.taker
                column.convert("number" if is_number else need or "order")

    def parsed(self, sql: str, option: str) -> str:
        """The same SQL with those conversions inside it, so that nothing stored changes."""
        conversions = {
            mention.path: column.conversion(mention.need or "order")
            for mention, column in self._columns_in(sql, option, ROLES)
            if column.is_text and (mention.need == "list" or not mention.as_text)
        }
        return self._untyped(Expression(sql, option).replacing(conversions), option)

    def _untyped(self, sql: str, option: str) -> str:
        """With NULL for a column of no values, which `coalesce` can then mix with any type."""
        expression = Expression(sql, option)
        return expression.replacing(
            {
                mention.path: "NULL"
                for role, mention in self.uses(expression)
                if mention.is_mixed
                and (reading := self.dataset.readings.get(role))
                and UsedColumn(
                    self.engine, f"rfair_{role}", reading, mention.within(role), option
                ).is_empty
            }
        )

    def label_sql(self, group: Group) -> str:
        if group.method:
            return group.expression
        return self.labels(group.expression, f"The group {group.name}")

    def labels(self, sql: str, option: str) -> str:
        """As `parsed`, but a column that only gives labels may hold anything."""
        if sql not in self._labels:
            used = self._columns_in(sql, option, ROLES)
            as_text = {mention.path for mention, _ in used if mention.as_text and not mention.need}
            conversions = {}
            for mention, column in used:
                if not mention.taker:
                    column.note_stray_words()
                elif mention.path not in as_text and column.is_text and mention.need:
                    conversions[mention.path] = column.conversion(mention.need)
            self._labels[sql] = self._untyped(
                Expression(sql, option).replacing(conversions), option
            )
        return self._labels[sql]

    def _columns_in(
        self, sql: str | None, option: str, roles: Collection[str]
    ) -> list[tuple[Mention, UsedColumn]]:
        """Those of the tables that were read. Refuses a cast that is bound to fail."""
        expression, found = Expression(sql or "NULL", option), []
        is_guarded = any(
            node["type"] in _GUARDS or node.get("function_name") == "if"
            for node in expression.nodes
        )
        for role, mention in self.uses(expression, roles=roles):
            if reading := self.dataset.readings.get(role):
                path = mention.within(role)
                alias = role if path != mention.path else None
                column = UsedColumn(self.engine, f"rfair_{role}", reading, path, option, alias)
                if not is_guarded and column.is_text and (type_ := mention.strict_cast):
                    column.require_castable(type_)
                found.append((mention, column))
        return found

    def uses(
        self, expression: Expression, *, alone: bool = False, roles: Collection[str] = ROLES
    ) -> list[tuple[str, Mention]]:
        """Each column's table: the first that has it or, with `alone`, the only."""
        uses = []
        for mention in expression.mentions:
            name = mention.path[0]
            having = [
                role
                for role, columns in self.columns.items()
                if role in roles and name in map(str.lower, columns)
            ]
            if name in roles and len(mention.path) > 1:
                having = [name]
            if alone and len(having) > 1:
                choices = " or ".join(f"{role}.{name}" for role in having)
                raise RFairError(
                    f"{expression.name} uses {literal(name)}, which is ambiguous. Write {choices}."
                )
            uses += [(role, mention) for role in having[:1]]
        return uses


def _unlabelled(groups: Sequence[Group]) -> str | None:
    """SQL for the map that `_rfair_unlabelled_sql` reads."""
    entries = [
        f"{literal(group.name.lower())}: CASE WHEN _rfair_group_{number} = {literal(NOT_LABELLED)} "
        f"AND coalesce(_rfair_position > {depth}, true) THEN {depth} END"
        for number, group in enumerate(groups, 1)
        if (depth := group.labelled_top_k)
    ]
    return f"MAP {{{', '.join(entries)}}}" if entries else None


def _by_option(groups: Sequence[Group]) -> dict[str, str]:
    return {f"The group {group.name}": group.expression for group in groups}


def _structs(carried: Mapping[str, str]) -> list[Struct]:
    return [Struct(name=name, sql=sql) for name, sql in carried.items()]
