"""A small, seeded run of the calibration's hard designs."""

import numpy as np
import pytest

from benchmarks.calibration.platforms import verdicts
from benchmarks.calibration.traps import BLIND, FOUND


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("Bursts: five lists of 400", 0, 0.12),
        ("Bursts: five lists of 400, with no dates", 0.3, 1),
        ("Bursts: a group in one list of 1,000, among 100 of 10", 0, 0.12),
        ("`perceived`, bursts: five lists of 400", 0, 0.12),
        ("One list of 150, the group sorted first", 1, 1),
    ],
)
def test_the_share_of_runs_with_a_verdict(name, least, most):
    rows = (BLIND | FOUND)[name](50, np.random.default_rng(0))
    assert len(rows) >= 45
    assert least <= verdicts(rows) <= most
