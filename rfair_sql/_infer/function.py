"""A classifier made of the user's own function."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import UNKNOWN
from rfair_sql._infer.classifier import UNNAMED, Classifier, Outcomes, batches

Function = Callable[[list[str]], Iterable[object]]

_BATCH = 256


def by_function(function: Function, *, model: str | None) -> Classifier:
    name = getattr(function, "__name__", type(function).__name__)

    def label(values: Sequence[str]) -> Outcomes:
        for batch in batches(values, _BATCH):
            labels = _checked(function(list(batch)), name, len(batch))
            yield dict(zip(batch, labels, strict=True))

    return Classifier(f"Python function, {model}" if model else f"{UNNAMED}{name}", label)


def _checked(result: object, name: str, expected: int) -> list[str]:
    rule = f"{name} must return one label for each value, in order"
    import pandas as pd  # Here, as an audit of files has no other need of it.

    if isinstance(result, str | Mapping | set | pd.DataFrame) or not isinstance(result, Iterable):
        raise RFairError(f"{rule}, as a list, not a {type(result).__name__}.")
    labels = list(result)
    if len(labels) != expected:
        raise RFairError(f"{rule}, but gave {len(labels)} for {expected}.")
    for label in labels:
        if not pd.api.types.is_scalar(label):
            raise RFairError(f"{rule}: text, a number or None, not a {type(label).__name__}.")
    return [UNKNOWN if pd.isna(label) else str(label) for label in labels]
