"""Picks the classifier that the options ask for, and refuses options that it would ignore."""

import os
from collections.abc import Collection

from rfair_sql._base.errors import RFairError, require_choice
from rfair_sql._infer.classifier import Classifier
from rfair_sql._infer.endpoint import Endpoint, by_endpoint
from rfair_sql._infer.function import Function, by_function
from rfair_sql._infer.gender import by_first_name
from rfair_sql._infer.local_model import by_local_model
from rfair_sql._options.declaring import without_none
from rfair_sql._options.inferring import ModelOptions

KINDS = ("gender", "sentiment")
_OF_ENDPOINTS = ("key_variable", "concurrency", "requests_per_minute", "timeout")


def choose(kind: str | Function, options: ModelOptions) -> Classifier:
    given = without_none(options)
    model = os.fspath(given["model"]) if "model" in given else None
    if callable(kind):
        _require_only(given, ["model"], "a function")
        return by_function(kind, model=model)
    require_choice("The kind to infer", kind, KINDS)
    if kind == "gender":
        _require_only(given, [], "gender")
        return by_first_name()
    if "endpoint" not in given:
        _require_only(given, ["model", "neutral_band"], "a local model, without an endpoint")
        return by_local_model(model, options["neutral_band"])
    own = {name: given[name] for name in given.keys() & _OF_ENDPOINTS}
    _require_only(given, ["model", "endpoint", *_OF_ENDPOINTS], "an endpoint")
    return by_endpoint(Endpoint(url=given["endpoint"], model=model or "", **own))


def _require_only(given: Collection[str], allowed: Collection[str], subject: str) -> None:
    for option in given:
        if option not in allowed:
            raise RFairError(f"{option} does not apply to {subject}. Leave it out.")
