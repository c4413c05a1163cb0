"""The options of `infer_group`."""

from typing import Annotated, TypedDict

from rfair_sql._options.declaring import Option
from rfair_sql._options.loading import StrPath

NEUTRAL_BAND = (0.1, 0.9)
CONCURRENCY = 8
TIMEOUT = 60


class ModelOptions(TypedDict, total=False):
    model: Annotated[
        StrPath | None,
        Option("For sentiment: a hub name, a folder, or the endpoint's model.", "NAME|FOLDER"),
    ]
    neutral_band: Annotated[
        tuple[float, float] | None,
        Option("Where a two-class model is neutral.", "LOW,HIGH", fallback=NEUTRAL_BAND),
    ]
    endpoint: Annotated[
        str | None, Option("Send the texts to this OpenAI-compatible base URL.", "URL")
    ]
    key_variable: Annotated[
        str | None, Option("The environment variable that holds the endpoint's key.", "NAME")
    ]
    concurrency: Annotated[
        int | None, Option("Requests under way at once.", "N", fallback=CONCURRENCY)
    ]
    requests_per_minute: Annotated[
        float | None, Option("The most requests to start in a minute.", "X")
    ]
    timeout: Annotated[
        float | None, Option("The seconds to wait for a reply.", "X", fallback=TIMEOUT)
    ]


class LabelOptions(ModelOptions, total=False):
    skip_failed: Annotated[bool, Option("Go on when some texts get no label.", default=False)]


class InferOptions(LabelOptions, total=False):
    top_k: Annotated[
        int | None,
        Option("Label only the first N of each list. Rules out the summary.", "N", least=1),
    ]
