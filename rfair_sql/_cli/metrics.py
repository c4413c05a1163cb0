"""`rfair metrics`."""

from typing import Annotated, Literal

from typer import Option

from rfair_sql._base.errors import RFairError
from rfair_sql._cli.opening import add_groups, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Inputs, Output
from rfair_sql._options.declaring import picked
from rfair_sql._options.flat import GroupMetricOptions, MetricOptions


@with_option_groups
def metrics(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    level: Annotated[
        Literal["summary", "group"], Option(help="A value for each combo, or for each group.")
    ] = "summary",
    options: MetricOptions,
    output: Output,
    database: Database,
) -> None:
    """Measure flat rankings with the ten metrics of FairRankTune.

    \b
    rfair metrics rankings.csv --group-by gender --combo MinMaxRatio
    rfair metrics people.csv --ranking-id 1 --order-by "score desc" --group-by gender --level group
    """
    if level == "group" and (options["combo"] or options["target"]):
        raise RFairError("--combo and --target have no part in --level group. Leave them out.")
    output.check(options["candidates"])
    with opened(inputs, database) as audit:
        names = group_by if options["candidates"] and group_by else add_groups(audit, group_by)
        groups = names[0] if len(names) == 1 else names
        if level == "group":
            output.write(audit, audit.group_metrics(groups, **picked(GroupMetricOptions, options)))
        else:
            output.write(audit, audit.metrics(groups, **options))
