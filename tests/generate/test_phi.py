import runpy

import numpy as np

from tests.support import ROOT


def test_fairness_rises_with_phi_for_2_to_11_groups():
    recipe = runpy.run_path(ROOT / "docs" / "images" / "phi.py")
    means = recipe["fairness"](list(range(2, 12)), rankings=20, candidates=400)
    curves = means.pivot(index=["metric", "groups"], columns="phi", values="mean")
    assert curves.shape == (20, 11)
    assert (np.diff(curves) > 0).all()
