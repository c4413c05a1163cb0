"""`rfair audit --engine spark`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, is_dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.options import Database, QueryOptions
from rfair_sql._errors import RFairError
from rfair_sql._options import Settings

if TYPE_CHECKING:
    from rfair_sql._catalog import Query
    from rfair_sql._cli.audit import Results
    from rfair_sql._measurement import Measurement
    from rfair_sql.spark._measurement import Layout

_LAYOUT = ("item_id", "reviewer_id", "items_key", "reviewers_key", "order_by", "utility", "dedupe")
# Any other option is refused, so that a new one is never ignored here.
_HONOURED = {
    *_LAYOUT,
    *("reviews", "items", "reviewers", "ranking_id", "query", "filter_by", "near", "queries"),
    *("level", "fail_on_disparity", "format", "output", "raw", "memory_limit"),
}


@dataclass(kw_only=True)
class EngineOptions:
    engine: Annotated[
        Literal["duckdb", "spark"], Option(help="Spark spreads Parquet input over a cluster.")
    ] = "duckdb"
    master: Annotated[
        str | None, Option(metavar="URL", help="The Spark master, as in spark://host:7077.")
    ] = None

    def __post_init__(self) -> None:
        if self.master and self.engine != "spark":
            raise RFairError("--master names a Spark cluster. Add --engine spark, or leave it out.")


def audit_on_spark(
    master: str | None,
    inputs: Inputs,
    group_by: list[str] | None,
    queries: QueryOptions,
    settings: Settings,
    results: "Results",
    database: Database,
) -> list[str]:
    """Writes the table, and returns a sentence per disparity in it."""
    _refuse_the_impossible(inputs, group_by, queries, results, database)
    asked = _asked(queries)

    from rfair_sql import connect
    from rfair_sql._catalog import Catalog
    from rfair_sql._measurement import Measurement
    from rfair_sql._output import check_destination
    from rfair_sql.spark import _queries, _session, _sources
    from rfair_sql.spark._measurement import SparkMeasurement
    from rfair_sql.spark._tables import Tables
    from rfair_sql.spark._tasks import MEMORY_LIMIT

    layout, limit = _layout(inputs), database.memory_limit or MEMORY_LIMIT
    others = {"items": inputs.items, "reviewers": inputs.reviewers, "queries": queries.queries}
    given = {"reviews": inputs.reviews or []} | {role: [p] for role, p in others.items() if p}
    sources = {role: _sources.parquet_files(patterns) for role, patterns in given.items()}
    paths = [str(path) for files in sources.values() for path in files]
    if results.output.output:
        check_destination(results.output.output, paths)
    with connect(memory_limit=limit) as driver, _session.spark_session(master) as spark:
        engine = driver._engine
        frames = {role: _sources.read_parquet(spark, files) for role, files in sources.items()}
        tables = Tables(engine, frames, limit)
        if asked:
            key = layout.items_key or layout.item_id
            tables.frames["queries"] = _queries.ranked_items(tables, key, asked)
        measurement = SparkMeasurement(tables, layout, group_by or [], settings)
        levels = {
            "summary": measurement.summary_table,
            "item": measurement.item_table,
            "query": measurement.query_table,
        }
        table = _session.fetch(engine, levels[results.level]())
        catalog = Catalog(measurement.dataset, queries=asked)
        names = "rfair_queries" if queries.queries else None
        return _write(
            Measurement(engine, catalog, group_by, settings, names), table, results, paths
        )


def _write(described: "Measurement", table: str, results: "Results", paths: list[str]) -> list[str]:
    """`described` knows the groupings and queries that led to `table`, but holds no reviews."""
    from rfair_sql._cli import terminal
    from rfair_sql._report import digest, findings

    output, relation = results.output, described.engine.connection.table(table)
    if results.level != "summary":
        output.write(relation, paths)
        return []
    summary = digest.digest(described, f"FROM {table}")
    if output.format == "table" and not output.output:
        terminal.print_summary(summary)
    else:
        output.write(relation, paths)
    return [finding.claim for finding in findings.disparities(summary.rows)]


def _refuse_the_impossible(
    inputs: Inputs,
    group_by: list[str] | None,
    queries: QueryOptions,
    results: "Results",
    database: Database,
) -> None:
    if refused := list(_given([inputs, queries, results, database], besides=_HONOURED)):
        raise RFairError(
            f"--engine spark cannot honour {', '.join(refused)}. "
            f"Leave {'it' if len(refused) == 1 else 'them'} out, or use --engine duckdb."
        )
    faults = {
        "Name the Parquet files of the reviews.": not inputs.reviews,
        'Say whom to compare, as in --group-by stars or "stars > 3 AS happy".': not group_by,
        "--item-id and --ranking-id both name the list. Give one of them.": (
            inputs.item_id and inputs.ranking_id
        ),
        '--filter-by and --near need a --query, such as "stars desc".': (
            not queries.query and (queries.filter_by or queries.near)
        ),
        "Give --query or --queries, not both.": queries.query and queries.queries,
        "With --engine spark, --query needs --items to rank.": queries.query and not inputs.items,
        "--level item covers every item. Leave out --query and --queries.": (
            results.level == "item" and (queries.query or queries.queries)
        ),
        "With --engine spark, --fail-on-disparity needs --level summary.": (
            results.fail_on_disparity and results.level != "summary"
        ),
        "--engine spark needs PySpark. Install it with: pip install 'pyspark>=4'": (
            find_spec("pyspark") is None
        ),
    }
    for message, is_at_fault in faults.items():
        if is_at_fault:
            raise RFairError(message)


def _given(option_groups: list[Any], *, besides: Collection[str]) -> Iterator[str]:
    """The options that are not at their default."""
    for group in option_groups:
        for field in fields(group):
            value = getattr(group, field.name)
            if is_dataclass(value):
                yield from _given([value], besides=besides)
            elif field.name not in besides and value != field.default:
                yield "--" + field.name.replace("_", "-")


def _asked(queries: QueryOptions) -> list["Query"]:
    from rfair_sql._catalog import Query

    near = list(point) if (point := queries.point()) else None
    orders = dict.fromkeys(queries.query or [])
    return [Query(order_by, order_by, queries.filter_by, near) for order_by in orders]


def _layout(inputs: Inputs) -> "Layout":
    from rfair_sql.spark._measurement import Layout

    options = {name: getattr(inputs, name) for name in _LAYOUT}
    options["item_id"] = inputs.item_id or inputs.ranking_id or "item_id"
    return Layout(**options)
