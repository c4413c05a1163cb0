"""Groups of options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import check_destination
from rfair_sql._base.messages import say
from rfair_sql._cli.infer import Inferring
from rfair_sql._options.in_sql import QUERIES
from rfair_sql._options.loading import (
    READABLE_FORMATS,
    LimitOptions,
    LoadOptions,
    SearchOptions,
    WriteOptions,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from rfair_sql import Answer, Audit

GroupBy = Annotated[
    list[str] | None,
    Option(metavar="SQL", help='A column, a named group, or "EXPRESSION AS name". Repeatable.'),
]
FailOnDisparity = Annotated[
    bool, Option("--fail-on-disparity", help="Exit 1 if a group is over- or under-exposed.")
]
Report = Annotated[
    Path | None, Option(metavar="FILE", help="Also write findings and charts to an .html file.")
]


@dataclass(kw_only=True)
class Inputs:
    reviews: Annotated[
        list[str] | None,
        Argument(
            help="Files, globs or a folder. Leave out to use what --db holds.", show_default=False
        ),
    ] = None
    options: LoadOptions
    inferring: Inferring


@dataclass(kw_only=True)
class Database:
    db: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the data, groups and queries in this database."),
    ] = None
    limits: LimitOptions


@dataclass(kw_only=True)
class Queries:
    query: Annotated[
        list[str] | None,
        Option(metavar="SQL", help='An order of items, as in "stars desc". Repeatable.'),
    ] = None
    options: SearchOptions
    queries: Annotated[str | None, Option(metavar=QUERIES.metavar, help=QUERIES.help)] = None

    def __post_init__(self) -> None:
        if not self.query and (self.options["filter_by"] or self.options["near"]):
            raise RFairError('--filter-by and --near need a --query, such as "stars desc".')
        if self.query and self.queries:
            raise RFairError("Give --query or --queries, not both.")

    def add_to(self, audit: "Audit") -> list[str] | str | None:
        """Registers the queries, and returns the `queries` argument of a method."""
        for order_by in self.query or []:
            audit.add_query(order_by, replace=True, **self.options)
        return self.query or self.queries


@dataclass(kw_only=True)
class Output:
    output: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .parquet, .csv, .json or .xlsx file instead."),
    ] = None
    options: WriteOptions

    def __post_init__(self) -> None:
        if self.output:
            check_destination(self.output, table=True)

    @property
    def is_for_reading(self) -> bool:
        """Whether a person, and no program, is taken to read it."""
        return self.options["format"] in READABLE_FORMATS and not self.output

    def check(self, audit: "Audit", *sources: object) -> None:
        """Refuses before the work what `write` would after it. `sources` are yet to be read."""
        from rfair_sql._audit import files_read

        if self.output:
            check_destination(self.output, files_read(audit, *sources))

    def answer(self, audit: "Audit", table: "DuckDBPyRelation") -> "Answer":
        """A person gets the table in words, and a program as it is."""
        answer = audit.in_words(table)
        if self.is_for_reading:
            answer.show(format=self.options["format"])
        else:
            self.write(audit, table)
        return answer

    def write(self, audit: "Audit", table: "DuckDBPyRelation") -> None:
        audit.write(table, self.output, **self.options)
        if self.output:
            say(f"Wrote {self.output}")
