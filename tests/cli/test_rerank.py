import re
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from rfair_sql import RFairError
from rfair_sql._cli import app
from tests.rerank.cases import biased_reviews, lifts_of, query_of, reviews_of
from tests.support import read_table, shell


@pytest.fixture
def rerank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    biased_reviews(0).to_csv("reviews.csv", index=False)
    query_of(30).to_csv("query.csv", index=False)
    return lambda line: CliRunner().invoke(
        app, f"rerank reviews.csv --group-by side {line}", catch_exceptions=False
    )


def test_writes_the_rows_and_sql_that_gives_them_in_the_shell(rerank):
    done = rerank("--top-k 10 --keep utility --output fair.csv --show-sql --db audit.duckdb")
    rows = pd.read_csv("fair.csv")
    assert done.exit_code == 0
    assert "Target reached" in done.stderr
    assert lifts_of(rows, top_k=10) == pytest.approx(dict.fromkeys("abc", 1), abs=0.01)
    assert shell(done.stdout, "audit.duckdb").review_id.tolist() == rows.review_id.tolist()


def test_the_report_draws_before_and_after_and_the_price(rerank):
    done = rerank("--queries query.csv --report out.html")
    section = Path("out.html").read_text().partition("<h2>Re-ranking")[2].partition("<h2>")[0]
    assert "Target reached" in done.stdout
    assert "Lift after" in section
    charts = re.findall(r"(?s)<svg.*?</svg>", section)
    assert len(charts) == 3
    for chart in charts:
        assert re.search(r'class="mark-symbol[^>]*><path', chart)


def test_a_target_out_of_reach_exits_1_and_still_gives_the_nearest_order(rerank):
    reviews_of(["aaab"] * 15 + ["abbb"] * 15).to_csv("reviews.csv", index=False)
    done = rerank("--queries query.csv --top-items 20 --format csv --items-output items.csv")
    assert done.exit_code == 1
    assert "“b” cannot get above" in done.stderr
    assert "".join(read_table(done.stdout).side[:4]) == "baaa"
    assert pd.read_csv("items.csv").item_id.tolist() == query_of(30).item_id.tolist()


def test_a_target_is_parsed(rerank):
    reviews_of(["aabb"]).to_csv("reviews.csv", index=False)
    done = rerank("--method detconstsort --target a=0.5,b=0.5 --format csv")
    assert "".join(read_table(done.stdout).side) == "abab"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--output reviews.csv", "which is an input"),
        ("--queries query.csv --items-output query.csv", "which is an input"),
        ("--queries query.csv --items-output a.csv --output a.csv", "the same file"),
        ("--items-output a.csv", "needs a --query"),
        ("--method fa-ir --show-sql", "needs --method balanced"),
        ("--method fa-ir --seed 1", "does not use seed"),
    ],
)
def test_refusals_write_nothing(rerank, line, message):
    with pytest.raises(RFairError, match=message):
        rerank(f"{line} --report out.html")
    assert sorted(path.name for path in Path().iterdir()) == ["query.csv", "reviews.csv"]
