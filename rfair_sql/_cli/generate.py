"""`rfair generate rankings` and `rfair generate reviews`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

import rfair_sql
from rfair_sql._cli.messages import say
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Output
from rfair_sql._cli.shares import parse_shares
from rfair_sql._errors import RFairError, suggest

app = Typer(no_args_is_help=True, help="Make synthetic data, as fair or unfair as you ask.")

_Shares = Annotated[
    str | None, Option(metavar="SHARES", help="Each group's share, as in a=0.3,b=0.7.")
]
_Favoured = Annotated[
    str | None, Option(metavar="GROUP", help="Rises as phi falls.  [default: the smallest]")
]
_Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same rows.")]


@app.command("rankings")
@with_option_groups
def _rankings(
    *,
    candidates: Annotated[
        str, Option(metavar="N|PATH", help="How many, with --shares; or a file of them.")
    ],
    phi: Annotated[float, Option(metavar="X", help="From 0, the most biased, to 1.")],
    shares: _Shares = None,
    candidate_id: Annotated[str, Option(metavar="COLUMN", help="The file's ids.")] = "candidate_id",
    group_by: Annotated[str, Option(metavar="COLUMN", help="The file's groups.")] = "group_name",
    rankings: Annotated[int, Option(metavar="N", help="How many rankings.")] = 1,
    favoured: _Favoured = None,
    scores: Annotated[
        Literal["uniform", "normal"] | None, Option(help="Add a utility that falls with position.")
    ] = None,
    seed: _Seed = 0,
    output: Output,
) -> None:
    """Draw flat rankings by RankTune.

    \b
    rfair generate rankings --candidates 100 --shares a=0.2,b=0.8 --phi 0.5 --output out.csv
    """
    import duckdb

    output.check()
    is_count = candidates.lstrip("-").isdecimal()
    rows = rfair_sql.generate_rankings(
        int(candidates) if is_count else _groups_in(candidates, candidate_id, group_by),
        phi=phi,
        shares=parse_shares("--shares", shares),
        rankings=rankings,
        favoured=favoured,
        scores=scores,
        seed=seed,
    )
    with duckdb.connect() as connection:
        output.write(connection.from_df(rows), [] if is_count else [candidates])


def _groups_in(path: str, candidate_id: str, group_by: str) -> dict[Any, Any]:
    from rfair_sql._flat.metrics import read_candidates

    table = read_candidates(path, candidate_id)
    for option, name in {"--candidate-id": candidate_id, "--group-by": group_by}.items():
        if name not in table.column_names:
            advice = suggest(name, table.column_names)
            raise RFairError(f"{path} has no column '{name}' for {option}. {advice}")
    groups: dict[Any, Any] = {}
    rows = zip(table[candidate_id].to_pylist(), table[group_by].to_pylist(), strict=True)
    for number, (candidate, group) in enumerate(rows, 1):
        if candidate is None or groups.setdefault(candidate, group) != group:
            fault = "has no id" if candidate is None else f"gives {candidate} a second group"
            raise RFairError(f"Row {number} of {path} {fault}. Keep one row for each candidate.")
    return groups


@app.command("reviews")
def _reviews(
    folder: Annotated[Path, Argument(help="Where the three Parquet files go.")],
    *,
    reviews: Annotated[int, Option(metavar="N", help="How many reviews.")] = 100_000,
    items: Annotated[int | None, Option(metavar="N", help="[default: 1 to 47 reviews]")] = None,
    reviewers: Annotated[int | None, Option(metavar="N", help="[default: 2 to 7 reviews]")] = None,
    shares: _Shares = None,
    group_column: Annotated[
        str, Option(metavar="NAME", help="The reviewers' column for the group.")
    ] = "group_name",
    favoured: _Favoured = None,
    review_phi: Annotated[
        float, Option(metavar="X", help='How fair "date desc" is: 0 is biased, 1 is blind.')
    ] = 1,
    item_phi: Annotated[
        float, Option(metavar="X", help='The same for the query "stars desc".')
    ] = 1,
    long_ids: Annotated[bool, Option("--long-ids", help="Make ids of 22 characters.")] = False,
    seed: _Seed = 0,
    replace: Annotated[bool, Option("--replace", help="Overwrite the three files.")] = False,
) -> None:
    """Write reviews, reviewers and items with a known bias in each order.

    \b
    rfair generate reviews synthetic --reviews 1000000 --review-phi 0.8 --item-phi 0.5
    """
    rfair_sql.generate_reviews(
        folder,
        reviews=reviews,
        items=items,
        reviewers=reviewers,
        shares=parse_shares("--shares", shares),
        group_column=group_column,
        favoured=favoured,
        review_phi=review_phi,
        item_phi=item_phi,
        long_ids=long_ids,
        seed=seed,
        replace=replace,
    )
    say(f"Wrote reviews.parquet, reviewers.parquet and items.parquet to {folder}")
