"""`rfair generate rankings` and `rfair generate reviews`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import rfair_sql
from rfair_sql._base.messages import say
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Output
from rfair_sql._options.generating import RankingsOptions, ReviewsOptions

app = Typer(no_args_is_help=True, help="Make synthetic data, as fair or unfair as you ask.")


@app.command("rankings")
@with_option_groups
def _rankings(
    *,
    candidates: Annotated[
        str, Option(metavar="N|PATH", help="How many, with --shares; or a file of them.")
    ],
    phi: Annotated[float, Option(metavar="X", help="From 0, the most biased, to 1.")],
    options: RankingsOptions,
    output: Output,
) -> None:
    """Draw flat rankings by RankTune.

    \b
    rfair generate rankings --candidates 100 --shares a=0.2,b=0.8 --phi 0.5 --output out.csv
    """
    import duckdb

    is_count = candidates.lstrip("-").isdecimal()
    with duckdb.connect() as connection, rfair_sql.connect(connection) as audit:
        output.check(audit, None if is_count else candidates)
        rows = rfair_sql.generate_rankings(
            int(candidates) if is_count else candidates, phi=phi, **options
        )
        output.write(audit, connection.from_df(rows))


@app.command("reviews")
@with_option_groups
def _reviews(
    folder: Annotated[Path, Argument(help="Where the three Parquet files go.")],
    *,
    options: ReviewsOptions,
) -> None:
    """Write reviews, reviewers and items with a known bias in each order.

    \b
    rfair generate reviews synthetic --reviews 1000000 --review-phi 0.8 --item-phi 0.5
    """
    rfair_sql.generate_reviews(folder, **options)
    say(f"Wrote reviews.parquet, reviewers.parquet and items.parquet to {folder}")
