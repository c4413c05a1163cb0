"""The verb that makes a group which the data does not state."""

import os
from collections.abc import Callable, Iterable

from rfair_sql._infer.choosing import ModelOptions
from rfair_sql._infer.inference import Inference
from rfair_sql._session import Session


class InferVerbs(Session):
    def infer_group(
        self,
        name: str,
        kind_or_function: str | Callable[[list[str]], Iterable[object]],
        *,
        column: str | None = None,
        top_k: int | None = None,
        model: str | os.PathLike[str] | None = None,
        neutral_band: tuple[float, float] | None = None,
        endpoint: str | None = None,
        concurrency: int | None = None,
        requests_per_minute: float | None = None,
        timeout: float | None = None,
        skip_failed: bool = False,
    ) -> None:
        """Labels each distinct value of `column`, and adds the group, in place of any of its name.

        The kind is "gender" or "sentiment". A function takes a list of texts, and returns labels.
        Sentiment comes from a local `model`; text leaves the machine only for a named `endpoint`.
        Labels are stored as they come and never computed twice. With `top_k`, only the first
        reviews of each item are labelled, and measures that need the rest are refused.
        """
        options = ModelOptions(
            model=model,
            neutral_band=neutral_band,
            endpoint=endpoint,
            concurrency=concurrency,
            requests_per_minute=requests_per_minute,
            timeout=timeout,
        )
        with self._change():
            inference = Inference(
                self._engine, self._catalog, name, kind_or_function, column, top_k, options
            )
        self._warn(inference.run(skip_failed=skip_failed).warnings)
