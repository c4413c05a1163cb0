"""No output costs another file, or shows rows to those who could not read them."""

import ast
import os
import stat
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.files import check_destination
from rfair_sql._base.inputs import Input, allowed_mode
from tests.support import ROOT, invoke

ROWS = "item_id,day,tier\na,3,x\na,2,y\nb,1,y\nb,2,x\nb,3,x\n"
FLAGS = ["--order-by=day desc", "--group-by=tier"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/deep").mkdir(parents=True)
    Path("data/r.csv").write_text(ROWS)
    duckdb.execute("COPY (FROM 'data/r.csv') TO 'it''s.parquet'")
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_a_file_behind_a_view_is_an_input_then_and_later():
    with duckdb.connect("a.duckdb") as db:
        db.execute("COPY (SELECT 1) TO 'results.parquet'; CREATE VIEW seen AS FROM results.parquet")
        db.execute(
            "CREATE MACRO rows() AS TABLE FROM 'it''s.parquet'; CREATE VIEW v AS FROM rows()"
        )
    with rfair_sql.connect("a.duckdb") as audit:
        audit.load("v", order_by="day desc")
        audit.write(audit.sql("SELECT 2"), "results.parquet")  # No call read the view `seen`.
    before = Path("it's.parquet").read_bytes()
    with pytest.raises(RFairError, match="is an input"):
        invoke("audit", "--db=a.duckdb", "--group-by=tier", "--output=it's.parquet")
    assert Path("it's.parquet").read_bytes() == before


IN_FILE = "tier IN (SELECT tier FROM read_parquet('it''s.parquet'))"


@pytest.mark.parametrize(
    "read",
    [
        lambda audit: audit.add_group("listed", IN_FILE),
        lambda audit: audit.shell_sql("tier", slice_by="(SELECT max(day) FROM 'it*.parquet')"),
        lambda audit: audit.load(audit.sql("FROM 'it''s.parquet'"), order_by="day"),
        lambda audit: audit.load("data/r.csv", order_by=f"{IN_FILE}, day"),
    ],
)
def test_a_file_that_sql_reads_is_an_input(audit, read):
    audit.load("data/r.csv", order_by="day desc")
    read(audit)
    with pytest.raises(RFairError, match="is an input"):
        audit.write(audit.sql("SELECT 1"), "it's.parquet")


def test_a_log_and_the_written_relation_are_inputs(audit):
    audit.load("data/r.csv", order_by="day desc")
    Path("log.csv").write_text("query,item_id,position\nq,a,1\n")
    audit.shell_sql("tier", "log.csv")
    with pytest.raises(RFairError, match="is an input"):
        audit.write(audit.sql("SELECT 1"), "log.csv")
    with pytest.raises(RFairError, match="is an input"):
        audit.write(audit.sql("FROM 'it''s.parquet' LIMIT 1"), "it's.parquet")


@pytest.mark.parametrize(
    ("source", "refused", "allowed"),
    [
        ("data", ["data/o.csv", "data/deep/o.PARQUET", "link/o.csv"], ["o.csv", "data/o.html"]),
        ("data/*.csv", ["data/o.csv", "link/o.csv"], ["data/o.json", "data/deep/o.csv"]),
        ("data/*", ["data/o.html", "data/o.toml"], ["data/deep/o.csv", "data/.o.csv"]),
        ("**/r*.csv", ["ro.csv", "data/deep/ro.csv"], ["data/o.csv"]),
        ("data/**", ["data/deep/o.csv"], ["o.csv"]),
        ("d?ta", ["data/deep/o.csv"], ["data/o.html"]),
        ("data/r.csv", [], ["data/o.csv"]),
    ],
)
def test_an_output_may_not_join_the_inputs(source, refused, allowed):
    Path("link").symlink_to("data")
    for path in refused:
        with pytest.raises(RFairError, match="the next run would read it"):
            check_destination(path, [Input.at(source)])
    for path in allowed:
        check_destination(path, [Input.at(source)])


def test_an_input_folder_takes_no_table_of_ours_even_from_a_later_command():
    with pytest.raises(RFairError, match="the next run would read it"):
        invoke("rerank", "data", *FLAGS, "--output=data/fair.csv")
    with pytest.raises(RFairError, match="the next run would read it"):
        invoke("audit", "data/*", *FLAGS, "--save-config=data/a.toml")
    invoke("audit", "data", *FLAGS, "--db=a.duckdb", "--show-sql")
    with pytest.raises(RFairError, match="the next run would read it"):
        invoke("audit", "--db=a.duckdb", "--output=data/deep/o.csv")
    assert [each.name for each in Path("data").rglob("*.*")] == ["r.csv"]


def test_a_dump_takes_only_a_file_that_its_preset_would_not_read(audit):
    Path("mine").mkdir()
    Path("mine/preset.toml").write_text('[reviews]\nfiles = "^r"\n')
    audit.load("data", preset="mine", order_by="day")
    audit.write(audit.sql("SELECT 1"), "data/summary.csv")
    with pytest.raises(RFairError, match="the next run would read it"):
        audit.write(audit.sql("SELECT 1"), "data/reranked.csv")


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("--save-config", "pyproject.toml", b'[project]\nname = "shop"\n'),
        ("--save-config", "preset.toml", b'[load]\norder_by = "day"\n'),
        ("--report", "index.html", b"<!doctype html><p>We use rfair-sql.</p>"),
        ("--output", "package.json", b'{"name": "shop"}'),
        ("--output", "notes.parquet", b"notes"),
        ("--output", "database.csv", b"SQLite format 3\0"),
    ],
)
def test_no_output_replaces_a_file_of_another_kind(flag, name, content):
    Path(name).write_bytes(content)
    with pytest.raises(RFairError, match="which is not"):
        invoke("audit", "data/r.csv", *FLAGS, flag, name)
    assert Path(name).read_bytes() == content


