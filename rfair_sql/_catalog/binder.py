"""Binds users' SQL to the loaded tables: whose column a name is, and how it must be converted."""

from collections.abc import Collection
from functools import cached_property

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._catalog.catalog import Dataset, Group
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import ROLES, Expression, as_expression
from rfair_sql._expressions.mentions import Mention
from rfair_sql._io import UsedColumn, read_unread

_NUMBERS = ("utility", "exposure", "position_column")
# Under these, a cast may never meet the values that it would fail on.
_GUARDS = ("CASE_EXPR", "OPERATOR_TRY", "CONJUNCTION_AND", "CONJUNCTION_OR")


class Binder:
    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self.engine, self.dataset, self.layout = engine, dataset, dataset.layout
        self._labels: dict[str, str] = {}

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The columns of each relation that was read, by role."""
        read = [role for role in ROLES if role in self.dataset.readings]
        return {role: list(self.engine.columns(f"FROM rfair_{role}")) for role in read}

    @property
    def every_column(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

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
