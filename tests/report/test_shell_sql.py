import pytest

import rfair_sql
from tests.support import ROOT, assert_same_table, shell

DEMO = ROOT / "datasets/demo"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "weeks.duckdb"
    sides = {role: DEMO / f"{role}.parquet" for role in ("items", "reviewers")}
    with rfair_sql.connect(path) as audit:
        audit.load(DEMO / "weeks.parquet", snapshot="week", order_by="stars desc", **sides)
        audit.add_group("device")
    return path


@pytest.mark.parametrize(
    ("options", "is_short"),
    [
        ({"slice_by": "week > 3 AND items.price > 2"}, True),
        ({"slice_by": "right(reviews.item_id, 1) < '5'", "ties": "share"}, False),
    ],
)
def test_the_shell_gives_the_same_slices_of_snapshots(saved, options, is_short):
    with rfair_sql.connect(saved, read_only=True) as audit:
        table, sql = audit.summary(top_k=5, **options).df(), audit.shell_sql(top_k=5, **options)
    assert sql.startswith("FROM rfair_summary('rfair_ranked'") == is_short
    assert_same_table(shell(sql, saved), table.drop(columns="query"))
