"""`rfair sample` and `rfair estimate`."""

from typing import Annotated

from typer import Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import say
from rfair_sql._cli import gates
from rfair_sql._cli.config import with_config
from rfair_sql._cli.opening import opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, FailOnDisparity, Inputs, Output, Queries
from rfair_sql._options.measuring import EstimateOptions, SampleOptions


@with_config
@with_option_groups
def sample(
    *,
    inputs: Inputs,
    size: Annotated[int, Option(metavar="N", help="About how many reviews to draw.")],
    queries: Queries,
    options: SampleOptions,
    output: Output,
    database: Database,
) -> None:
    """Draw reviews to label, for rfair estimate. With --infer, a model labels these alone.

    \b
    rfair sample reviews.csv --order-by "votes desc" --size 1000 --output sample.xlsx
    """
    if output.output and output.output.expanduser().exists():
        raise RFairError(
            f"Will not write over {output.output}, which may hold labels. Choose another name, "
            "or delete it first."
        )
    with opened(inputs, database, adds_inferred=False) as audit:
        output.check(audit, queries.queries)
        drawn = audit.sample(size, queries.add_to(audit), **options)
        output.write(audit, inputs.inferring.label(audit, drawn))
    first = "Fill in its column label from the top, as far as you like. Then run"
    say(
        f"{'Now run' if inputs.inferring.infer else first} rfair estimate --labels FILE, with the "
        "same reviews, order, depth and queries."
    )


@with_config
@with_option_groups
def estimate(
    *,
    inputs: Inputs,
    labels: Annotated[str, Option(metavar="PATH", help="The file of rfair sample, labelled.")],
    group_by: Annotated[
        list[str] | None,
        Option(metavar="SQL", help="An expression on that file, if not its label. Repeatable."),
    ] = None,
    queries: Queries,
    options: EstimateOptions,
    fail_on_disparity: FailOnDisparity = False,
    output: Output,
    database: Database,
) -> None:
    """Estimate each group's lift among all reviews, from good labels for a sample.

    \b
    rfair estimate reviews.csv --order-by "votes desc" --labels sample.xlsx --guess stars
    """
    with opened(inputs, database) as audit:
        output.check(audit, queries.queries, labels)
        table = audit.estimate(labels, group_by or "label", queries.add_to(audit), **options)
        answer = output.answer(audit, table)
    if fail_on_disparity:
        gates.fail_on_disparity(answer)
