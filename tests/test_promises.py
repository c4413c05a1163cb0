"""The databases that releases have stored open whole."""

import gzip
import json
import os
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql._catalog import codec
from rfair_sql._db import templates
from rfair_sql._db.engine import Engine
from tests import oracle
from tests.support import assert_same_table, read_table, run, shell

HERE = Path(__file__).parent

# What tests/formats/version_1.py stored: item, position, tier, utility.
STORED = [
    ("007", 1, "gold", 1),
    ("007", 2, "plain", 5),
    ("007", 3, "unknown", 2),
    ("007", 4, "gold", 3),
    ("b", 1, "plain", 4),
    ("b", 2, "gold", 1),
]


def unpacked(name, folder):
    path = folder / f"{name}.duckdb"
    path.write_bytes(gzip.decompress((HERE / f"formats/{name}.duckdb.gz").read_bytes()))
    return path


@pytest.fixture
def version_1(tmp_path):
    return unpacked("version_1", tmp_path)


@pytest.mark.parametrize("read_only", [True, False])
def test_format_version_3_opens_whole(tmp_path, read_only):
    """The tie shares (1/2 + 1/3) / 2 of 11/6 in all, and four of the six reviews are bad."""
    with rfair_sql.connect(unpacked("version_3", tmp_path), read_only=read_only) as audit:
        bad = audit.summary(attention="1 / position").df().set_index("group_name").loc["true"]
    assert (bad.reviews, bad.exposure_lift) == (4, pytest.approx(5 / 12 / (11 / 6 * 4 / 6)))


@pytest.mark.parametrize("read_only", [True, False])
def test_format_version_2_opens_whole(tmp_path, read_only):
    path, lifts = unpacked("version_2", tmp_path), [9 / 4, 3 / 8, 3 / 2, 3 / 4]
    with rfair_sql.connect(path, read_only=read_only) as audit:
        assert list(audit.summary(slice_by="day").df().exposure_lift) == pytest.approx(lifts)
    options = "snapshot := 'snapshot', exposure := 'exposure', slice_by := 'day'"
    found = shell(f"FROM rfair_summary('rfair_ranked', 'tier', {options});", path)
    assert list(found.exposure_lift) == pytest.approx(lifts)


def test_the_migration_from_version_2_drops_last_top_k_and_nothing_else(tmp_path):
    path = unpacked("version_2", tmp_path)
    with duckdb.connect(path) as connection:
        connection.execute("DELETE FROM rfair_meta WHERE key = 'last_top_k'")
        connection.execute("INSERT INTO rfair_meta VALUES ('last_top_k', '2')")
    before = dict(stored(path, "FROM rfair_meta"))
    rfair_sql.connect(path).close()
    after = dict(stored(path, "FROM rfair_meta"))
    assert (before["format_version"], after["format_version"]) == ("2", "3")
    assert before.keys() - after.keys() == {"last_top_k"}
    for key in "dataset", "groups", "queries":
        earlier = json.loads(before[key])
        assert within(earlier, json.loads(after[key])) == earlier


@pytest.mark.parametrize(
    ("preset", "paths", "derives"),
    [
        (None, [], False),
        ("yelp", ["b.json"], False),
        ("yelp", [], True),
        ("amazon2023", ["m"], True),
    ],
)
def test_the_migration_from_version_2_knows_whose_review_count_it_is(
    tmp_path, preset, paths, derives
):
    path, select = (
        unpacked("version_2", tmp_path),
        "SELECT value FROM rfair_meta WHERE key = 'dataset'",
    )
    dataset = json.loads(stored(path, select)[0][0]) | {"preset": preset}
    dataset["readings"]["items"] = dataset["readings"]["reviews"] | {"paths": paths}
    with duckdb.connect(path) as connection:
        connection.execute(
            "UPDATE rfair_meta SET value = ? WHERE key = 'dataset'", [json.dumps(dataset)]
        )
    rfair_sql.connect(path).close()
    after = json.loads(stored(path, select)[0][0])
    assert (after["complete"], after["derives_review_count"]) == (False, derives)


def test_the_migration_from_version_2_adds_a_key_only_to_recorded_positions(tmp_path):
    recorded = ["rank", '"position" ASC', "reviews.reviewRank", '"page-rank" nulls first']
    others = ["ranking_score desc", "ranking", "rank desc", '"position" DESC', "composition"]
    others += ["rank DESC NULLS LAST", "items.rank", "rank, votes", "-rank"]
    with duckdb.connect(unpacked("version_2", tmp_path)) as connection, rfair_sql.connect() as new:
        for order_by in recorded + others:
            connection.execute(
                "UPDATE rfair_meta SET value = json_merge_patch(value, ?) WHERE key = 'dataset'",
                [json.dumps({"order_by": order_by})],
            )
            migrated = codec.read(Engine(connection)).dataset.layout.order_by
            ((key,),) = new.sql(f"SELECT _rfair_recorded_key('{order_by}')").fetchall()
            assert migrated.endswith(", source_row") == bool(key) == (order_by in recorded), (
                order_by
            )


