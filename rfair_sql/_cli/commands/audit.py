"""`rfair audit`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.files import check_page
from rfair_sql._base.messages import say
from rfair_sql._cli import gates
from rfair_sql._cli.command_line import spell_as_commands
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import add_groups, opened
from rfair_sql._cli.option_groups import given, with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Inputs, Output, Queries, Report
from rfair_sql._cli.spark import Runner, opened_on_spark
from rfair_sql._options.declaring import picked
from rfair_sql._options.measuring import LEVELS, QuestionOptions, SummaryOptions, WeightOptions

if TYPE_CHECKING:
    from rfair_sql import Audit, Findings


@dataclass(kw_only=True)
class Results:
    level: Annotated[
        Literal["summary", "depth", "item", "query", "review"], Option(help="The table.")
    ] = "summary"
    compare_order: Annotated[
        list[str] | None,
        Option(metavar="SQL", help='Try another order of reviews, as in "votes desc". Repeatable.'),
    ] = None
    report: Report = None
    fail_on_disparity: Annotated[
        bool,
        Option(
            "--fail-on-disparity",
            help="Exit 1 if a group is over- or under-exposed, and 2 if none could be tested.",
        ),
    ] = False
    require_parity: Annotated[
        bool,
        Option(
            "--require-parity",
            help="Exit 1 unless whole lists put every interval within 1 ± --min-effect.",
        ),
    ] = False
    show_sql: Annotated[
        bool, Option("--show-sql", help="Print SQL that gives the table in the shell, on --db.")
    ] = False
    output: Output

    def __post_init__(self) -> None:
        """Refuses, before the work, what could not be given."""
        if self.compare_order and self.level != "summary":
            raise RFairError(f"--compare-order compares summaries. Leave out --level {self.level}.")
        if self.show_sql and (self.compare_order or self.report or self.is_gate):
            raise RFairError(
                "--show-sql measures nothing, so it cannot go with --compare-order, --report, "
                "--fail-on-disparity or --require-parity. Run them one after the other."
            )
        if self.report:
            check_page(self.report)

    @property
    def is_gate(self) -> bool:
        return self.fail_on_disparity or self.require_parity

    @property
    def need_findings(self) -> bool:
        return self.level == "summary" or self.is_gate or self.report is not None


@with_config
@with_option_groups
def audit(
    *,
    context: Context,
    inputs: Inputs,
    group_by: GroupBy = None,
    queries: Queries,
    options: SummaryOptions,
    questions: QuestionOptions,
    results: Results,
    database: Database,
    runner: Runner,
) -> None:
    """Measure how fairly exposure falls on groups of reviewers.

    \b
    rfair audit reviews.csv --item-id product --order-by "date desc" --group-by stars
    rfair audit yelp/ --preset yelp --query "stars desc" --report out.html
    """
    from rfair_sql._audit import findings_and_report

    if results.level == "item" and not results.need_findings:
        harmless = {"--item-attention"} | (
            {"--top-items"} if options["top_items"] == "all" else set()
        )
        for each in set(given(WeightOptions, options)) - harmless:
            raise RFairError(f"--level item covers every item. Leave out {each}.")
    if results.level == "depth" and options["top_k"] and not results.need_findings:
        raise RFairError("--level depth gives the depths 1, 3, 10 and whole. Leave out --top-k.")
    is_read = results.report or (results.level == "summary" and results.output.is_for_reading)
    asked = given(QuestionOptions, questions)
    if questions["baseline"] in (results.compare_order or ()):
        asked.remove("--baseline")
    if asked and not is_read:
        raise RFairError(
            f"{asked[0]} adds a section to the findings or to --report, and neither is shown. For "
            "its table, run rfair explain, rfair compare or rfair perceived."
        )
    findings = None
    with (
        opened_on_spark(runner, inputs, queries, results, database)
        if runner.engine == "spark"
        else opened(inputs, database)
    ) as opened_audit:
        groups, chosen = add_groups(opened_audit, group_by), queries.add_to(opened_audit)
        spell_as_commands(opened_audit, context, groups)
        results.output.check(opened_audit, queries.queries)
        if results.show_sql:
            print(opened_audit.shell_sql(groups, chosen, level=results.level, **options))
            return
        if results.level != "summary":
            method, taken = LEVELS[results.level]
            under = [] if results.level == "item" else [chosen]
            table = getattr(opened_audit, method)(groups, *under, **picked(taken, options))
            results.output.write(opened_audit, table)
        if results.need_findings:
            compared, report = results.compare_order or (), results.report
            findings = findings_and_report(
                opened_audit,
                groups,
                chosen,
                compare_order=compared,
                report=report,
                is_read=bool(is_read),
                **options,
                **questions,
            )
            _present(opened_audit, findings, results)
    if findings and results.fail_on_disparity:
        gates.fail_on_disparity(findings)
    if findings and results.require_parity:
        gates.require_parity(findings.unproven)


def _present(opened_audit: "Audit", findings: "Findings", results: Results) -> None:
    if results.level == "summary" and results.output.is_for_reading:
        findings.show(format=results.output.options["format"])
    elif results.level == "summary":
        results.output.write(opened_audit, findings.table)
        for note in findings.notes:
            say(f"Note: {note}")
    if results.report:
        say(f"Wrote {results.report}")
