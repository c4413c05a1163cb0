"""An option that Spark cannot honour is refused before Spark starts."""

import pytest
from typer.testing import CliRunner

from rfair_sql import RFairError
from rfair_sql._cli import app


def audit(*arguments):
    CliRunner().invoke(app, ["audit", "--group-by", "side", *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--report", "out.html"], "cannot honour --report"),
        (["--db", "a.duckdb", "--threads", "2"], "cannot honour --db, --threads"),
        (["--preset", "yelp"], "cannot honour --preset"),
        (["--infer", "gender"], "cannot honour --infer"),
        (["--query", "stars"], "--query needs --items"),
        (["--level", "item", "--queries", "log.parquet"], "covers every item"),
        (["--level", "item", "--fail-on-disparity"], "needs --level summary"),
    ],
)
def test_refused_options(options, message):
    with pytest.raises(RFairError, match=message):
        audit("reviews.parquet", "--engine", "spark", *options)


def test_master_needs_spark():
    with pytest.raises(RFairError, match="Add --engine spark"):
        audit("reviews.parquet", "--master", "local")


@pytest.mark.parametrize(
    ("name", "message"), [("reviews.csv", "reads only Parquet"), ("_a.parquet", "would skip")]
)
def test_files_that_spark_would_not_read(spark_environment, tmp_path, name, message):
    (tmp_path / name).touch()

    with pytest.raises(RFairError, match=message):
        audit(str(tmp_path / name), "--engine", "spark", "--master", "local")
