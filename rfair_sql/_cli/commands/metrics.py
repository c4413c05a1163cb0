"""`rfair metrics`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import add_groups, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Inputs, Output
from rfair_sql._options.declaring import picked
from rfair_sql._options.flat import GroupMetricOptions, MetricOptions, RunOptions

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation


@with_config
@with_option_groups
def metrics(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    level: Annotated[
        Literal["summary", "group"], Option(help="A value for each combo, or for each group.")
    ] = "summary",
    baseline: Annotated[
        str | None, Option(metavar="RUN", help="Test each other run, or slice, against this one.")
    ] = None,
    options: MetricOptions,
    output: Output,
    database: Database,
) -> None:
    """Measure flat rankings for fairness and quality: FairRankTune's metrics, nDCG and more.

    \b
    rfair metrics rankings.csv --group-by gender --combo MinMaxRatio
    rfair metrics people.csv --item-id 1 --order-by "score desc" --group-by gender --level group
    rfair metrics runs/ --preset trec --judgments qrels.txt --metric nDCG --baseline bm25
    """
    if level == "group" and options["combo"]:
        raise RFairError("--combo has no part in --level group. Leave it out.")
    if baseline and (level == "group" or options["per_query"] or options["per_ranking"]):
        raise RFairError("--baseline compares whole runs. Leave out --level group and --per-….")
    with opened(inputs, database) as audit:
        output.check(audit, options["candidates"], options["judgments"])
        if options["candidates"] and group_by:
            names = group_by
        else:  # Some of the metrics that can be named compare no groups.
            names = (
                audit.groups if options["metric"] and not group_by else add_groups(audit, group_by)
            )
        groups = names[0] if len(names) == 1 else names or None
        if baseline is not None:
            chosen: RunOptions = picked(RunOptions, options)
            output.write(audit, audit.compare_runs(groups, options["slice_by"], baseline, **chosen))
        elif level == "group":
            output.write(audit, audit.group_metrics(groups, **picked(GroupMetricOptions, options)))
        else:
            table = audit.metrics(groups, **options)
            is_printed = output.options["format"] == "latex" and not output.output
            output.write(audit, _by_slice(table) if output.is_for_reading or is_printed else table)


def _by_slice(table: "DuckDBPyRelation") -> "DuckDBPyRelation":
    """A row per slice and a column per metric, if each has one value there."""
    if table.columns != ["slice", "metric", "combo", "value"]:
        return table
    rows = table.select("slice, metric, combo").fetchall()
    slices, names = (list(dict.fromkeys(row[place] for row in rows)) for place in (0, 1))
    if len(rows) != len(slices) * len(names):
        return table
    column_names = {name: f"{name} {combo or ''}".strip() for _, name, combo in rows}
    columns = [
        f"max(value) FILTER (metric = {literal(name)}) AS {identifier(column_name)}"
        for name, column_name in column_names.items()
    ]
    wide = table.aggregate(", ".join(["slice", *columns]), "slice")
    return wide.order(f"list_position({literal(slices)}, slice) ASC")
