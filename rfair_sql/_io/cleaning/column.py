"""A column of text under study, and the verdict on what it holds."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from rfair_sql._base.quoting import literal
from rfair_sql._db.engine import Engine

# Missing among numbers and dates, in lower case. Among labels, most of these are labels.
MISSING = [
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "none", "nil"),
    *("\\n", "-", "--", "–", "—", "?", ".", "0000-00-00", "0000-00-00 00:00:00"),
]
_SAMPLE_ROWS = 5_000
_SAMPLE_VALUES = 300


@dataclass(frozen=True)
class Problem:
    """Why a column cannot rank: what it holds, the first value at fault and its row, the fix."""

    fault: str
    value: str
    row: int
    advice: str


@dataclass(frozen=True)
class Verdict:
    """With neither `sql` nor `problem`, the column is plain text."""

    sql: str | None = None
    problem: Problem | None = None
    warning: str | None = None
    keeps_labels: bool = True
    decimal: str | None = None
    """The decimal mark, if the values prove it."""
    is_in_doubt: bool = False
    """Whether the other decimal mark would give other numbers."""


@dataclass(frozen=True)
class Column:
    engine: Engine
    relation: str
    sql: str
    name: str
    row_sql: str
    is_stored_as_number: bool = False

    @property
    def trimmed(self) -> str:
        return f"trim({self.sql})"

    @cached_property
    def sample(self) -> Counter[str]:
        """Values from the first rows that have any, with the number of rows that hold each."""
        rows = self.engine.rows(
            f"SELECT value, count(*) FROM (SELECT left({self.sql}, 100) AS value "
            f"FROM {self.relation} WHERE {is_present(self.sql)} LIMIT {_SAMPLE_ROWS}) "
            f"GROUP BY value ORDER BY 2 DESC, hash(value) LIMIT {_SAMPLE_VALUES}"
        )
        return Counter({value.strip(): copies for value, copies in rows if value.strip()})

    @property
    def example(self) -> str:
        return next(iter(self.sample))

    def is_often(self, pattern: re.Pattern[str]) -> bool:
        """Whether over a third of the rows match, or of the distinct values."""
        matching = [copies for value, copies in self.sample.items() if pattern.fullmatch(value)]
        return len(matching) > len(self.sample) / 3 or sum(matching) > self.sample.total() / 3

    def always(self, condition: str) -> bool:
        """Whether a condition holds in every row that has a value."""
        return not self.engine.value(
            f"SELECT count(*) FROM {self.relation} "
            f"WHERE {self.sql} IS NOT NULL AND NOT ({condition})"
        )

    @contextmanager
    def values(self) -> Iterator["Values"]:
        with self.engine.scratch(
            f"SELECT {self.trimmed} AS value, count(*) AS copies, min({self.row_sql}) AS first_row "
            f"FROM {self.relation} WHERE {is_present(self.trimmed)} GROUP BY ALL"
        ) as table:
            yield Values(self.engine, table)


@dataclass(frozen=True)
class Values:
    """The distinct values of a column, less the missing ones. Conditions are SQL in `value`."""

    engine: Engine
    table: str

    def count(self, condition: str = "true") -> int:
        """The number of rows that meet a condition."""
        return self.engine.value(f"SELECT sum(copies) FROM {self.table} WHERE {condition}") or 0

    def any(self, condition: str) -> bool:
        return bool(self.engine.rows(f"SELECT 1 FROM {self.table} WHERE {condition} LIMIT 1"))

    def problem(self, condition: str, fault: str, advice: str) -> Verdict:
        """A refusal that shows the first value to meet a condition."""
        ((value, row),) = self.engine.rows(
            f"SELECT value, first_row FROM {self.table} WHERE {condition} ORDER BY 2 LIMIT 1"
        )
        return Verdict(problem=Problem(fault, value, row, advice))

    def unparsed(self, condition: str, kind: str, advice: str, *, is_count: bool = True) -> Verdict:
        bad, total = self.count(condition), self.count()
        fault = (
            f"{f'{bad:,}' if is_count else 'some'} of its {total:,} values cannot be read as {kind}"
        )
        return self.problem(condition, fault, advice)


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def is_present(text: str) -> str:
    return f"NOT contains({literal(MISSING)}, lower(left({text}, 20)))"
