"""Spark's tables against the façade's, with many ties and one very large item."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql._cli import app
from tests.support import assert_same_table, read_table

GROUPS = ["tier", "reviews.stars > 3 AS happy", "city"]
LAYOUT = {"order_by": "day desc", "utility": "votes + bonus"}
LARGE_ITEM = 30_000


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    """Three files whose order by number, by name and by size all differ. Keys differ in type."""
    folder, random = tmp_path_factory.mktemp("a dump"), np.random.default_rng(8)
    size = LARGE_ITEM + 6_000
    item_ids = np.r_[np.zeros(LARGE_ITEM, int), random.integers(1, 200, size - LARGE_ITEM)]
    reviews = pd.DataFrame(
        {
            "item_id": random.permutation(item_ids),
            "reviewer_id": random.integers(0, 3_100, size),
            "day": random.integers(0, 5, size),
            "stars": random.integers(1, 6, size),
            "votes": np.where(random.random(size) < 0.05, np.nan, random.poisson(2, size)),
            "a.text": "unused",
        }
    )
    reviews.loc[reviews.reviewer_id % 3 == 0, "day"] += 2
    (folder / "reviews").mkdir()
    for number, rows in {2: np.s_[:5_000], 9: np.s_[5_000:25_000], 10: np.s_[25_000:]}.items():
        reviews[rows].to_parquet(folder / f"reviews/part [{number}].parquet", row_group_size=4_000)
    reviewers = pd.DataFrame(
        {
            "reviewer_id": np.arange(3_000.0),
            "tier": np.resize(["gold", "Plain", "plain"], 3_000),
            "bonus": random.integers(1, 3, 3_000),
        }
    )
    pd.concat([reviewers, reviewers[:500]]).to_parquet(folder / "reviewers.parquet", index=False)
    items = pd.DataFrame(
        {
            "item_id": np.arange(210).astype(str),
            "stars": np.r_[5, random.integers(1, 6, 209)],
            "city": random.choice(["Lyon", "Oslo", None], 210),
        }
    )
    items.to_parquet(folder / "items.parquet")
    return {"reviews": folder / "reviews"} | {
        role: folder / f"{role}.parquet" for role in ("items", "reviewers")
    }


@pytest.fixture
def one_machine(audit, dump):
    audit.load(**dump, **LAYOUT)
    return audit


@pytest.fixture
def frames(spark, dump, monkeypatch):
    monkeypatch.setattr("rfair_sql.spark._tasks._ROWS_AT_A_TIME", 2_000)
    return {role: spark.read.parquet(str(path)) for role, path in dump.items()}


def as_pandas(frame):
    return frame.toArrow().to_pandas()


def assert_equal(actual, wanted):
    assert list(actual) == list(wanted)
    assert len(wanted) > 0
    assert_same_table(actual, wanted)


def kinds_and_counts(caught):
    ours = [each for each in caught if each.category is rfair_sql.RFairWarning]
    return sorted(str(each.message).partition(", such as")[0] for each in ours)


def test_item_table_and_its_warnings(frames, one_machine):
    from rfair_sql.spark import item_fairness

    with pytest.warns(rfair_sql.RFairWarning) as on_spark:
        actual = as_pandas(item_fairness(group_by=GROUPS, **frames, **LAYOUT))
    with pytest.warns(rfair_sql.RFairWarning) as here:
        wanted = one_machine.item_fairness(GROUPS).df()

    pd.testing.assert_frame_equal(actual, wanted, rtol=1e-9, atol=1e-9, check_dtype=False)
    distinct = frames["reviews"].where("item_id = 0").distinct().count()
    assert actual.query("group_by == 'happy' and item_id == 0").reviews.sum() == distinct
    assert kinds_and_counts(on_spark) == kinds_and_counts(here)
    assert len(kinds_and_counts(here)) == 3


def test_query_table(frames, one_machine):
    from rfair_sql.spark import query_fairness, rank_items

    query = {"order_by": "stars desc", "filter_by": "stars > 1", "name": "best"}
    options = {"top_k": 9, "top_items": 50, "normalize": "exposure", "attention": "1 / position"}
    one_machine.add_query(**query)
    queries = rank_items(frames["items"], **query)

    actual = query_fairness(group_by=GROUPS, queries=queries, **frames, **LAYOUT, **options)

    assert_equal(as_pandas(actual), one_machine.query_fairness(GROUPS, **options).df())


def test_summary_without_a_query(frames, one_machine):
    from rfair_sql.spark import summary

    actual = summary(group_by=GROUPS, **frames, **LAYOUT)

    assert_equal(as_pandas(actual), one_machine.summary(GROUPS).df())


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--query", "stars desc", "--query", "stars", "--fail-on-disparity"], 1),
    ],
)
def test_command_line(spark, dump, options, status):
    command = ["audit", str(dump["reviews"]), "--format", "csv", "--group-by", "tier", *options]
    command += ["--items", str(dump["items"]), "--reviewers", str(dump["reviewers"])]
    command += ["--order-by", LAYOUT["order_by"], "--utility", LAYOUT["utility"]]
    on_spark = ["--engine", "spark", "--master", spark.sparkContext.master]

    actual = CliRunner().invoke(app, command + on_spark, catch_exceptions=False)
    wanted = CliRunner().invoke(app, command, catch_exceptions=False)

    assert actual.exit_code == wanted.exit_code == status
    assert_equal(read_table(actual.stdout), read_table(wanted.stdout))
