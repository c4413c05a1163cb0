"""Gives each row of a DataFrame the `source_row` that breaks ties, and reads Parquet paths."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlparse

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from rfair_sql._base.errors import RFairError
from rfair_sql._base.urls import is_url, without_credentials
from rfair_sql._io.formats.parquet import ROWS_PER_FILE
from rfair_sql._io.locations.paths import by_name, find_files, format_of

_ROW_BY_ROW = {"Project", "Filter", "SubqueryAlias", "View"}


def numbered(frame: DataFrame, role: str) -> DataFrame:
    """Its own `source_row`; else file and row, straight from Parquet; else its present order."""
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        raise RFairError(
            f"{role} is a DataFrame of Spark Connect, which does not tell the order of a file's "
            "rows. Run the audit in a classic session, as spark-submit gives."
        )
    if not isinstance(frame, DataFrame):
        raise RFairError(
            f"{role} must be a Spark DataFrame, not a {type(frame).__name__}. "
            "Make one with spark.read.parquet or spark.createDataFrame."
        )
    if _has(frame, "source_row"):
        return frame
    if _comes_straight_from_parquet(frame):
        return _numbered_by_file(frame, by_name(map(_path_of, frame.inputFiles())))
    return frame.withColumn("source_row", F.monotonically_increasing_id() + 1)


def parquet_files(patterns: Sequence[str]) -> list[str]:
    """Local paths name the same files, in the same order, as without Spark. URLs stay as given."""
    if any(map(is_url, patterns)):
        if not all(map(is_url, patterns)):
            raise RFairError("Give the files of one table as URLs or as paths, not as both.")
        for url in patterns:
            if (shown := without_credentials(url)) != url:
                raise RFairError(
                    f"Take the credentials out of {shown}, as Spark would write them into its logs "
                    "and errors. Give them in its configuration, or use --engine duckdb."
                )
        return list(patterns)
    files = find_files(patterns)
    for file in files:
        if format_of(file.path) != "parquet":
            raise RFairError(
                f"--engine spark reads only Parquet, which {file.shown} is not. "
                "Convert it, or use --engine duckdb."
            )
        if file.path.name.startswith(("_", ".")):
            raise RFairError(f"Spark would skip {file.shown} for its first character. Rename it.")
    return [str(file.path) for file in files]


def read_parquet(spark: SparkSession, files: Sequence[str]) -> DataFrame:
    """Reads what `parquet_files` returned."""
    reader = spark.read.option("mergeSchema", "true")
    if is_url(files[0]):
        return reader.parquet(*files)
    paths = [Path(file) for file in files]
    urls = ["file:" + re.sub(r"([][{}*?\\])", r"\\\1", str(path)) for path in paths]
    frame = reader.parquet(*urls)
    if any("=" in path.parent.name for path in paths):  # Folders such as year=2020 are columns.
        base = Path(os.path.commonpath([path.parent for path in paths]))
        while "=" in base.name and not _has(frame, base.name.partition("=")[0].lower()):
            base = base.parent
        frame = reader.option("basePath", f"file:{base}").parquet(*urls)
    return frame if _has(frame, "source_row") else _numbered_by_file(frame, paths)


def _numbered_by_file(frame: DataFrame, paths: Sequence[Path]) -> DataFrame:
    row = F.col("_metadata.row_index") + 1
    if len(paths) <= 1:
        return frame.withColumn("source_row", row)
    first_rows = {path: number * ROWS_PER_FILE for number, path in enumerate(paths)}
    # Spark spells a file's URL in more than one way, so ask the column that the join will use.
    file = F.col("_metadata.file_path").alias("_rfair_file")
    urls = [url for (url,) in frame.select(file).distinct().collect()]
    files = frame.sparkSession.createDataFrame(
        [(url, first_rows[_path_of(url)]) for url in urls], "_rfair_file string, _rfair_first long"
    )
    return (
        frame.select("*", file, row.alias("source_row"))
        .join(F.broadcast(files), "_rfair_file")
        .withColumn("source_row", F.col("_rfair_first") + F.col("source_row"))
        .drop(*files.columns)
    )


def _comes_straight_from_parquet(frame: DataFrame) -> bool:
    """After a join or a sort, `_metadata` may still resolve, but is not these rows' order."""
    plan = frame._jdf.queryExecution().analyzed()
    while plan.nodeName() in _ROW_BY_ROW:
        plan = plan.child()
    if plan.nodeName() != "LogicalRelation" or plan.relation().toString().lower() != "parquet":
        return False
    try:
        frame.select("_metadata.row_index")
    except AnalysisException:  # A view hides it.
        return False
    return True


def _path_of(url: str) -> Path:
    parts = urlparse(url)
    return Path(parts.netloc + unquote(parts.path))


def _has(frame: DataFrame, name: str) -> bool:
    return name in map(str.lower, frame.columns)
