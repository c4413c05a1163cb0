"""The options that infer groups."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Option

from rfair_sql._cli.messages import say
from rfair_sql._errors import RFairError

if TYPE_CHECKING:
    from rfair_sql import Audit
    from rfair_sql._infer.choosing import ModelOptions
    from rfair_sql._infer.inference import Inference


@dataclass(kw_only=True)
class InferOptions:
    infer: Annotated[
        list[str] | None,
        Option(
            metavar="KIND[=COLUMN]",
            help="Add the group gender, from a name, or sentiment, from a text. Repeatable.",
        ),
    ] = None
    infer_top_k: Annotated[
        int | None,
        Option(metavar="N", help="Label only the first N of each list. Rules out the summary."),
    ] = None
    infer_model: Annotated[
        str | None,
        Option(
            metavar="NAME", help="For sentiment: a hub name, a folder, or the endpoint's model."
        ),
    ] = None
    infer_neutral_band: Annotated[
        str | None,
        Option(metavar="LOW,HIGH", help="Where a two-class model is neutral.  [default: 0.1,0.9]"),
    ] = None
    infer_endpoint: Annotated[
        str | None,
        Option(metavar="URL", help="Send the texts to this OpenAI-compatible base URL."),
    ] = None
    infer_concurrency: Annotated[
        int | None, Option(metavar="N", help="Requests under way at once.  [default: 8]")
    ] = None
    infer_requests_per_minute: Annotated[
        float | None, Option(metavar="N", help="The most requests to start in a minute.")
    ] = None
    infer_timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="The wait for a reply.  [default: 60]")
    ] = None
    infer_skip_failed: Annotated[
        bool, Option("--infer-skip-failed", help="Go on when some texts get no label.")
    ] = False

    def prepare(self, audit: "Audit") -> list["Inference"]:
        """Checks every --infer, before any is run."""
        if not self.infer:
            if self != InferOptions(infer=self.infer):
                raise RFairError(
                    "The --infer-… options need an --infer, such as --infer sentiment."
                )
            return []
        from rfair_sql._infer.choosing import ModelOptions
        from rfair_sql._infer.inference import Inference

        wanted = [_parsed(text) for text in self.infer]
        if len({name.lower() for name, *_ in wanted}) < len(wanted):
            raise RFairError('Two --infer have one name. Rename one: "sentiment=title AS mood".')
        has_sentiment = any(kind == "sentiment" for _, kind, _ in wanted)
        inferences = []
        for name, kind, column in wanted:
            # Beside sentiment, gender leaves the model's options alone. On its own it refuses them.
            options = (
                ModelOptions() if has_sentiment and kind == "gender" else self._model_options()
            )
            request = name, kind, column, self.infer_top_k, options
            with audit._change():
                inferences.append(Inference(audit._engine, audit._catalog, *request))
        return inferences

    def run(self, audit: "Audit", inferences: list["Inference"], *, is_saved: bool) -> None:
        if not is_saved and any(_parsed(text)[1] == "sentiment" for text in self.infer or []):
            say("Without --db, the labels last for this run only.")
        for inference in inferences:
            inferred = inference.run(skip_failed=self.infer_skip_failed)
            say(inferred.note)
            audit._warn(inferred.warnings)

    def _model_options(self) -> "ModelOptions":
        from rfair_sql._infer.choosing import ModelOptions

        return ModelOptions(
            model=self.infer_model,
            neutral_band=None
            if self.infer_neutral_band is None
            else _band(self.infer_neutral_band),
            endpoint=self.infer_endpoint,
            concurrency=self.infer_concurrency,
            requests_per_minute=self.infer_requests_per_minute,
            timeout=self.infer_timeout,
        )


def _parsed(text: str) -> tuple[str, str, str | None]:
    """The name, kind and column of `KIND[=COLUMN][ AS name]`."""
    from rfair_sql._expressions import split_alias

    name, request = split_alias(text)
    kind, _, column = (part.strip() for part in request.partition("="))
    return kind if name == text else name, kind, column or None


def _band(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise RFairError(
            f"--infer-neutral-band takes LOW,HIGH, as in 0.2,0.8, not {text}."
        ) from None
    return low, high
