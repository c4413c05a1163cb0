"""Reviews, reviewers and items on their way to the tasks: few columns, and keys as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, StringType

from rfair_sql import _templates
from rfair_sql._engine import Engine
from rfair_sql._expressions import as_expression, blaming, mentions
from rfair_sql._quoting import call, identifier
from rfair_sql.spark._sources import numbered
from rfair_sql.spark._tasks import PART, Step, column, run_step

# In name.lower(), the parser takes the column for a schema.
_CHAINED_CALL = r'(\w+)"?\.\w+\('
_NOT_CONTENT = ("source_row", "filename", "rowid", PART)


@dataclass
class Tables:
    """The DataFrames of one call by role, and the driver's DuckDB, which holds no rows."""

    engine: Engine
    frames: dict[str, DataFrame]
    memory_limit: str

    def __post_init__(self) -> None:
        self.frames = {role: numbered(frame, role) for role, frame in self.frames.items()}

    def needed(self, role: str, expressions: Iterable[str | None]) -> list[str]:
        """The columns of a table that the expressions may mean."""
        paths: list[tuple[str, ...]] = []
        for text in filter(None, expressions):
            paths += [each.path for each in mentions(self.engine, text, option="An option")]
            paths += [(name,) for name in re.findall(_CHAINED_CALL, text.lower())]
        columns: list[str] = self.frames[role].columns
        if (role,) in paths:  # The whole row.
            return columns
        names = {path[0] for path in paths} | {path[1] for path in paths if path[0] == role}
        return [name for name in columns if name.lower() in names | {"source_row"}]

    def declare(self, role: str, needed: list[str]) -> None:
        """Makes an empty table on the driver, so that options are checked before any work."""
        frame = self.frames[role]
        typed = frame.select(*map(column, needed)).limit(0).toArrow()
        columns = {name: typed[name] if name in needed else pa.nulls(0) for name in frame.columns}
        with self.engine.registered(pa.table(columns)) as source:
            self.engine.run(f"CREATE OR REPLACE TABLE rfair_{role} AS FROM {source}")

    def key(self, role: str, option: str, text: str) -> str:
        """The option as SQL, once it is known to work on the table."""
        columns = self.frames[role].columns
        expression = as_expression(text, columns)
        self.declare(role, self.needed(role, [expression]))
        with blaming({f"{option}, in the {role},": expression}, columns):
            self.engine.columns(f"SELECT {self._sql(expression)} FROM rfair_{role} AS {role}")
        return expression

    def with_keys(self, role: str, frame: DataFrame, keys: dict[str, str]) -> DataFrame:
        """Adds a column for each key, as text. DuckDB works out all but plain ones."""
        plain = {
            identifier(field.name).lower(): column(field.name).cast("string")
            for field in frame.schema
            if isinstance(field.dataType, IntegralType) or field.dataType == StringType()
        }
        if all(key.lower() in plain for key in keys.values()):
            return frame.withColumns({name: plain[key.lower()] for name, key in keys.items()})
        in_sql = {name: self._sql(key) for name, key in keys.items()}
        step = Step({"keyed": _templates.render("spark/keys.sql", role=role, keys=in_sql)})
        return run_step(step, {role: frame}, memory_limit=self.memory_limit, shuffle=False)["keyed"]

    def one_per_key(self, role: str, key: str, needed: list[str]) -> DataFrame:
        """The needed columns, and the key as PART. Repeats count once, and conflicts raise."""
        frame = self.frames[role]
        narrow = self.with_keys(role, frame.select(*map(column, needed)), {PART: key})
        has_key = F.isnotnull(PART)
        if narrow.where(has_key).groupBy(PART).count().where("count > 1").isEmpty():
            return narrow
        compared = [column(name) for name in frame.columns if name.lower() not in _NOT_CONTENT]
        # Spark's hash refuses maps, and passes over NULLs.
        content = F.xxhash64(*(each.cast("string") for each in compared), *map(F.isnull, compared))
        hashed = frame.select(*map(column, needed), content.alias("_rfair_content"))
        keyed = self.with_keys(role, hashed, {PART: key})
        merged = (
            keyed.where(has_key)
            .groupBy(PART)
            .agg(
                F.min_by(F.struct(*map(column, needed)), "source_row").alias("first"),
                (F.min("_rfair_content") != F.max("_rfair_content")).alias("conflicting"),
            )
        )
        conflict = merged.where("conflicting").agg(F.min(PART)).first()[0]
        if conflict is not None:
            self.engine.run(_templates.render("spark/conflict.sql", role=role, key=conflict))
        return merged.select("first.*", PART).unionByName(narrow.where(~has_key))

    def _sql(self, expression: str) -> str:
        return str(self.engine.value(f"SELECT {call('_rfair_expression_sql', expression)}"))
