"""Sentiment from a Hugging Face text classifier that runs on this machine."""

import re
from collections.abc import Sequence
from functools import cache
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rfair_sql._base.errors import RFairError
from rfair_sql._infer.classifier import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    SENTIMENTS,
    Classifier,
    Outcomes,
    batches,
    import_extra,
    version_of,
)
from rfair_sql._options.inferring import NEUTRAL_BAND

DEFAULT_MODEL = "nlptown/bert-base-multilingual-uncased-sentiment"
_TEXTS_STORED_AT_ONCE = 32
_TOKENS_PER_PASS = 2048
_LONGEST_WINDOW = 512
_OF_STARS = [NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE]


def by_local_model(model: str | None, neutral_band: tuple[float, float] | None) -> Classifier:
    name = model or DEFAULT_MODEL
    method = f"sentiment, by the local model {name}"
    if (folder := Path(name).expanduser().resolve()).is_dir():
        name = str(folder)
        # A model that is trained again in place must not inherit the labels of the last one.
        files = sorted((file.name, file.stat().st_mtime_ns) for file in folder.glob("[!.]*.*"))
        method = f"sentiment, by the local model {folder.name} (version {version_of(files)})"
    if neutral_band is not None:
        _require_band(neutral_band)
        method += ", neutral from {:g} to {:g}".format(*neutral_band)

    @cache
    def loaded() -> _Model:
        return _Model(name, neutral_band)

    def label(texts: Sequence[str]) -> Outcomes:
        # Texts of like length need little padding.
        for batch in batches(sorted(texts, key=len), _TEXTS_STORED_AT_ONCE):
            yield dict(zip(batch, loaded().label(batch), strict=True))

    return Classifier(method, label)


class _Model:
    def __init__(self, name: str, neutral_band: tuple[float, float] | None) -> None:
        self._torch = _imported("torch")
        self._tokenizer, network = _load(name)
        self._network = network.to("cuda" if self._torch.cuda.is_available() else "cpu").eval()
        classes = [network.config.id2label[index] for index in range(network.config.num_labels)]
        self._meanings = meanings_of(classes, name)
        if neutral_band is not None and NEUTRAL in self._meanings:
            raise RFairError(f"{name} has a neutral class of its own. Leave out neutral_band.")
        self._band = neutral_band or NEUTRAL_BAND
        positions = getattr(network.config, "max_position_embeddings", _LONGEST_WINDOW)
        self._window = min(self._tokenizer.model_max_length, positions, _LONGEST_WINDOW)

    def label(self, texts: Sequence[str]) -> list[str]:
        """A long text is read in windows, each of which counts by its length."""
        windows = [windows_of(text, self._tokenizer, self._window) for text in texts]
        tokens = [window for of_text in windows for window in of_text]
        owners = np.repeat(range(len(texts)), [len(of_text) for of_text in windows])
        lengths = np.array([len(window) for window in tokens])
        per_pass = _TOKENS_PER_PASS // lengths.max()
        chances = np.concatenate(
            [self._chances(tokens[at : at + per_pass]) for at in range(0, len(tokens), per_pass)]
        )
        totals = np.zeros((len(texts), len(self._meanings)))
        np.add.at(totals, owners, chances * lengths[:, None])
        return decide(totals, self._meanings, self._band)

    def _chances(self, tokens: list[list[int]]) -> Any:
        inputs = self._tokenizer.pad({"input_ids": tokens}, return_tensors="pt")
        with self._torch.inference_mode():
            logits = self._network(**inputs.to(self._network.device)).logits
        return logits.float().softmax(dim=-1).cpu().numpy()


def windows_of(text: str, tokenizer: Any, size: int) -> list[list[int]]:
    """Each has the tokens that open and close a text.

    The tokenizer's own overflow loses all after the first window in tokenizers 0.23.1 and 0.23.2.
    """
    encoded = tokenizer(text, verbose=False)
    ids = encoded["input_ids"]
    if len(ids) <= size:
        return [ids]
    own = [at for at, sequence in enumerate(encoded.sequence_ids()) if sequence is not None]
    opening, body, closing = ids[: own[0]], ids[own[0] : own[-1] + 1], ids[own[-1] + 1 :]
    room = size - len(opening) - len(closing)
    return [opening + body[at : at + room] + closing for at in range(0, len(body), room)]


def decide(
    weights: NDArray[np.float64], meanings: list[str], band: tuple[float, float]
) -> list[str]:
    """The sentiment of each row of weights, which has a column for each class of a model."""
    if not np.isfinite(weights).all():
        raise RFairError("The model gave scores that are not numbers. Choose another model.")
    by_sentiment = weights @ np.equal.outer(meanings, SENTIMENTS)
    if NEUTRAL in meanings:
        return [SENTIMENTS[index] for index in by_sentiment.argmax(axis=1)]
    positive = by_sentiment[:, SENTIMENTS.index(POSITIVE)] / by_sentiment.sum(axis=1)
    low, high = band
    return [NEGATIVE if p < low else POSITIVE if p > high else NEUTRAL for p in positive]


def meanings_of(classes: list[str], model: str) -> list[str]:
    """The sentiment that each class of a model stands for."""
    named = [_meaning_of(name) for name in classes]
    if all(named) and {NEGATIVE, POSITIVE} <= set(named):
        return named
    if len(classes) > 1 and all(re.fullmatch(r"(LABEL_)?\d", name) for name in classes):
        raise RFairError(
            f"{model} does not name its classes, so nothing says which is positive. In a copy of "
            "its folder, name them as its card does under id2label in config.json, as in "
            '{"0": "negative", "1": "positive"}, and pass that folder as model (--infer-model).'
        )
    raise RFairError(
        f"{model} does not give sentiment: its classes are {', '.join(classes[:8])}. Choose a "
        "model with negative and positive classes, or 1 to 5 stars, or pass your own function."
    )


def _meaning_of(name: str) -> str:
    if stars := re.fullmatch(r"([1-5])[ _]stars?", name, re.IGNORECASE):
        return _OF_STARS[int(stars[1]) - 1]
    word = re.sub(r"^(very|somewhat)[ _]", "", name.lower())  # "Very Negative", "NEG", "positiv"
    return next((each for each in SENTIMENTS if len(word) > 2 and each.startswith(word)), "")


def _load(name: str) -> tuple[Any, Any]:
    transformers = _imported("transformers")
    try:
        network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, the weights and the tokenizer share no class of error.
        reason = str(error).strip().partition("\n")[0]
        raise RFairError(
            f"Cannot load the model {name}: {reason} "
            "Give the name of a text classifier on the Hugging Face hub, or a folder with one."
        ) from error
    if report["missing_keys"]:
        raise RFairError(
            f"{name} is not a trained text classifier, so its labels would be random. "
            "Choose a model that was fine-tuned for sentiment."
        )
    if not tokenizer.is_fast or tokenizer.pad_token is None:
        raise RFairError(
            f"The tokenizer of {name} cannot split and pad texts. "
            "Choose another model, or pass your own function."
        )
    return tokenizer, network


def _imported(module: str) -> ModuleType:
    return import_extra(module, extra="sentiment", packages="torch transformers")


def _require_band(band: object) -> None:
    match band:
        case (Real() as low, Real() as high) if 0 <= float(low) <= float(high) <= 1:
            return
    raise RFairError(
        f"neutral_band must be two numbers from 0 to 1, the lower first, not {band!r}."
    )
