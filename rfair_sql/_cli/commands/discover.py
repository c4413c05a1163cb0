"""`rfair discover`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from rfair_sql._base.errors import require_choice
from rfair_sql._base.files import check_destination, whole_file
from rfair_sql._base.messages import say
from rfair_sql._cli import gates
from rfair_sql._cli.command_line import spell_as_commands
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, FailOnDisparity, Inputs, Output
from rfair_sql._options.measuring import DiscoverOptions


@with_config
@with_option_groups
def discover(
    *,
    context: Context,
    inputs: Inputs,
    attribute: Annotated[
        list[str] | None,
        Option(
            metavar="SQL",
            help="What subgroups are made of, if not every column with few values. Repeatable.",
        ),
    ] = None,
    options: DiscoverOptions,
    chart: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw the leads, as .svg, .png or .pdf.")
    ] = None,
    fail_on_disparity: FailOnDisparity = False,
    output: Output,
    database: Database,
) -> None:
    """Search for a gap when you have no suspect: in any value of an attribute, or a pair of them.

    \b
    rfair discover reviews.csv --reviewers users.csv --order-by "score desc"
    rfair discover weeks.parquet --snapshot week --attribute tier --attribute "week >= 4"
    """
    from rfair_sql._audit import files_read

    if chart:
        require_choice("The ending of --chart", chart.suffix.lower(), [".svg", ".png", ".pdf"])
    with opened(inputs, database) as audit:
        output.check(audit)
        if chart:
            check_destination(chart, files_read(audit))
        spell_as_commands(audit, context, [])
        answer = output.answer(audit, audit.discover(attribute or None, **options))
        if chart:
            with whole_file(chart, inputs=files_read(audit)) as draft:
                drawn = audit.charts.discover(attribute or None, **options)
                drawn.save(draft, format=chart.suffix.lower()[1:])  # type: ignore[arg-type]
            say(f"Wrote {chart}")
    if fail_on_disparity:
        gates.fail_on_disparity(answer)
