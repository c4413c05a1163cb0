"""The options that say what to read, shared by every command that reads rankings."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rfair_sql._cli.infer import InferOptions

if TYPE_CHECKING:
    from rfair_sql import Audit


def _text(metavar: str, help: str) -> object:
    return Option(metavar=metavar, help=help, show_default=False)


@dataclass(kw_only=True)
class Inputs:
    """Each field is the argument of `Audit.load` that has its name."""

    reviews: Annotated[
        list[str] | None,
        Argument(
            help="Files, globs or a folder. Leave out to use what --db holds.", show_default=False
        ),
    ] = None
    items: Annotated[str | None, _text("PATH", "The items, for queries and groups.")] = None
    reviewers: Annotated[str | None, _text("PATH", "The reviewers, for groups.")] = None
    preset: Annotated[
        str | None, _text("NAME", "yelp, amazon2014, amazon2018, amazon2023, or a preset's folder.")
    ] = None
    item_id: Annotated[
        str | None, _text("SQL", "The list of a review; 1 makes one list.  [default: item_id]")
    ] = None
    ranking_id: Annotated[str | None, _text("SQL", "Another name for --item-id.")] = None
    reviewer_id: Annotated[
        str | None, _text("SQL", "The author of a review.  [default: reviewer_id]")
    ] = None
    items_key: Annotated[str | None, _text("SQL", "The items' key, if not --item-id.")] = None
    reviewers_key: Annotated[
        str | None, _text("SQL", "The reviewers' key, if not --reviewer-id.")
    ] = None
    order_by: Annotated[
        str | None,
        _text("SQL", 'Ranks each list, as in "date desc". Without it, the position column does.'),
    ] = None
    utility: Annotated[str | None, _text("SQL", 'The merit of a review, as in "votes + 1".')] = None
    dedupe: Annotated[
        bool, Option("--dedupe", help="Keep each reviewer's best-placed review of an item.")
    ] = False
    date_format: Annotated[str | None, _text("FORMAT", "How dates read, as in %d/%m/%Y.")] = None
    decimal: Annotated[str | None, _text("MARK", "The decimal mark, where 1.234 is unclear.")] = (
        None
    )
    encoding: Annotated[str | None, _text("NAME", "An unusual encoding, as in cp1251.")] = None
    sheet: Annotated[str | None, _text("NAME", "The sheet of a workbook that has several.")] = None
    skip_bad_rows: Annotated[
        bool, Option("--skip-bad-rows", help="Leave out ragged or cut-off rows, and count them.")
    ] = False
    copy: Annotated[bool, Option("--copy", help="Copy Parquet into --db.")] = False
    inferring: InferOptions = field(default_factory=InferOptions)
    """The exception: `opened` acts on it, after the load."""

    def load(self, audit: "Audit") -> None:
        options = asdict(self)
        del options["inferring"]
        reviews = options.pop("reviews")
        audit.load(reviews[0] if len(reviews) == 1 else reviews, **options)
