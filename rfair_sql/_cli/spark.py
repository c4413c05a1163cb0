"""`rfair audit --engine spark`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

from typer import Option

from rfair_sql._base.errors import RFairError
from rfair_sql._cli.option_groups import flag, given
from rfair_sql._cli.options import Database, Inputs, Queries
from rfair_sql._options.loading import LayoutOptions, LimitOptions, LoadOptions

if TYPE_CHECKING:
    from rfair_sql import Audit

# Any other option of `load`, or limit, is refused, so that a new one is never ignored here.
_HONOURED = [*map(flag, LayoutOptions.__annotations__), "--items", "--reviewers", "--memory-limit"]


class _Results(Protocol):
    @property
    def level(self) -> str: ...
    @property
    def is_gate(self) -> bool: ...


@dataclass(kw_only=True)
class Runner:
    engine: Annotated[
        Literal["duckdb", "spark"], Option(help="Spark spreads Parquet input over a cluster.")
    ] = "duckdb"
    master: Annotated[
        str | None, Option(metavar="URL", help="The Spark master, as in spark://host:7077.")
    ] = None

    def __post_init__(self) -> None:
        if self.master and self.engine != "spark":
            raise RFairError("--master names a Spark cluster. Add --engine spark, or leave it out.")


@contextmanager
def opened_on_spark(
    runner: Runner, inputs: Inputs, queries: Queries, results: _Results, database: Database
) -> Iterator["Audit"]:
    _refuse_the_impossible(inputs, queries, results, database)
    from rfair_sql.spark._audit import on_files

    limit = database.limits["memory_limit"]
    with on_files(inputs.reviews or [], inputs.options, runner.master, limit) as audit:
        yield audit


def _refuse_the_impossible(
    inputs: Inputs, queries: Queries, results: _Results, database: Database
) -> None:
    others = {name: getattr(results, name) for name in ("compare_order", "report", "show_sql")}
    others |= {"infer": inputs.inferring.infer, "db": database.db}
    flags = [flag(name) for name, value in others.items() if value]
    flags += given(LoadOptions, inputs.options) + given(LimitOptions, database.limits)
    if refused := [each for each in flags if each not in _HONOURED]:
        raise RFairError(
            f"--engine spark cannot honour {', '.join(refused)}. "
            f"Leave {'it' if len(refused) == 1 else 'them'} out, or use --engine duckdb."
        )
    faults = {
        "Name the Parquet files of the reviews.": not inputs.reviews,
        "With --engine spark, --query needs --items to rank.": queries.query
        and not inputs.options["items"],
        "--level item covers every item. Leave out --query and --queries.": (
            results.level == "item" and (queries.query or queries.queries)
        ),
        "--level depth does not run on Spark. Run it once for each --top-k.": (
            results.level == "depth"
        ),
        "With --engine spark, --fail-on-disparity or --require-parity needs --level summary.": (
            results.is_gate and results.level != "summary"
        ),
        "--engine spark needs PySpark. Install it with: pip install 'pyspark>=4'": (
            find_spec("pyspark") is None
        ),
    }
    for message, is_at_fault in faults.items():
        if is_at_fault:
            raise RFairError(message)
