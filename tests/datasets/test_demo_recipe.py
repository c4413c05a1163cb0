import runpy

import pandas as pd

from tests.support import ROOT

DEMO = ROOT / "datasets" / "demo"


def test_the_committed_files_are_the_recipes_output(tmp_path):
    runpy.run_path(DEMO / "recipe.py")["write"](tmp_path)
    for name in ("reviews.parquet", "reviewers.parquet", "items.parquet", "weeks.parquet"):
        pd.testing.assert_frame_equal(
            pd.read_parquet(DEMO / name), pd.read_parquet(tmp_path / name)
        )
