"""The options of the generators of synthetic data."""

from typing import Annotated, TypedDict

from rfair_sql._base.checks import Shares
from rfair_sql._options.declaring import Option


class _BiasOptions(TypedDict, total=False):
    shares: Annotated[Shares | None, Option("Each group's share, as in a=0.3,b=0.7.", "SHARES")]
    favoured: Annotated[object, Option("Rises as phi falls, if not the smallest.", "GROUP")]
    seed: Annotated[int | None, Option("The same seed gives the same rows.", "N", 0)]


class RankingsOptions(_BiasOptions, total=False):
    candidate_id: Annotated[
        str, Option("The ids in a file of candidates.", "COLUMN", "candidate_id")
    ]
    group_by: Annotated[str, Option("The groups in that file.", "COLUMN", "group_name")]
    rankings: Annotated[int, Option("How many rankings.", "N", 1, least=1)]
    scores: Annotated[
        str | None, Option("Add a utility that falls with position.", choices=("uniform", "normal"))
    ]


class ReviewsOptions(_BiasOptions, total=False):
    reviews: Annotated[int, Option("How many reviews.", "N", 100_000, least=1)]
    items: Annotated[int | None, Option("By default, one per 47 reviews.", "N", least=1)]
    reviewers: Annotated[int | None, Option("By default, two per 7 reviews.", "N", least=1)]
    group_column: Annotated[
        str, Option("The reviewers' column for the group.", "NAME", "group_name")
    ]
    review_phi: Annotated[float, Option('How fair "date desc" is: 0 is biased, 1 blind.', "X", 1.0)]
    item_phi: Annotated[float, Option('The same for the query "stars desc".', "X", 1.0)]
    first_pages: Annotated[
        int | None,
        Option("Keep the first N of each list, and give the items a histogram.", "N", least=1),
    ]
    suppression: Annotated[
        float, Option("The share of 1- and 2-star reviews that those pages put last.", "X", 0.0)
    ]
    long_ids: Annotated[bool, Option("Make ids of 22 characters.", default=False)]
    replace: Annotated[bool, Option("Overwrite the three files.", default=False)]
