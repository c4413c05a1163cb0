"""Made-up rankings, and the three interfaces to ask them at."""

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from rfair_sql._cli import app
from tests.support import ROOT, shell


def ranked(lengths, *, boost=0.0, seed=0):
    """Lists of these lengths, in a random order to whose score `boost` is added for the side x."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": np.repeat(np.arange(len(lengths)), lengths)})
    reviews["side"] = random.choice(["x", "y"], len(reviews))
    reviews["stars"] = random.integers(1, 6, len(reviews))
    score = random.normal(size=len(reviews)) + boost * (reviews.side == "x")
    reviews["position"] = score.groupby(reviews.item_id).rank(ascending=False).astype(int)
    return reviews.assign(reviewer_id=reviews.index)


def varied(items):
    """Lengths that do not look cut."""
    return 6 + np.arange(items) % 13


def saved(folder, table, name="reviews"):
    table.to_parquet(path := folder / f"{name}.parquet")
    return path


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def in_shell(select):
    return shell(f".read {ROOT / 'sql/rfair.sql'}\n{select};")
