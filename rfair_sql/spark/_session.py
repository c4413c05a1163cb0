"""The Spark session of one command, and the way back from its results to DuckDB."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped,import-not-found,unused-ignore]
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from rfair_sql._base.errors import RFairError
from rfair_sql._db.engine import Engine, scratch_name


@contextmanager
def spark_session(master: str | None) -> Iterator[SparkSession]:
    """Without `master`, Spark's own configuration chooses. Spark's errors become ours."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # Nothing here goes through pandas, whose version PySpark may complain of.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    settings = {
        "spark.log.level": "OFF",
        "spark.ui.showConsoleProgress": sys.stderr.isatty(),
        # As in DuckDB, so that the folder zip=01234 keeps its 0.
        "spark.sql.sources.partitionColumnTypeInference.enabled": False,
        "spark.sql.session.timeZone": "UTC",
    }
    if master:
        settings["spark.master"] = master
    if master and master.startswith("local"):
        settings |= {"spark.ui.enabled": False, "spark.driver.host": "127.0.0.1"}
    is_ours = SparkSession.getActiveSession() is None
    try:
        spark = SparkSession.builder.appName("rfair").config(map=settings).getOrCreate()
        try:
            yield spark
        finally:
            if is_ours:
                spark.stop()
    except (PySparkException, Py4JJavaError) as error:
        raise RFairError(_plain_message(error)) from error


def fetch(engine: Engine, frame: DataFrame) -> str:
    """Copies a result, a partition at a time, into a DuckDB table that can spill to disk."""
    table, empty = scratch_name("result"), frame.limit(0).toArrow()
    with engine.registered(empty) as source:
        engine.run(f"CREATE TEMP TABLE {table} AS FROM {source}")
    for (packed,) in frame.mapInArrow(_packed, "batch binary").toLocalIterator():
        with engine.registered(pa.ipc.open_stream(packed).read_all()) as source:
            engine.run(f"INSERT INTO {table} FROM {source}")
    return table


def _packed(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})


def _plain_message(error: Exception) -> str:
    text = str(getattr(error, "java_exception", error))
    if "JAVA_GATEWAY_EXITED" in text:
        return "Spark did not start. It needs Java 17 or later, on the PATH or in JAVA_HOME."
    if "No module named 'rfair_sql'" in text:
        return "The executors lack rfair-sql. Install it in the Python that PYSPARK_PYTHON names."
    return "Spark failed: " + re.split(r"\n\s*(?:at |JVM stacktrace|Driver stacktrace)", text)[0]