def test_an_output_replaces_its_like_but_not_the_config_in_use():
    outputs = ["--output=o.json", "--report=o.html", "--save-config=o.toml"]
    Path("o.json").touch()
    invoke("audit", "data/r.csv", *FLAGS, *outputs)
    for each in outputs:
        check_destination(each.partition("=")[2])
    with pytest.raises(RFairError, match="is an input"):
        invoke("audit", "--config=o.toml", "--save-config=o.toml")


def test_rows_are_no_more_readable_than_their_input():
    Path("data/r.csv").chmod(0o600)
    Path("old.csv").write_text("public")
    with rfair_sql.connect("a.duckdb") as audit:
        audit.load("data/r.csv", order_by="day")
        for name in "old.csv", "new.parquet":
            audit.write(audit.sql("FROM rfair_ranked"), name)
        found = {each.name: mode(each) for each in Path().glob("a.duckdb*")}
    assert found == {"a.duckdb": 0o600, "a.duckdb.wal": 0o600, "a.duckdb.tmp": 0o700}
    assert [each.name for each in Path().glob("a.duckdb*")] == ["a.duckdb"]
    Path("data/r.csv").unlink()
    invoke("audit", "--db=a.duckdb", "--group-by=tier", "--level=review", "--output=later.csv")
    assert {mode(name) for name in ("old.csv", "new.parquet", "later.csv")} == {0o600}


def test_rows_of_a_public_input_stay_public(audit):
    audit.load(pd.read_csv("data/r.csv"), order_by="day")
    audit.write(audit.sql("FROM 'data/r.csv'"), "o.csv")
    assert mode("o.csv") == 0o644


def test_a_group_or_a_folder_can_be_what_hides_an_input():
    inputs, inside, outside = [Input.at("data/r.csv")], Path("data/deep"), Path("it's.parquet")
    Path("data").chmod(0o700)
    assert (allowed_mode(inside, inputs), allowed_mode(outside, inputs)) == (0o777, 0o700)
    Path("data/r.csv").chmod(0o640)
    assert allowed_mode(inside, inputs) == 0o770


def test_rows_spill_into_a_private_folder():
    with rfair_sql.connect(temp_dir="data/deep") as audit:
        (spill,) = audit.sql("SELECT current_setting('temp_directory')").fetchall()[0]
        assert (Path(spill).parent.name, mode(spill)) == ("deep", 0o700)
    assert not Path(spill).exists()


def test_only_the_one_check_moves_a_file_into_place():
    """All else that writes works on a draft of `whole_file`, or in a temporary folder."""
    drafts = {
        "write_text",
        "write_bytes",
        "write_parquet",
        "write_csv",
        "ParquetWriter",
        "copyfile",
    }
    for path in (ROOT / "rfair_sql").rglob("*.py"):
        text = path.read_text()
        calls = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Call)]
        named = {(getattr(each.func, "attr", ""), len(each.args)) for each in calls}
        if path.name != "files.py":
            assert not named & {("replace", 1), ("rename", 1), ("move", 2)}, path
        if drafts & {name for name, _ in named} and "spark" not in path.parts:
            assert "whole_file(" in text, path
