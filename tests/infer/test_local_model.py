import os
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from rfair_sql import RFairError
from rfair_sql._infer.local_model import by_local_model, decide, meanings_of, windows_of

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NEGATIVE, NEUTRAL, POSITIVE = "negative", "neutral", "positive"
STARS = [NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE]


@pytest.mark.parametrize(
    ("classes", "wanted"),
    [
        (["POSITIVE", "NEGATIVE"], [POSITIVE, NEGATIVE]),
        (["NEG", "NEU", "POS"], [NEGATIVE, NEUTRAL, POSITIVE]),
        (["1 star", "2 stars", "3 stars", "4 stars", "5 stars"], STARS),
        (["Very Negative", "Negative", "Neutral", "Positive", "Very Positive"], STARS),
    ],
)
def test_classes_are_read_by_name(classes, wanted):
    assert meanings_of(classes, "m") == wanted


def test_unnamed_classes_are_refused():
    with pytest.raises(RFairError, match=r"does not name its classes.*id2label"):
        meanings_of(["LABEL_0", "LABEL_1", "LABEL_2"], "m")


@pytest.mark.parametrize(
    "classes",
    [["contradiction", "neutral", "entailment"], ["LABEL_0"], ["not positive", "positive"]],
)
def test_a_model_for_another_task_is_refused(classes):
    with pytest.raises(RFairError, match="does not give sentiment"):
        meanings_of(classes, "m")


def test_stars_are_pooled_before_the_choice():
    assert decide(np.array([[0.0, 0.0, 0.4, 0.3, 0.3]]), STARS, (0.1, 0.9)) == [POSITIVE]


def test_two_classes_get_a_neutral_band():
    weights = np.array([[95, 5], [80, 20], [15, 85], [2, 98]])
    labels = decide(weights, [POSITIVE, NEGATIVE], (0.1, 0.9))
    assert labels == [POSITIVE, NEUTRAL, NEUTRAL, NEGATIVE]


@pytest.mark.parametrize("band", [0.5, (0.9, 0.1), (0, 2), ("a", "b")])
def test_a_bad_band_is_refused(band):
    with pytest.raises(RFairError, match="neutral_band"):
        by_local_model(None, band)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(RFairError, match=r'pip install "\.\[sentiment\]"'):
        next(by_local_model(None, None).label(["Good"]))


@pytest.mark.skipif(
    not os.environ.get("RFAIR_TEST_MODELS"), reason="downloads a model: set RFAIR_TEST_MODELS=1"
)
@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch, from the sentiment extra")
class TestRealModel:
    def test_labels_reviews_to_their_end(self, audit):
        praise = "Wonderful, I love it. "
        wanted = {
            "Delicious, the best I have ever had.": POSITIVE,
            "Awful. It tasted of cardboard.": NEGATIVE,
            # Praise fills the first window of 512 tokens, and complaints the second.
            praise * 85 + "Disgusting, I hate it. " * 80: NEUTRAL,
            " ": "unknown",
        }
        audit.load(pd.DataFrame({"item_id": 1, "position": [1, 2, 3, 4], "text": list(wanted)}))
        audit.infer_group("mood", "sentiment", column="text", model=SST2)
        labels = audit.sql("SELECT mood FROM rfair_ranked ORDER BY position").df()["mood"]
        assert list(labels) == list(wanted.values())

    def test_windows_hold_every_token_once(self):
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(SST2)
        windows = windows_of("a b c d e f [SEP] h i j", tokenizer, 5)
        wanted = ["a b c", "d e f", "[SEP] h i", "j"]
        assert list(map(tokenizer.decode, windows)) == [f"[CLS] {each} [SEP]" for each in wanted]

    def test_a_folder_serves_as_a_model_unless_it_has_no_classifier(self, tmp_path):
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        network = AutoModelForSequenceClassification.from_pretrained(SST2)
        AutoTokenizer.from_pretrained(SST2).save_pretrained(tmp_path)
        network.save_pretrained(tmp_path)
        assert list(by_local_model(str(tmp_path), (0, 1)).label(["Good"])) == [{"Good": NEUTRAL}]
        network.base_model.save_pretrained(tmp_path)
        with pytest.raises(RFairError, match="not a trained text classifier"):
            next(by_local_model(str(tmp_path), None).label(["Good"]))