@pytest.mark.parametrize("read_only", [True, False])
def test_a_stored_order_keeps_its_empty_keys_last(version_1, read_only):
    with duckdb.connect(version_1) as connection:
        connection.execute(
            "UPDATE rfair_meta SET value = json_merge_patch(value, ?) WHERE key = 'dataset'",
            [json.dumps({"order_by": "nullif(source_row, 1)"})],
        )
    with rfair_sql.connect(version_1, read_only=read_only) as audit:
        table = audit.exposures("tier", []).df().set_index("source_row")
    assert table.position[1] == (table.item_id == table.item_id[1]).sum() > 1


@pytest.mark.parametrize("read_only", [True, False])
def test_format_version_1_opens_whole(version_1, read_only):
    items = oracle.item_fairness(STORED)
    with rfair_sql.connect(version_1, read_only=read_only) as audit:
        if not read_only:
            audit.add_group("liked", "votes > 2")
        groups = {"tier", "activity", "length"} | (set() if read_only else {"liked"})
        assert set(audit.item_fairness().df().group_by) == groups
        assert_same_table(audit.item_fairness("tier", ties="source_row").df(), items)
        assert set(audit.item_fairness("length").df().group_name) == {"long", "short"}
        assert set(audit.summary("tier").df()["query"]) == {"price asc", "nearest"}
        for query, order in (("price asc", ["b", "007"]), ("nearest", ["007", "b"])):
            assert_same_table(
                audit.query_fairness("tier", query, ties="source_row").df(),
                oracle.query_fairness(items, order),
            )


def test_format_version_1_works_in_the_shell(version_1):
    found = shell(
        "FROM rfair_query_fairness('rfair_ranked', 'tier', 'rfair_query_price_asc');", version_1
    )
    assert_same_table(found, oracle.query_fairness(oracle.item_fairness(STORED), ["b", "007"]))


@pytest.mark.skipif(
    "RFAIR_TEST_OLD_SHELL" not in os.environ,
    reason="set RFAIR_TEST_OLD_SHELL to a DuckDB 1.4 shell",
)
def test_a_new_database_works_in_the_oldest_shell(tmp_path):
    from tests.formats.version_1 import store

    store(path := tmp_path / "new.duckdb")
    for select in (
        "FROM rfair_summary('rfair_ranked', ['tier', 'activity', 'length'], 'rfair_queries')",
        "FROM rfair_wre_pairs('rfair_ranked', 'tier')",
        "FROM rfair_check('rfair_ranked', 'tier', order_by := 'tier', utility := 'NULL')",
        "FROM rfair_rank_items('rfair_items', 'distance', near := [0, 0])",
        "FROM rfair_metrics('rfair_ranked', 'tier', ranking_id := "
        "'item_id', utility := 'votes / 5')",
    ):
        done = run(os.environ["RFAIR_TEST_OLD_SHELL"], "-csv", "-nullvalue", "", path, select)
        assert done.returncode == 0, done.stderr
        assert_same_table(read_table(done.stdout), shell(f"{select};", path))


def stored(path, select):
    with duckdb.connect(path, read_only=True) as connection:
        return connection.sql(select).fetchall()


def within(earlier, later):
    """`later`, less the keys that `earlier` lacks."""
    if not isinstance(earlier, dict):
        return later
    return {key: within(value, later[key]) for key, value in earlier.items()}


def test_the_codec_keeps_what_version_1_stored(version_1):
    select = "SELECT key, value FROM rfair_meta WHERE key IN ('dataset', 'groups', 'queries')"
    before = {key: json.loads(value) for key, value in stored(version_1, select)}
    rfair_sql.connect(version_1).close()
    assert stored(version_1, "SELECT value FROM rfair_meta WHERE key = 'written_by'") == [
        (rfair_sql.__version__,)
    ]
    after = {key: json.loads(value) for key, value in stored(version_1, select)}
    before["dataset"]["order_by"] += " NULLS LAST"
    assert within(before, after) == before


def test_opening_an_older_database_to_write_refreshes_its_macros(version_1):
    names = (
        "SELECT DISTINCT function_name FROM duckdb_functions() WHERE function_name LIKE '%rfair%'"
    )
    unplaced = "COLUMNS(lambda name: name NOT SIMILAR TO 'position|tie_.*')"
    rows = f"SELECT {unplaced} FROM rfair_ranked ORDER BY source_row"
    before = stored(version_1, names), stored(version_1, rows)
    rfair_sql.connect(version_1, read_only=True).close()
    assert set(stored(version_1, names)) == set(before[0])
    rfair_sql.connect(version_1).close()
    assert {name for (name,) in stored(version_1, names)} == set(templates.macros())
    assert stored(version_1, rows) == before[1]


def test_an_older_database_whose_files_have_moved_opens_for_a_new_load(tmp_path):
    pd.DataFrame({"item_id": [1], "position": [1]}).to_parquet(old := tmp_path / "old.parquet")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(old)
        audit.sql("DELETE FROM rfair_meta WHERE key = 'macros'")
    new = old.rename(tmp_path / "new.parquet")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(new)
        assert audit.inputs[0] == str(new)
