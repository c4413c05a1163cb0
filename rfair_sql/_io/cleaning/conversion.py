"""Makes sure that numbers and dates are never taken as text by an expression that uses them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.words import excerpt
from rfair_sql._db.engine import Engine
from rfair_sql._io.cleaning.column import Column, Problem, is_present
from rfair_sql._io.cleaning.type_inference import Need, judge, judge_for
from rfair_sql._io.reading import Reading
from rfair_sql._io.relation import convert, view_sql

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# A column of labels is meant to hold numbers if this share of its rows do.
_MOSTLY = 0.8
# Only an id can be too long for a DOUBLE.
_CASTS = [("BIGINT", "DOUBLE"), ("DOUBLE", "DOUBLE"), ("TIMESTAMP", "TIMESTAMP")]


def require_parsed(
    engine: Engine, name: str, reading: Reading, path: Sequence[str], *, option: str
) -> None:
    """Converts a column that holds numbers or dates as text, or says why it cannot."""
    UsedColumn(engine, name, reading, path, option).convert("order")


@dataclass(frozen=True)
class UsedColumn:
    """A column, or a field in one, that an option uses. One that the table lacks is ignored.

    Warnings are added to `reading`.
    """

    engine: Engine
    table: str
    reading: Reading
    path: Sequence[str]
    option: str
    alias: str | None = None
    """The table's name in the option, and so in the SQL for it."""

    @property
    def is_text(self) -> bool:
        return self._type == "VARCHAR" or (self._type == "JSON" and len(self.path) > 1)

    @property
    def is_empty(self) -> bool:
        """Whether it is stored, and has rows but no value: its type is then a mere guess."""
        if not self._type or self.is_text or len(self.path) > 1:
            return False
        has_value = f"EXISTS (FROM {self.table} WHERE {identifier(self.path[0])} IS NOT NULL)"
        return not view_sql(self.engine, self.table) and self.engine.value(
            f"SELECT EXISTS (FROM {self.table}) AND NOT {has_value}"
        )

    def conversion(self, need: Need) -> str | None:
        """SQL that reads the text as what it holds, if that is not text."""
        if not self.is_text or not self._column.sample:
            return None
        verdict = judge_for(need, self._column, self.reading)
        if verdict.problem and (need == "number" or not self._is_key):
            raise RFairError(self._explained(verdict.problem))
        self._note(verdict.warning)
        return verdict.sql

    def convert(self, need: Need) -> None:
        """Makes the conversion for good."""
        view = view_sql(self.engine, self.table)
        if not self.is_text:
            if view and self._type and len(self.path) == 1:
                self._refuse_later_text(view)
            return
        sql = self.conversion(need)
        if not self._column.sample and len(self.path) == 1 and not self._is_key:
            sql = "NULL::BIGINT[]" if need == "list" else "NULL::BIGINT"
        if sql is None:
            return
        if self._is_key:
            raise RFairError(
                f"{self._use} it is an id, and so is kept as text, where 10 comes before 9. Write "
                f"{self._shortest(sql)} for its value, or {self._quoted}::VARCHAR for text."
            )
        if len(self.path) > 1:
            raise RFairError(
                f"{self._use} it holds numbers or dates as text. Write {self._shortest(sql)} for "
                f"its value, or {self._quoted}::VARCHAR for text."
            )
        if view:  # Its source may gain a value that this conversion would turn into NULL.
            is_lost = is_present(self._column.trimmed)
            sql = f"coalesce({sql}, CASE WHEN {is_lost} THEN error({self._has_changed}) END)"
        self._replace_with(sql)

    def require_castable(self, type_: str) -> None:
        """DuckDB would name neither the column's file nor the row."""
        if not self.is_text:
            return
        text = self._column.sql
        if not (
            failed := self.engine.rows(
                f"SELECT {text}, source_row FROM {self._column.relation} WHERE {text} IS NOT NULL "
                f"AND try_cast({text} AS {type_}) IS NULL ORDER BY source_row LIMIT 1"
            )
        ):
            return
        verdict = judge_for("order", self._column, self.reading)
        advice = f"Correct them, or leave them empty with try_cast({self._quoted} AS {type_})"
        if verdict.sql and not self._is_key and len(self.path) == 1:
            advice = "Leave the cast out, and the column is read as what it holds"
        ((value, row),) = failed
        cannot = Problem(f"not all its values can be cast to {type_}", value, row, advice)
        raise RFairError(self._explained(verdict.problem or cannot))

    def note_stray_words(self) -> None:
        """For a column whose values are labels, and so may be anything."""
        if not self.is_text or self._is_key:
            return
        sample = self._column.sample
        numbers = sum(copies for value, copies in sample.items() if _PLAIN_NUMBER.fullmatch(value))
        problem = numbers > _MOSTLY * sample.total() and judge(self._column, self.reading).problem
        if problem and re.search(r"[^\d.,]", problem.value):
            self._note(
                f"The column '{self._name}' of {self.reading.origin} is mostly numbers, but holds "
                f"{excerpt(problem.value)} in {self._place(problem.row)}. It is its own group."
            )

    @cached_property
    def _found(self) -> tuple[str, str | None]:
        columns = self.engine.columns(f"FROM {self.table}").items()
        wanted = self.path[0].lower()
        return next((each for each in columns if each[0].lower() == wanted), ("", None))

    @property
    def _name(self) -> str:
        return ".".join([self._found[0], *self.path[1:]])

    @property
    def _quoted(self) -> str:
        parts = filter(None, [self.alias, self._found[0], *self.path[1:]])
        return ".".join(map(identifier, parts))

    @property
    def _relation(self) -> str:
        return f"{self.table} AS {self.alias}" if self.alias else self.table

    @cached_property
    def _type(self) -> str | None:
        if len(self.path) == 1 or self._found[1] is None:
            return self._found[1]
        try:
            select = f"SELECT {self._quoted} AS field FROM {self._relation}"
            return self.engine.columns(select)["field"]
        except RFairError:  # The whole query's error says which option has the mistake.
            return None

    @cached_property
    def _column(self) -> Column:
        sql = f"({self._quoted} ->> '$')" if self._type == "JSON" else self._quoted
        return Column(self.engine, self._relation, sql, self._name, "source_row")

    @property
    def _is_key(self) -> bool:
        return self._name.lower() in map(str.lower, self.reading.keys)

    @property
    def _use(self) -> str:
        return f"{self.option} uses the column '{self._name}' of {self.reading.origin}, but"

    @property
    def _has_changed(self) -> str:
        return literal(
            f"The column '{self._name}' of {self.reading.origin} holds text that it did not "
            "when it was loaded. Load the data again."
        )

    def _refuse_later_text(self, view: str) -> None:
        """A file or table behind a view can be rewritten. DuckDB settles this as it plans."""
        if self._has_changed not in view and self._type != "JSON" and self._name != "source_row":
            is_text = f"typeof({self._quoted}) IN ('VARCHAR', 'JSON')"
            self._replace_with(
                f"CASE WHEN {is_text} THEN error({self._has_changed}) ELSE {self._quoted} END"
            )

    def _replace_with(self, sql: str) -> None:
        unqualified = sql.replace(self._quoted, identifier(self._name))
        convert(self.engine, self.table, self._name, unqualified)

    def _shortest(self, conversion: str) -> str:
        """A cast, if one gives the same values."""
        typed = ".".join(filter(None, [self.alias, self._name]))
        typed = typed if re.fullmatch(r"[a-zA-Z][\w.]*", typed) else self._quoted
        for type_, compared in _CASTS[not self._is_key :]:
            is_same = f"try_cast({self._quoted} AS {type_}) = try_cast({conversion} AS {compared})"
            if self._column.always(f"coalesce({is_same}, false)"):
                return f"{typed}::{type_}"
        return " ".join(conversion.split())

    def _note(self, warning: str | None) -> None:
        if warning and warning not in self.reading.warnings:
            self.reading.warnings.append(warning)

    def _explained(self, problem: Problem) -> str:
        first = f"The first is {excerpt(problem.value)}, in {self._place(problem.row)}"
        return f"{self._use} {problem.fault}. {first}. {problem.advice}."

    def _place(self, row: int) -> str:
        parts = ["filename"] * (len(self.reading.paths) > 1)
        parts += ["sheet"] * (self.reading.options["sheet"] == "*")
        if not (
            parts := [each for each in parts if each in self.engine.columns(f"FROM {self.table}")]
        ):
            return f"data row {row:,}"
        part = f"concat_ws(', ', {', '.join(parts)})"
        ((file, row),) = self.engine.rows(
            f"SELECT any_value({part}), count(*) FROM {self.table} WHERE source_row <= $1 "
            f"AND {part} = (SELECT any_value({part}) FROM {self.table} WHERE source_row = $1)",
            [row],
        )
        return f"data row {row:,} of {file}"
