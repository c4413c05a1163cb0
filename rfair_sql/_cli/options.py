"""Groups of options that several commands share."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rfair_sql._cli.messages import say
from rfair_sql._errors import RFairError
from rfair_sql._options import ALPHA, ATTENTION, MAX_GROUPS, MIN_EFFECT, MIN_REVIEWS, Settings

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from rfair_sql import Audit

GroupBy = Annotated[
    list[str] | None,
    Option(metavar="SQL", help='A column, a named group, or "EXPRESSION AS name". Repeatable.'),
]
TopK = Annotated[int | None, Option(metavar="N", help="Readers see the first N of each list.")]
MaxGroups = Annotated[int, Option(metavar="N", help="Refuse a grouping with more groups.")]


@dataclass(kw_only=True)
class Database:
    db: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the data, groups and queries in this database."),
    ] = None
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="Spill to disk past this, as in 2GB.")
    ] = None
    threads: Annotated[int | None, Option(metavar="N", help="Use at most N cores.")] = None
    temp_dir: Annotated[Path | None, Option(metavar="FOLDER", help="Where to spill.")] = None


@dataclass(kw_only=True)
class QueryOptions:
    query: Annotated[
        list[str] | None,
        Option(metavar="SQL", help='An order of items, as in "stars desc". Repeatable.'),
    ] = None
    filter_by: Annotated[
        str | None, Option(metavar="SQL", help="The items that every --query returns.")
    ] = None
    near: Annotated[
        str | None, Option(metavar="LAT,LON", help="Gives every --query a distance column, in km.")
    ] = None
    queries: Annotated[
        str | None,
        Option(metavar="PATH", help="A log with the columns query, item_id and position."),
    ] = None

    def add_to(self, audit: "Audit") -> list[str] | str | None:
        """Registers the queries, and returns the `queries` argument of a verb."""
        if not self.query and (self.filter_by or self.near):
            raise RFairError('--filter-by and --near need a --query, such as "stars desc".')
        if self.query and self.queries:
            raise RFairError("Give --query or --queries, not both.")
        for order_by in self.query or []:
            audit.add_query(order_by, filter_by=self.filter_by, near=self.point(), replace=True)
        return self.query or self.queries

    def point(self) -> tuple[float, float] | None:
        if self.near is None:
            return None
        try:
            latitude, longitude = map(float, self.near.split(","))
        except ValueError:
            raise RFairError(
                f"--near takes LAT,LON, as in 39.95,-75.17, not {self.near}."
            ) from None
        return latitude, longitude


@dataclass(kw_only=True)
class Attention:
    top_k: TopK = None
    top_items: Annotated[
        int | None, Option(metavar="N", help="Readers see the first N items of a query.")
    ] = None
    attention: Annotated[str, Option(metavar="SQL", help="Attention by position.")] = ATTENTION
    item_attention: Annotated[str, Option(metavar="SQL", help="The same for items.")] = ATTENTION


@dataclass(kw_only=True)
class Measures(Attention):
    """Each field is the field of `Settings` that has its name."""

    normalize: Annotated[
        Literal["count", "exposure"], Option(help="What the query level divides by.")
    ] = "count"
    with_wre: Annotated[bool, Option("--with-wre/--no-wre", help="Compute WRE.")] = True
    max_groups: MaxGroups = MAX_GROUPS
    alpha: Annotated[float, Option(metavar="P", help="The level of significance.")] = ALPHA
    min_effect: Annotated[float, Option(metavar="X", help="A lift this near 1 is negligible.")] = (
        MIN_EFFECT
    )
    min_reviews: Annotated[int, Option(metavar="N", help="A smaller group gets no verdict.")] = (
        MIN_REVIEWS
    )

    def settings(self) -> Settings:
        return Settings(**asdict(self))


@dataclass(kw_only=True)
class Output:
    format: Annotated[
        Literal["table", "csv", "json"], Option(help="The form of standard output; table rounds.")
    ] = "table"
    output: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .parquet, .csv, .json or .xlsx file instead."),
    ] = None
    raw: Annotated[
        bool, Option("--raw", help="In CSV, leave text that a spreadsheet would run as it is.")
    ] = False

    def check(self) -> None:
        """Refuses a path that cannot be written, before the work."""
        from rfair_sql._output import check_destination

        if self.output:
            check_destination(self.output, table=True)

    def write(self, relation: "DuckDBPyRelation", inputs: list[str]) -> None:
        from rfair_sql._cli.terminal import print_table
        from rfair_sql._output import write_file, write_stream

        if self.output:
            write_file(relation, self.output, raw=self.raw, inputs=inputs)
            say(f"Wrote {self.output}")
        elif self.format == "table":
            print_table(relation)
        else:
            write_stream(relation, sys.stdout, format=self.format, raw=self.raw)
