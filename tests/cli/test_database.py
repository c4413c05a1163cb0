"""`--db` when another command has the file, or when it cannot be written to."""

import os
import subprocess
import sys

import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._db import database
from tests.support import assert_same_csv, invoke

LOAD = ["reviews.csv", "--order-by=day desc", "--group-by=tier"]
HOLD = "import duckdb; held = duckdb.connect('a.duckdb'); print(flush=True); input()"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.csv").write_text("item_id,day,tier\na,3,x\na,2,y\nb,1,y\nb,2,x\nb,3,x\n")


def just_before(monkeypatch, module, name, rival):
    """Lets another command act once this one has found that there is no file."""
    original = getattr(module, name)

    def delayed(*arguments, **options):
        monkeypatch.setattr(module, name, original)
        rival()
        return original(*arguments, **options)

    monkeypatch.setattr(module, name, delayed)


def test_the_loser_of_a_race_leaves_the_winners_open_file(tmp_path, monkeypatch):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    winners = []

    def win():
        winners.append(subprocess.Popen([sys.executable, "-c", HOLD], **pipes))
        winners[0].stdout.readline()

    just_before(monkeypatch, rfair_sql, "connect", win)
    try:
        with pytest.raises(RFairError, match="database is in use"):
            invoke("audit", *LOAD, "--db=a.duckdb")
    finally:
        winners[0].communicate(b"\n")
    assert (tmp_path / "a.duckdb").exists()


@pytest.mark.parametrize(("module", "name"), [(rfair_sql, "connect"), (database, "whole_file")])
def test_a_command_that_fails_leaves_what_another_has_stored(monkeypatch, module, name):
    just_before(monkeypatch, module, name, lambda: invoke("audit", *LOAD, "--db=a.duckdb"))
    with pytest.raises(RFairError, match="no file"):
        invoke("audit", "absent.csv", "--db=a.duckdb")
    with rfair_sql.connect("a.duckdb", read_only=True) as audit:
        assert audit.groups == ["tier"]


def test_a_database_that_cannot_be_written_to_is_audited(tmp_path, monkeypatch):
    invoke("audit", *LOAD, "--db=a.duckdb", "--query=review_count desc")
    asked = ["--db=a.duckdb", "--group-by=tier", "--group-by=day > 1 AS late", "--format=csv"]
    asked.append("--query=review_count asc")
    stored = (tmp_path / "a.duckdb").read_bytes()
    with monkeypatch.context() as patched:  # Root may write anywhere, whatever a file's mode.
        patched.setattr(os, "access", lambda path, mode: mode != os.W_OK)
        found = invoke("audit", *asked)
        with pytest.raises(RFairError, match="takes no new reviews"):
            invoke("audit", *LOAD, "--db=a.duckdb")
        with pytest.raises(RFairError, match="read_only=True"):
            rfair_sql.connect("a.duckdb")
    assert (tmp_path / "a.duckdb").read_bytes() == stored
    assert_same_csv(found, invoke("audit", *asked))
