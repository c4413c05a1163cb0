"""The core of the command line. Exit statuses and streams are tested in a process of its own."""

import json
import os
import pty
import re
import shlex
import subprocess
import sys
from itertools import chain

import pytest
from typer.main import get_command

import rfair_sql
from rfair_sql._cli import app
from tests.support import assert_same_table, invoke, read_table, rfair, run, shell

REVIEWS = "product,day,tier,votes\na,3,x,1\na,2,y,5\na,1,x,2\nb,1,y,1\nb,2,x,1\n"
RANKING = ["reviews.csv", "--item-id", "product", "--order-by", "day desc", "--utility", "votes"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reviews.csv").write_text(REVIEWS)


def test_help_has_sections_and_the_common_options_come_first():
    _, *parts = re.split(r"(?m)^([A-Z][\w ]+):$", invoke("audit", "--help"))
    flags = [re.findall(r"(?m)^  (--[\w-]+)", text) for text in parts[1::2]]
    assert (parts[0], flags[0][:2]) == ("Common options", ["--group-by", "--order-by"])
    assert max(map(len, flags)) <= 15
    options = [each for each in get_command(app).commands["audit"].params if each.name != "reviews"]
    assert sorted(chain(*flags)) == sorted(each.opts[0] for each in options)


def test_help_and_version_do_not_import_the_engine():
    assert rfair("--version").stdout == f"rfair {rfair_sql.__version__}\n"
    assert "--order-by" in invoke("audit", "--help")
    assert "..." not in invoke("--help").partition("Commands:")[2]
    heavy = "{'duckdb', 'numpy', 'pandas', 'pyarrow', 'jinja2'}"
    probe = f"import sys, rfair_sql._cli; print(sorted({heavy} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


@pytest.mark.parametrize("level", ["query", "summary"])
def test_shown_sql_gives_the_same_table_in_the_shell(level):
    groups = ["--group-by", "tier", "--group-by", "votes > 1", "--group-by", "day % 2 AS odd"]
    options = [
        *groups,
        "--query",
        "review_count",
        "--top-k",
        "2",
        "--level",
        level,
        "--db",
        "a.duckdb",
    ]
    table = read_table(invoke("audit", *RANKING, *options, "--format", "csv"))
    assert set(table.group_by) == {"tier", "votes > 1", "odd"}
    assert_same_table(shell(invoke("audit", *options, "--show-sql"), "a.duckdb"), table)


def test_results_and_warnings_go_to_different_streams():
    done = rfair(
        "audit", *RANKING, "--utility=NULL", "--group-by=tier", "--level=item", "--format=json"
    )
    assert [row["reviews"] for row in json.loads(done.stdout)] == [2, 1, 1, 1]
    assert done.stderr.startswith("Warning: NULL utility")


def test_a_failed_command_leaves_the_database_as_it_was(tmp_path):
    bad = ["--group-by", "votes", "--attention", "position"]
    with pytest.raises(rfair_sql.RFairError):
        invoke("audit", *RANKING, *bad, "--db", "a.duckdb")
    assert [path.name for path in tmp_path.iterdir()] == ["reviews.csv"]
    invoke("audit", *RANKING, "--group-by", "tier", "--level", "item", "--db", "a.duckdb")
    before = shell("FROM rfair_ranked ORDER BY source_row;", "a.duckdb")
    done = rfair("audit", *RANKING, "--order-by", "votes", *bad, "--db", "a.duckdb")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: attention rises")
    assert shell("FROM rfair_ranked ORDER BY source_row;", "a.duckdb").equals(before)


def test_a_reader_that_leaves_early_costs_no_file(tmp_path):
    command = shlex.join(
        ["rfair", "rerank", *RANKING, "--method=epsilon-greedy", "--output=new.csv"]
    )
    assert run("bash", "-o", "pipefail", "-c", f"{command} 2>&1 | true").returncode == 0
    assert len((tmp_path / "new.csv").read_text().splitlines()) == len(REVIEWS.splitlines())


def test_install_stores_the_macros_with_their_comments():
    invoke("install", "mine.duckdb")
    listed = shell(
        "FROM duckdb_functions() WHERE starts_with(function_name, 'rfair_');", "mine.duckdb"
    )
    assert "rfair_summary" in set(listed.function_name)
    assert listed.comment.notna().all()


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-c",
        "from rfair_sql._cli import main; main()",
        "audit",
        *RANKING,
        "--group-by=tier",
    ]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal, env=env):
        os.close(terminal)
        drawn = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, pytest.raises(OSError):
            while chunk := reader.read(4096):
                drawn += chunk
    assert b"Ranking the reviews" in drawn
