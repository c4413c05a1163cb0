"""`rfair audit`."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.messages import say
from rfair_sql._cli.opening import add_groups, input_paths, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Measures, Output, QueryOptions
from rfair_sql._cli.spark import EngineOptions, audit_on_spark
from rfair_sql._errors import RFairError

if TYPE_CHECKING:
    from rfair_sql._measurement import Measurement


@dataclass(kw_only=True)
class Results:
    level: Annotated[Literal["summary", "item", "query"], Option(help="The table.")] = "summary"
    compare_order: Annotated[
        list[str] | None,
        Option(metavar="SQL", help='Try another order of reviews, as in "votes desc". Repeatable.'),
    ] = None
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write findings and charts to an .html file.")
    ] = None
    fail_on_disparity: Annotated[
        bool, Option("--fail-on-disparity", help="Exit 1 if a group is over- or under-exposed.")
    ] = False
    show_sql: Annotated[
        bool, Option("--show-sql", help="Print SQL that gives the table in the shell, on --db.")
    ] = False
    output: Output

    def check(self) -> None:
        """Refuses, before the work, what could not be given."""
        from rfair_sql._report.page import check_page

        if self.compare_order and self.level != "summary":
            raise RFairError(f"--compare-order compares summaries. Leave out --level {self.level}.")
        if self.show_sql and (self.compare_order or self.report or self.fail_on_disparity):
            raise RFairError(
                "--show-sql measures nothing, so it cannot go with --compare-order, --report or "
                "--fail-on-disparity. Run them one after the other."
            )
        self.output.check()
        if self.report:
            check_page(self.report)

    @property
    def need_summary(self) -> bool:
        return self.level == "summary" or self.fail_on_disparity or self.report is not None


@with_option_groups
def audit(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    queries: QueryOptions,
    measures: Measures,
    results: Results,
    database: Database,
    runner: EngineOptions,
) -> None:
    """Measure how fairly exposure falls on groups of reviewers.

    \b
    rfair audit reviews.csv --item-id product --order-by "date desc" --group-by stars
    rfair audit yelp/ --preset yelp --query "stars desc" --top-k 15 --report out.html
    """
    from rfair_sql._reproducing import shell_sql

    settings = measures.settings()
    results.check()
    if runner.engine == "spark":
        options = inputs, group_by, queries, settings, results, database
        _gate(results, audit_on_spark(runner.master, *options))
        return
    disparities: list[str] = []
    with opened(inputs, database) as opened_audit, ExitStack() as stack:
        groups = add_groups(opened_audit, group_by)
        chosen = queries.add_to(opened_audit)
        paths = input_paths(opened_audit, database)

        def measure(under: list[str] | str | None) -> "Measurement":
            measuring = opened_audit._measure(groups, settings, under, thorough=True)
            return stack.enter_context(measuring)

        measurement = measure([] if results.level == "item" else chosen)
        if results.show_sql:
            print(shell_sql(measurement, results.level))
            return
        if results.level != "summary":
            table = measurement.item_table if results.level == "item" else measurement.query_table
            results.output.write(measurement.engine.keep(table()), paths)
        if results.need_summary:
            # The item level covers every item, while a summary covers those of its queries.
            if results.level == "item" and (chosen or measurement.catalog.queries):
                measurement = measure(chosen)
            disparities = _summarise(measurement, results, paths)
    _gate(results, disparities)


def _gate(results: Results, disparities: list[str]) -> None:
    if results.fail_on_disparity and disparities:
        say(f"Failed on a disparity. {disparities[0]}")
        raise Exit(1)


def _summarise(measurement: "Measurement", results: Results, inputs: list[str]) -> list[str]:
    """Gives all that follows from the summary, and returns a sentence per disparity."""
    from rfair_sql._cli import terminal
    from rfair_sql._report import assumptions, digest, findings, orders

    if results.report:
        assumptions.require_aggregates(measurement)
    engine, output = measurement.engine, results.output
    with ExitStack() as scratch:
        table = scratch.enter_context(engine.scratch(measurement.summary_table()))
        summary, sections = digest.digest(measurement, f"FROM {table}"), []
        if results.compare_order:
            table = scratch.enter_context(orders.compared(measurement, results.compare_order))
            sections = [orders.section(measurement, table, summary)]
        if results.level == "summary" and output.format == "table" and not output.output:
            terminal.print_summary(summary, sections)
        elif results.level == "summary":
            output.write(engine.connection.table(table), inputs)
            for caution in summary.cautions:
                say(f"Note: {caution}")
    if results.report:
        from rfair_sql._report.document import write_report

        write_report(measurement, results.report, summary=summary, sections=sections)
        say(f"Wrote {results.report}")
    return [finding.claim for finding in findings.disparities(summary.rows)]
