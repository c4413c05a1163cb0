"""A database keeps what is the user's, and nothing of data that was replaced."""

import hashlib
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._db.database import overlay


def reviews(*names):
    return pd.DataFrame({"item_id": "a", "position": range(1, len(names) + 1), "name": names})


@pytest.mark.parametrize(
    "made",
    [
        "TABLE rfair_items",
        "VIEW rfair_reviewers",
        "TEMP TABLE rfair_reviews",
        'TABLE "RFAIR_Items"',
        "VIEW rfair_ranked",
        "TABLE rfair_meta",
    ],
)
def test_load_leaves_a_table_of_the_users_alone(audit, made):
    audit.sql(f"CREATE {made} AS SELECT 7 AS own")
    with pytest.raises(RFairError, match="that rfair did not make"):
        audit.load(reviews("Ann"))
    assert audit.sql(f"FROM {made.split()[-1]}").fetchall() == [(7,)]


def test_a_later_load_or_query_leaves_one_alone_too(audit):
    audit.load(reviews("Ann"))
    audit.sql("CREATE VIEW rfair_query_item_id AS SELECT 7")
    with pytest.raises(RFairError, match="view rfair_query_item_id that rfair did not make"):
        audit.add_query("item_id")
    audit.sql("DROP VIEW rfair_items; CREATE TABLE rfair_items AS SELECT 7")
    with pytest.raises(RFairError, match="table rfair_items that rfair did not make"):
        audit.load(reviews("Bob"))


def test_a_new_load_leaves_no_byte_or_label_of_the_old_data(tmp_path):
    path, asked = tmp_path / "a.duckdb", []

    def infer(audit):
        def label(names):
            asked.extend(names)
            return [f"label-of-{name}" for name in names]

        audit.infer_group("kind", label, column="trim(name)", model="one")

    with rfair_sql.connect(path) as audit:
        audit.sql("CREATE TABLE own AS SELECT 7 AS n; COMMENT ON TABLE own IS 'mine'")
        audit.load(reviews("Zacharias", "Bob"))
        infer(audit)
    digest = hashlib.md5(b"Zacharias").digest()
    assert b"Zacharias" in path.read_bytes()
    path.chmod(0o640)
    with rfair_sql.connect(path) as audit:
        audit.load(reviews("Bob", "Cy"))
        audit.load(reviews("Bob", "Di"))
    stored = path.read_bytes()
    assert not [each for each in (b"Zachar", digest[:8], digest[7::-1]) if each in stored]
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o640, [path])
    with rfair_sql.connect(path) as audit:
        infer(audit)
        own = "SELECT n, comment FROM own, duckdb_tables() WHERE table_name = 'own'"
        assert audit.sql(own).fetchall() == [(7, "mine")]
        tags = audit.sql("SELECT tags FROM duckdb_databases() WHERE path IS NOT NULL").fetchall()[0]
        assert tags[0]["storage_version"].startswith("v1.4")
    assert sorted(asked) == ["Bob", "Di", "Zacharias"]


def test_a_file_that_is_shared_or_never_closed_is_erased_once_that_is_safe(tmp_path):
    path = tmp_path / "a.duckdb"
    with duckdb.connect(path) as other:
        with rfair_sql.connect(path) as audit:
            audit.load(reviews("Zacharias"))
            audit.sql("CHECKPOINT")
            audit.load(reviews("Yolanda"))
        other.execute("CREATE TABLE later AS SELECT 7")
    forgetful = (
        "import pyarrow, rfair_sql, sys; audit = rfair_sql.connect(sys.argv[1]); "
        "audit.load(pyarrow.table({'item_id': [1], 'position': [1]}))"
    )
    subprocess.run([sys.executable, "-c", forgetful, path], check=True)
    assert not [each for each in (b"Zachar", b"Yolanda") if each in path.read_bytes()]
    with duckdb.connect(path) as other:
        assert other.sql("FROM later").fetchall() == [(7,)]


@pytest.mark.parametrize("opened", [rfair_sql.connect, overlay])
def test_a_sqlite_file_is_named_as_such(tmp_path, opened):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.execute("CREATE TABLE reviews (stars)")
    with pytest.raises(RFairError, match=r"shop\.db is a SQLite database, not a DuckDB database"):
        opened(tmp_path / "shop.db")


def test_a_second_connection_keeps_the_lock(tmp_path):
    rival = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    with duckdb.connect(tmp_path / "a.duckdb"), rfair_sql.connect(tmp_path / "a.duckdb"):
        done = subprocess.run([sys.executable, "-c", rival, tmp_path / "a.duckdb"], check=False)
    assert done.returncode
