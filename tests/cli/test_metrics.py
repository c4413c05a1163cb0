import pandas as pd
import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._cli import app
from tests.support import assert_same_table, read_table


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False).stdout


def test_generated_rankings_are_measured_as_in_python(command, audit):
    command(
        "generate rankings --candidates 30 --shares a=0.2,b=0.8 --phi 0.5 --rankings 3 "
        "--scores uniform --favoured b --seed 4 --output r.csv"
    )
    options = {"phi": 0.5, "rankings": 3, "scores": "uniform", "favoured": "b", "seed": 4}
    audit.load(rfair_sql.generate_rankings(30, shares={"a": 0.2, "b": 0.8}, **options))
    line = "metrics r.csv --group-by group_name --format csv"
    assert_same_table(
        read_table(command(f"{line} --target a=0.5,b=0.5 --p 0.3")),
        audit.metrics("group_name", target={"a": 0.5, "b": 0.5}, p=0.3).df(),
    )
    assert_same_table(
        read_table(command(f"{line} --level group --metric exp --top-k 5 --candidates r.csv")),
        audit.group_metrics("group_name", metric="EXP", top_k=5).df(),
    )


def test_rankings_of_the_candidates_in_a_file(command, tmp_path):
    (tmp_path / "people.csv").write_text("id,sex\n01,M\n02,F\n03,M\n")
    line = "generate rankings --candidates people.csv --candidate-id id --group-by sex --phi 0"
    assert command(f"{line} --format csv").splitlines()[1] == "1,1,02,F"
    with pytest.raises(RFairError, match="which is an input"):
        command(f"{line} --output people.csv")
    (tmp_path / "people.csv").write_text("id,sex\n01,M\n01,F\n")
    with pytest.raises(RFairError, match=r"Row 2 of people\.csv.* 01 .*group.*one row"):
        command(line)


def test_generated_reviews_are_pythons(command):
    command("generate reviews cli --reviews 500 --shares 0.4,0.6 --review-phi 0.2 --item-phi 0.7")
    rfair_sql.generate_reviews("py", reviews=500, shares=[0.4, 0.6], review_phi=0.2, item_phi=0.7)
    for name in ("reviews.parquet", "reviewers.parquet", "items.parquet"):
        pd.testing.assert_frame_equal(pd.read_parquet(f"cli/{name}"), pd.read_parquet(f"py/{name}"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate reviews out --shares a=half", "takes shares as in"),
        ("generate reviews out --shares a=0.5,a=0.5", "'a' twice"),
        ("generate rankings --candidates 10 --phi 1", "needs shares"),
        ("metrics r.csv --level group --combo LTwo", r"--combo.*--level group.*Leave"),
    ],
)
def test_bad_options(command, line, message):
    with pytest.raises(RFairError, match=message):
        command(line)
