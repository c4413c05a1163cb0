"""Picks the classifier that the options ask for, and refuses options that it would ignore."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from rfair_sql._errors import RFairError, require_choice
from rfair_sql._infer.classifier import Classifier
from rfair_sql._infer.endpoint import Endpoint, by_endpoint
from rfair_sql._infer.function import Function, by_function
from rfair_sql._infer.gender import by_first_name
from rfair_sql._infer.local_model import by_local_model

KINDS = ("gender", "sentiment")
_LIMITS = ("concurrency", "requests_per_minute", "timeout")


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    model: str | os.PathLike[str] | None = None
    neutral_band: tuple[float, float] | None = None
    endpoint: str | None = None
    concurrency: int | None = None
    requests_per_minute: float | None = None
    timeout: float | None = None


def choose(group: str, kind: str | Function, options: ModelOptions) -> Classifier:
    given: dict[str, Any] = {name: each for name, each in vars(options).items() if each is not None}
    model = None if options.model is None else os.fspath(options.model)
    if callable(kind):
        _require_only(given, ["model"], "a function")
        return by_function(kind, group=group, model=model)
    require_choice("The kind to infer", kind, KINDS)
    if kind == "gender":
        _require_only(given, [], "gender")
        return by_first_name()
    if options.endpoint is None:
        _require_only(given, ["model", "neutral_band"], "a local model, without an endpoint")
        return by_local_model(model, options.neutral_band)
    limits = {name: given[name] for name in given.keys() & _LIMITS}
    _require_only(given, ["model", "endpoint", *_LIMITS], "an endpoint")
    return by_endpoint(Endpoint(url=options.endpoint, model=model or "", **limits))


def _require_only(given: Collection[str], allowed: Collection[str], subject: str) -> None:
    for option in given:
        if option not in allowed:
            raise RFairError(f"{option} does not apply to {subject}. Leave it out.")
