"""The gates and the verdict on cut lists, as on one machine."""

import pandas as pd
import pytest

from tests.defaults.lists import command, ranked, saved, varied
from tests.support import read_table


@pytest.mark.parametrize(
    ("lengths", "published", "flags", "verdict", "status"),
    [
        ([12] * 65, 12, ["--require-parity", "--min-effect=0.5"], "incomplete", 1),
        ([12] * 65, 500, ["--require-parity", "--min-effect=0.5", "--complete"], "no evidence", 0),
        (varied(65), 500, ["--fail-on-disparity"], "incomplete", 0),
        ([1] * 200, 1, ["--fail-on-disparity"], "no evidence", 2),
    ],
)
def test_cut_lists_and_gates(spark, tmp_path, lengths, published, flags, verdict, status):
    items = pd.DataFrame({"item_id": range(len(lengths)), "review_count": published})
    files = [saved(tmp_path, ranked(lengths)), "--items", saved(tmp_path, items, "items")]
    for engine in [], ["--engine=spark", "--master", spark.sparkContext.master]:
        done = command("audit", *files, "--group-by=side", "--format=csv", *flags, *engine)
        assert (set(read_table(done.stdout).verdict), done.exit_code) == ({verdict}, status)
