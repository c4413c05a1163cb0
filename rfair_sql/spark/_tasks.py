"""Runs DuckDB SQL in Spark's tasks. The driver writes the SQL, and a task only follows it."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

import rfair_sql
from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier
from rfair_sql._db import templates
from rfair_sql._db.database import open_database, set_limits
from rfair_sql._db.engine import Engine, translated_errors
from rfair_sql._db.udfs import Udfs
from rfair_sql.spark._time_zones import for_duckdb

PART = "_rfair_part"
"""The column that says which rows must be seen together: those of an item, or of a query."""
_ERROR = "_rfair_error"
# A task works on this many rows at a time, and on the rest of the list that it has begun.
_ROWS_AT_A_TIME = 500_000


@dataclass(frozen=True)
class Step:
    """Queries over the inputs, each of which is a table of its own name."""

    outputs: Mapping[str, str]
    tables: Mapping[str, str] = field(default_factory=dict)
    """Queries that run first, in order, each into a table of its name."""
    views: Collection[str] = ()
    """Those of `tables` that are not worth keeping."""
    shared: Mapping[str, pa.Table] = field(default_factory=dict)
    """Small tables that every task gets whole."""


def run_step(
    step: Step, inputs: Mapping[str, DataFrame], *, memory_limit: str, shuffle: bool = True
) -> dict[str, DataFrame]:
    """Runs `step` now, on whole parts at a time, and leaves its outputs on the executors.

    Rows of all inputs that share a PART meet.
    Without `shuffle`, the rows need no PART and stay where they are.
    """
    tagged = [_tagged(name, frame, shuffle=shuffle) for name, frame in inputs.items()]
    rows = reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), tagged)
    task = _Task(
        step,
        input_schema=rows.drop(PART).limit(0).toArrow().schema,
        memory_limit=memory_limit,
        time_zone=for_duckdb(rows.sparkSession.conf.get("spark.sql.session.timeZone")),
        rows_at_a_time=_ROWS_AT_A_TIME,
    )
    if shuffle:
        rows = rows.repartition(PART).sortWithinPartitions(PART)
    results = rows.mapInArrow(task.run, from_arrow_schema(task.output_schema))
    results = results.localCheckpoint(eager=False)
    # Sorting makes this one job visit, and so store, every partition.
    if error := results.select(_ERROR).dropna().orderBy(_ERROR).first():
        raise RFairError(error[0])
    return {name: results.where(F.isnotnull(name)).select(f"{name}.*") for name in step.outputs}


def _tagged(name: str, frame: DataFrame, *, shuffle: bool) -> DataFrame:
    values = F.struct(*(column(each) for each in frame.columns if each != PART))
    part = F.coalesce(PART, F.lit("")) if shuffle else F.lit(None).cast("string")
    return frame.select(part.alias(PART), values.alias(name))


def column(name: str) -> F.Column:
    """The column of this very name, whatever dots or backticks it holds."""
    return F.col("`" + name.replace("`", "``") + "`")


class _Task:
    """Made on the driver, where a run on no rows finds mistakes and the types of the outputs."""

    def __init__(
        self,
        step: Step,
        *,
        input_schema: pa.Schema,
        memory_limit: str,
        time_zone: str,
        rows_at_a_time: int,
    ) -> None:
        self._step, self._inputs, self._rows_at_a_time = step, input_schema, rows_at_a_time
        self._memory_limit, self._time_zone = memory_limit, time_zone
        self._version = rfair_sql.__version__
        self._macros = templates.macros_for(
            " ".join([*step.tables.values(), *step.outputs.values()])
        )
        with self._connect() as engine:
            self._create_inputs(engine)
            for name, select in step.tables.items():
                engine.run(f"CREATE TABLE {name} AS FROM ({select}\n) LIMIT 0")
            outputs = [
                (name, pa.struct(pa.table(engine.keep(f"FROM ({select}\n) LIMIT 0")).schema))
                for name, select in step.outputs.items()
            ]
        self.output_schema = pa.schema([*outputs, (_ERROR, pa.string())])

    def run(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Bad input comes back as a row: an exception would make Spark retry, and bury it."""
        try:
            if rfair_sql.__version__ != self._version:
                raise RFairError(
                    f"An executor has rfair-sql {rfair_sql.__version__}, and the driver has "
                    f"{self._version}. Install the same version on both."
                )
            numbered = in_whole_parts(batches, self._rows_at_a_time)
            for _, piece in groupby(numbered, key=lambda each: each[0]):
                yield from self._run_piece(batch for _, batch in piece)
        except RFairError as error:
            yield self._output(_ERROR, pa.array([str(error)]))

    def _run_piece(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with self._connect() as engine, translated_errors():
            self._create_inputs(engine)
            for batch in batches:
                for name in self._inputs.names:
                    rows = pa.Table.from_struct_array(batch[name].drop_null())
                    if rows.num_rows:
                        with engine.registered(rows) as source:
                            engine.run(f"INSERT INTO {identifier(name)} FROM {source}")
            for name, select in self._step.tables.items():
                engine.run(
                    f"CREATE {'VIEW' if name in self._step.views else 'TABLE'} {name} AS {select}"
                )
            for name, select in self._step.outputs.items():
                for batch in pa.RecordBatchReader.from_stream(engine.keep(select)):
                    yield self._output(name, batch.to_struct_array())

    @contextmanager
    def _connect(self) -> Iterator[Engine]:
        """A database in memory. Creating every macro would take longer than a small task."""
        spill_to = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
        spill_to = spill_to if os.path.isdir(spill_to) else tempfile.gettempdir()  # noqa: PTH112
        with open_database(None) as connection:
            engine = Engine(connection)
            set_limits(engine, memory_limit=self._memory_limit, threads=1, temp_dir=spill_to)
            for definition in self._macros:
                engine.run(definition)
            udfs = Udfs(engine)
            try:
                yield engine
            finally:
                udfs.remove_all()

    def _create_inputs(self, engine: Engine) -> None:
        engine.settings["TimeZone"] = self._time_zone
        empty = {each.name: pa.schema(each.type).empty_table() for each in self._inputs}
        for name, rows in {**empty, **self._step.shared}.items():
            with engine.registered(rows) as source:
                engine.run(f"CREATE TABLE {identifier(name)} AS FROM {source}")

    def _output(self, name: str, values: pa.Array) -> pa.RecordBatch:
        columns = [
            values if each.name == name else pa.nulls(len(values), each.type)
            for each in self.output_schema
        ]
        return pa.RecordBatch.from_arrays(columns, schema=self.output_schema)


def in_whole_parts(
    batches: Iterable[pa.RecordBatch], size: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Numbers sorted rows by piece. A piece ends with the first PART that takes it to `size`."""
    piece, held, last_part = 0, 0, None
    for batch in batches:
        if held >= size:
            rest_of_part = pc.sum(pc.equal(batch[PART], last_part)).as_py() or 0
            if rest_of_part < batch.num_rows:
                yield piece, batch[:rest_of_part]
                piece, held, batch = piece + 1, 0, batch[rest_of_part:]
        if batch.num_rows:
            held, last_part = held + batch.num_rows, batch[PART][-1]
            yield piece, batch
