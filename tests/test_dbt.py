"""The example dbt project, whose data test must fail on a disparity and pass without one."""

import json
import os
import shutil

import pytest

from tests.support import ROOT, run

pytestmark = pytest.mark.skipif(
    "RFAIR_TEST_DBT" not in os.environ, reason="set RFAIR_TEST_DBT to a dbt with dbt-duckdb"
)


def test_the_data_test_fails_on_a_disparity_only(tmp_path):
    for folder in ("examples/dbt", "datasets/demo", "sql"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    project = tmp_path / "examples/dbt"

    def build(*arguments):
        environment = os.environ | {"DO_NOT_TRACK": "1"}
        done = run(os.environ["RFAIR_TEST_DBT"], "build", *arguments, cwd=project, env=environment)
        results = json.loads((project / "target/run_results.json").read_text())["results"]
        tests = [each["status"] for each in results if each["unique_id"].startswith("test.")]
        return done.returncode, tests

    assert build("--empty") == (0, ["pass"])
    assert build() == (1, ["fail"])
    assert build("--vars", "order_by: md5(review_id)") == (0, ["pass"])
    assert build("--vars", "top_k: all") == (1, ["fail"])
