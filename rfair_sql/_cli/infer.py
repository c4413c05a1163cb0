"""The options that infer groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import say
from rfair_sql._base.words import harmless
from rfair_sql._cli.option_groups import given
from rfair_sql._options.declaring import declared, picked
from rfair_sql._options.inferring import InferOptions, LabelOptions

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

    from rfair_sql import Audit

_KEY = declared(InferOptions)["key_variable"]


def _only_typed(context: Context, name: str | None) -> str | None:
    """Someone else may have written the config, and chosen both the variable and the server."""
    source = context.get_parameter_source("infer_key_variable")
    if source and source.name == "DEFAULT_MAP":
        raise RFairError(
            f"The config would send your variable {harmless(name)} to an endpoint. If you trust "
            "that endpoint, name the variable on the command line too, with --infer-key-variable."
        )
    return name


INFER_PARAMETERS = ["infer", *(f"infer_{name}" for name in declared(InferOptions))]


@dataclass(kw_only=True)
class Inferring:
    infer: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[=COLUMN]",
            help="Add the group gender, from a name, or sentiment, from a text. Repeatable.",
        ),
    ] = None
    options: Annotated[InferOptions, "infer_"]
    # Takes the place of the flag that `options` has, to add the check.
    infer_key_variable: Annotated[
        str | None, Option(metavar=_KEY.metavar, help=_KEY.help, callback=_only_typed)
    ] = None

    def __post_init__(self) -> None:
        if not self.infer and given(InferOptions, self.options):
            raise RFairError("The --infer-… options need an --infer, such as --infer sentiment.")

    def add_to(self, audit: "Audit", *, is_saved: bool) -> None:
        """Within a transaction, this checks every --infer before any is run."""
        wanted = [_parsed(audit, text) for text in self.infer or []]
        if len({name.lower() for name, *_ in wanted}) < len(wanted):
            raise RFairError('Two --infer have one name. Rename one: "sentiment=title AS mood".')
        has_sentiment = any(kind == "sentiment" for _, kind, _ in wanted)
        for name, kind, column in wanted:
            options = self.options
            # Beside sentiment, gender leaves the model's options alone. On its own it refuses them.
            if has_sentiment and kind == "gender":
                options = {"top_k": options["top_k"], "skip_failed": options["skip_failed"]}
            audit.infer_group(name, kind, column=column, **options)
        if has_sentiment and not is_saved:
            say("Without --db, the labels last for this run only.")

    def label(self, audit: "Audit", sample: "DuckDBPyRelation") -> "DuckDBPyRelation":
        """The sample as the one --infer labels it, or else as it is."""
        if not self.infer:
            return sample
        if len(self.infer) > 1 or self.options["top_k"]:
            raise RFairError("A sample takes one --infer for its labels, and no --infer-top-k.")
        _, kind, column = _parsed(audit, self.infer[0])
        return audit.label_sample(sample, kind, column=column, **picked(LabelOptions, self.options))


def _parsed(audit: "Audit", text: str) -> tuple[str, str, str | None]:
    """The name, kind and column of `KIND[=COLUMN][ AS name]`."""
    from rfair_sql._audit import split_alias

    name, request = split_alias(audit, text)
    kind, _, column = (part.strip() for part in request.partition("="))
    return kind if name == text else name, kind, column or None
