"""`rfair audit`."""

from typing import Annotated, Literal

from typer import Option

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.opening import add_groups, input_paths, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Measures, Output, QueryOptions


@with_option_groups
def audit(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    queries: QueryOptions,
    level: Annotated[Literal["summary", "item", "query"], Option(help="The table.")] = "summary",
    measures: Measures,
    output: Output,
    show_sql: Annotated[
        bool, Option("--show-sql", help="Print SQL that gives the table in the shell, on --db.")
    ] = False,
    database: Database,
) -> None:
    """Measure how fairly exposure falls on groups of reviewers.

    \b
    rfair audit reviews.csv --item-id product --order-by "date desc" --group-by stars
    rfair audit yelp/ --preset yelp --query "stars desc" --top-k 15 --report out.html
    """
    from rfair_sql._reproducing import shell_sql

    settings = measures.settings()
    output.check()
    with opened(inputs, database) as opened_audit:
        groups = add_groups(opened_audit, group_by)
        chosen = queries.add_to(opened_audit)
        with opened_audit._measure(
            groups, settings, () if level == "item" else chosen, thorough=True
        ) as measurement:
            if show_sql:
                print(shell_sql(measurement, level))
                return
            tables = {
                "summary": measurement.summary_table,
                "item": measurement.item_table,
                "query": measurement.query_table,
            }
            table = opened_audit._engine.keep(tables[level]())
        output.write(table, input_paths(opened_audit, database))
