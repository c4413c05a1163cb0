"""`rfair rerank`."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.messages import say
from rfair_sql._cli.opening import add_groups, input_paths, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Attention, Database, GroupBy, MaxGroups, Output, QueryOptions
from rfair_sql._cli.shares import parse_shares
from rfair_sql._errors import RFairError
from rfair_sql._options import MAX_GROUPS


def _option(metavar: str, help: str) -> object:
    return Option(metavar=metavar, help=help, show_default=False)


@dataclass(kw_only=True)
class Method:
    """Each field is the argument of `Audit.rerank` that has its name."""

    method: Annotated[
        Literal["balanced", "fa-ir", "detconstsort", "epsilon-greedy"],
        Option(help="How to re-rank. Each option below names the methods that take it."),
    ] = "balanced"
    tolerance: Annotated[
        float | None, _option("X", "balanced: how far from 1 a lift may be.  [default: 0.01]")
    ] = None
    keep: Annotated[
        Literal["order", "utility"] | None,
        Option(help="balanced, detconstsort: what to keep.  [default: order]"),
    ] = None
    max_item_shift: Annotated[
        int | None, _option("N", "balanced: move items up to N places, if reviews do not suffice.")
    ] = None
    seed: Annotated[int | None, _option("N", "balanced, epsilon-greedy.  [default: 0]")] = None
    protected: Annotated[
        str | None, _option("GROUP", "fa-ir: whom to protect.  [default: the smallest group]")
    ] = None
    min_share: Annotated[
        float | None, _option("P", "fa-ir: its due share.  [default: its share of the reviews]")
    ] = None
    alpha: Annotated[
        float | None, _option("P", "fa-ir: how often a fair list may fail.  [default: 0.1]")
    ] = None
    target: Annotated[
        str | None,
        _option("SHARES", "detconstsort: as in a=0.3,b=0.7.  [default: each list's own]"),
    ] = None
    epsilon: Annotated[
        float | None, _option("P", "epsilon-greedy: the chance of a swap.  [default: 0.1]")
    ] = None


@with_option_groups
def rerank(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    queries: QueryOptions,
    method: Method,
    attention: Attention,
    max_groups: MaxGroups = MAX_GROUPS,
    output: Output,
    items_output: Annotated[
        Path | None, _option("FILE", "Write the query's new order of items, as --queries takes it.")
    ] = None,
    report: Annotated[
        Path | None, _option("FILE", "Write an HTML report, with the lifts before and after.")
    ] = None,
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
    rfair rerank jobs.csv --ranking-id search --group-by sex --method fa-ir --protected F
    """
    from rfair_sql._output import check_destination, write_file
    from rfair_sql._rerank.options import Options

    options = asdict(method)
    options["target"] = parse_shares("--target", method.target)
    Options.of(**options)
    if len(group_by or []) > 1 or len(queries.query or []) > 1:
        raise RFairError("A re-ranking has one --group-by and at most one --query.")
    if show_sql and (method.method != "balanced" or output.format != "table"):
        raise RFairError("--show-sql needs --method balanced, and takes the place of --format.")
    tables = [path for path in (output.output, items_output) if path]
    if len({path.resolve() for path in tables}) < len(tables):
        raise RFairError("--output and --items-output name the same file. Give each its own.")
    for path in tables:
        check_destination(path, table=True)

    with opened(inputs, database) as audit:
        needs_group = group_by or method.method != "epsilon-greedy"
        groups = add_groups(audit, group_by) if needs_group else []
        chosen = queries.add_to(audit)
        if items_output and not (chosen or audit._catalog.queries):
            raise RFairError('--items-output needs a --query, such as "stars desc".')
        sources = [*input_paths(audit, database), *filter(None, [queries.queries])]
        for path in tables:
            check_destination(path, sources)
        result = audit.rerank(
            groups[0] if len(groups) == 1 else None,
            chosen,
            **options,
            **asdict(attention),
            max_groups=max_groups,
            report=report,
        )
        account = str(result)
        if show_sql:
            print(f"SELECT * FROM rfair_ranked\nORDER BY item_id,\n{result.order_by};")
        if show_sql or (output.format != "table" and not output.output):
            say(account)
        else:
            encoding = sys.stdout.encoding or "utf-8"
            print(account.encode(encoding, "backslashreplace").decode(encoding), flush=True)
        if output.output or output.format != "table":
            output.write(result.rows, sources)
        if items_output:
            write_file(result.items, items_output, raw=output.raw, inputs=sources)
        for path in filter(None, [items_output, report]):
            say(f"Wrote {path}")
    if not result.reached:
        raise Exit(1)
