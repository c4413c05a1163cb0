"""`rfair rerank`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Exit, Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import say
from rfair_sql._base.urls import is_url
from rfair_sql._cli.command_line import spell_as_commands
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import add_groups, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, Inputs, Output, Queries, Report
from rfair_sql._options.loading import READABLE_FORMATS
from rfair_sql._options.reranking import RerankOptions, method_options


@with_config
@with_option_groups
def rerank(
    *,
    context: Context,
    inputs: Inputs,
    group_by: GroupBy = None,
    queries: Queries,
    options: RerankOptions,
    output: Output,
    items_output: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the query's new order of items, as --queries takes it."),
    ] = None,
    policy_output: Annotated[
        Path | None, Option(metavar="FILE", help="Write the policy, as --policy takes it.")
    ] = None,
    report: Report = None,
    show_sql: Annotated[
        bool, Option("--show-sql", help="Print SQL that gives the balanced order, on --db.")
    ] = False,
    database: Database,
) -> None:
    """Reorder the reviews within items, so that every group gets its share of attention.

    Prints an account of what changed. --output, or --format csv or json, gives the rows. Exits 1
    when the target is out of reach, after writing the nearest order.

    \b
    rfair rerank yelp/ --preset yelp --group-by attitude --query "stars desc" --output fair.parquet
    rfair rerank jobs.csv --item-id search --group-by sex --method fa-ir --protected F
    """
    from rfair_sql._audit import loading_of, print_account, reranked_sql

    chosen_options = method_options(options)
    method, dialect, policy = chosen_options["method"], chosen_options["dialect"], options["policy"]
    has_rows = output.options["format"] not in READABLE_FORMATS
    if len(queries.query or []) > 1 and not options["pooled"]:
        raise RFairError("A re-ranking has at most one --query, unless --pooled.")
    if show_sql and (method != "balanced" or output.options["format"] != "table"):
        raise RFairError("--show-sql needs --method balanced, and takes the place of --format.")
    if show_sql and options["slice_by"] and dialect == "duckdb":
        raise RFairError("For slices, write --policy-output, and apply it with rfair_rerank.")
    if policy_output and method != "balanced":
        raise RFairError(f"--policy-output needs --method balanced, since {method} has no policy.")
    paths = [path.resolve() for path in (output.output, items_output, policy_output) if path]
    if len(set(paths)) < len(paths):
        raise RFairError("Two of the outputs name the same file. Give each its own.")
    of_items, of_policy = (
        Output(output=path, options=output.options) for path in (items_output, policy_output)
    )

    if isinstance(policy, str) and inputs.reviews and (is_url(policy) or Path(policy).suffix):
        given: Any = inputs.options
        has_order = given["order_by"] or given["position_column"]
        for name, sql in loading_of(policy).items():
            if not (given[name] or (has_order and name in ("order_by", "position_column"))):
                given[name] = sql

    with opened(inputs, database) as audit:
        needs_groups = method != "epsilon-greedy" and policy is None
        groups = add_groups(audit, group_by) if group_by or needs_groups else []
        chosen = queries.add_to(audit)
        if groups:
            spell_as_commands(audit, context, groups)
        if items_output and (options["pooled"] or not (chosen or audit.queries)):
            raise RFairError(
                '--items-output needs a --query, such as "stars desc", and no --pooled.'
            )
        for each in output, of_items, of_policy:
            each.check(audit, queries.queries, options["policy"])
        result = audit.rerank(groups or None, chosen, report=report, **options)
        if show_sql and result.order_by:
            print(reranked_sql(audit, result.order_by, dialect))
        if show_sql or (has_rows and not output.output):
            say(str(result))
        else:
            print_account(str(result), "table" if has_rows else output.options["format"])
        if not output.is_for_reading:
            output.write(audit, result.rows)
        if items_output:
            of_items.write(audit, result.items)
        if policy_output and result.policy is not None:
            of_policy.write(audit, result.policy)
        elif policy_output:
            say(f"Did not write {policy_output}, as there is no policy.")
        if report:
            say(f"Wrote {report}")
    if not result.reached:
        raise Exit(1)
