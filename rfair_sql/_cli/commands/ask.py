"""`rfair explain`, `rfair compare` and `rfair perceived`."""

from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from rfair_sql._cli import gates
from rfair_sql._cli.command_line import spell_as_commands
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import add_groups, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Inputs, Output, Queries
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import (
    CompareOptions,
    FindingsOptions,
    PerceivedOptions,
    VerdictOptions,
)

if TYPE_CHECKING:
    from rfair_sql import Audit


def _required(name: str) -> object:
    option = declared(FindingsOptions)[name]
    return Option(metavar=option.metavar, help=option.help)


@with_config
@with_option_groups
def explain(
    *,
    context: Context,
    inputs: Inputs,
    group_by: GroupBy = None,
    given: Annotated[list[str], _required("given")],
    queries: Queries,
    options: VerdictOptions,
    fail_on_disparity: Annotated[
        bool, Option("--fail-on-disparity", help="Exit 1 if a gap is left unexplained.")
    ] = False,
    output: Output,
    database: Database,
) -> None:
    """Test whether a gap is more than one or two covariates account for.

    \b
    rfair explain reviews.csv --order-by "score desc" --group-by tier --given length
    """
    with opened(inputs, database) as audit:
        groups, chosen = add_groups(audit, group_by), _prepared(audit, queries, output)
        spell_as_commands(audit, context, groups)
        answer = output.answer(audit, audit.explain(groups, given, chosen, **options))
    if fail_on_disparity:
        gates.fail_on_disparity(answer)


@with_config
@with_option_groups
def compare(
    *,
    context: Context,
    inputs: Inputs,
    group_by: GroupBy = None,
    slice_by: Annotated[list[str], _required("slice_by")],
    baseline: Annotated[str, _required("baseline")],
    queries: Queries,
    options: CompareOptions,
    fail_on_disparity: Annotated[
        bool, Option("--fail-on-disparity", help="Exit 1 if a group has moved away from parity.")
    ] = False,
    output: Output,
    database: Database,
) -> None:
    """Test whether lifts differ: after a change and before, or between an experiment's arms.

    \b
    rfair compare weeks.parquet --snapshot week --group-by tier \\
      --slice-by "week >= 4" --baseline false
    """
    with opened(inputs, database) as audit:
        groups, chosen = add_groups(audit, group_by), _prepared(audit, queries, output)
        spell_as_commands(audit, context, groups)
        table = audit.compare(groups, slice_by, baseline, chosen, **options)
        answer = output.answer(audit, table)
    if fail_on_disparity:
        gates.fail_on_disparity(answer)


@with_config
@with_option_groups
def perceived(
    *,
    inputs: Inputs,
    value: Annotated[str, _required("value")],
    queries: Queries,
    options: PerceivedOptions,
    output: Output,
    database: Database,
) -> None:
    """Measure the rating that readers take away, beside that of the reviews in hand.

    \b
    rfair perceived reviews.csv --order-by "votes desc" --value stars --top-k 5
    """
    with opened(inputs, database) as audit:
        table = audit.perceived(value, _prepared(audit, queries, output), **options)
        if options["per_item"]:
            output.write(audit, table)
        else:
            output.answer(audit, table)


def _prepared(audit: "Audit", queries: Queries, output: Output) -> list[str] | str | None:
    output.check(audit, queries.queries)
    return queries.add_to(audit)
