"""Reviews, reviewers and items on their way to the tasks: few columns, and keys as text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, StringType

from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.layout import require_keys
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from rfair_sql._expressions.expression import Expression
from rfair_sql.spark._sources import numbered
from rfair_sql.spark._tasks import PART, Step, column, run_step

_NOT_CONTENT = ("source_row", "filename", "rowid", PART)


@dataclass
class Tables:
    """The DataFrames of one call by role, and the driver's DuckDB, which holds no rows."""

    engine: Engine
    frames: dict[str, DataFrame]
    memory_limit: str

    def __post_init__(self) -> None:
        self.frames = {role: numbered(frame, role) for role, frame in self.frames.items()}

    def declare(self, role: str, expressions: Iterable[str | None]) -> list[str]:
        """Makes an empty table on the driver, so that options are checked before any work.

        Returns the columns that the expressions may mean. Only those have their real types.
        """
        frame = self.frames[role]
        mentions = [
            each for text in filter(None, expressions) for each in Expression(text).mentions
        ]
        names = {
            "source_row",
            *(name for each in mentions for name in (each.path[0], each.within(role)[0])),
        }
        is_whole_row = any(each.path == (role,) for each in mentions)
        needed = [name for name in frame.columns if is_whole_row or name.lower() in names]
        typed = frame.select(*map(column, needed)).limit(0).toArrow()
        columns = {name: typed[name] if name in needed else pa.nulls(0) for name in frame.columns}
        with self.engine.registered(pa.table(columns)) as source:
            self.engine.run(f"CREATE OR REPLACE TABLE rfair_{role} AS FROM {source}")
        return needed

    def require_keys(self, role: str, keys: Mapping[str, str]) -> None:
        self.declare(role, keys.values())
        require_keys(self.engine, role, keys, f"the {role}")

    def with_keys(self, role: str, frame: DataFrame, keys: dict[str, str]) -> DataFrame:
        """Adds a column for each key, as text. DuckDB works out all but plain ones."""
        plain = {
            identifier(field.name).lower(): column(field.name).cast("string")
            for field in frame.schema
            if isinstance(field.dataType, IntegralType) or field.dataType == StringType()
        }
        if all(key.lower() in plain for key in keys.values()):
            return frame.withColumns({name: plain[key.lower()] for name, key in keys.items()})
        in_sql = {name: self.engine.expression(key) for name, key in keys.items()}
        step = Step({"keyed": templates.render("spark/keys.sql", role=role, keys=in_sql)})
        return run_step(step, {role: frame}, memory_limit=self.memory_limit, shuffle=False)["keyed"]

    def one_per_key(self, role: str, key: str, needed: list[str]) -> DataFrame:
        """The needed columns, and the key as PART. Repeats count once, and conflicts raise."""
        frame = self.frames[role]
        narrow = self.with_keys(role, frame.select(*map(column, needed)), {PART: key})
        has_key = F.isnotnull(PART)
        if narrow.where(has_key).groupBy(PART).count().where("count > 1").isEmpty():
            return narrow
        hashed = frame.select(*map(column, needed), content(frame.columns).alias("_rfair_content"))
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
            self.engine.run(templates.render("spark/conflict.sql", role=role, key=conflict))
        return merged.select("first.*", PART).unionByName(narrow.where(~has_key))


def content(names: Iterable[str]) -> F.Column:
    """A hash of what a row says in these columns, wherever it was read."""
    compared = [column(name) for name in names if name.lower() not in _NOT_CONTENT]
    # Spark's hash refuses maps, and passes over NULLs.
    return F.xxhash64(*map(_as_text, compared), *map(F.isnull, compared))


def _as_text(value: F.Column) -> F.Column:
    text = value.cast("string")
    return F.when(F.typeof(value).isin("float", "double") & (text == "-0.0"), "0.0").otherwise(text)
