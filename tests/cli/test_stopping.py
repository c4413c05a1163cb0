"""A run that is killed, interrupted or out of disk leaves nothing damaged."""

import signal
import subprocess
import sys

import duckdb
import pytest

import rfair_sql

# Runs the command line, and signals itself as soon as it has logged SQL that holds a given text,
# or, for `output`, when a file is complete under its temporary name.
STOPPING = """
import logging, os, resource, sys, time
from rfair_sql._io import writing
from rfair_sql._cli import main

moment, number = sys.argv.pop(1), int(sys.argv.pop(1))
stop = lambda: os.kill(os.getpid(), number)
if moment == "output":
    write = writing._WRITERS[".csv"]
    writing._WRITERS[".csv"] = lambda *arguments: (write(*arguments), stop())
elif moment == "udf":
    from rfair_sql._db import udfs

    def swallowed(a, b, c):
        try:
            stop()
            time.sleep(5)
        except KeyboardInterrupt:
            raise SystemError("as Numba may, while it compiles") from None

    udfs._MOST_FOR_SQL, udfs._wre = 0, swallowed
    sys.argv += ["--utility=g", "--threads=1"]
elif moment == "full disk":
    resource.setrlimit(resource.RLIMIT_FSIZE, (number, number))
else:
    logger = logging.getLogger("rfair_sql")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(lambda record: moment in record.getMessage() and stop())
main()
"""


@pytest.fixture(autouse=True)
def _earlier_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, size in (("earlier", 10), ("later", 20_000)):
        rows = (
            "SELECT i // 5 AS item_id, 1 + i % 5 AS position, i % 2 AS g FROM "
            f"range({size}) AS t (i)"
        )
        duckdb.execute(f"COPY ({rows}) TO '{tmp_path / name}.csv'")
    with rfair_sql.connect("a.duckdb") as audit:
        audit.load("earlier.csv")
    (tmp_path / "out.csv").write_text("earlier")
    (tmp_path / "spill").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spill"))


def stopped(moment, number, *options):
    audit = ["audit", "later.csv", "--group-by=g", "--level=item", "--output=out.csv", *options]
    command = [sys.executable, "-B", "-c", STOPPING, moment, str(int(number)), *audit]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def stored_reviews():
    with rfair_sql.connect("a.duckdb") as audit:
        return audit.item_fairness("g").df().reviews.sum()


def files(folder):
    return sorted(path.name for path in folder.rglob("*"))


@pytest.mark.parametrize("moment", ["VIEW rfair_ranked", "COMMIT", "output"])
def test_a_kill_leaves_the_earlier_state(tmp_path, moment):
    assert stopped(moment, signal.SIGKILL, "--db=a.duckdb").returncode == -signal.SIGKILL
    assert stored_reviews() == 10
    lines = len((tmp_path / "out.csv").read_text().splitlines())
    assert lines == (8001 if moment == "COMMIT" else 1)


@pytest.mark.parametrize(
    ("moment", "number"),
    [("VIEW rfair_ranked", signal.SIGINT), ("output", signal.SIGTERM), ("udf", signal.SIGINT)],
)
def test_an_interrupt_cleans_up(tmp_path, moment, number):
    before = files(tmp_path)
    done = stopped(moment, number, "--db=a.duckdb")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (
        130,
        "Interrupted. Nothing was left half-written.",
    )
    assert files(tmp_path) == before
    assert (stored_reviews(), (tmp_path / "out.csv").read_text()) == (10, "earlier")


def test_a_write_that_runs_out_of_room_leaves_no_part(tmp_path):
    before = files(tmp_path)
    done = stopped("full disk", 300_000)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "too large" in done.stderr
    assert files(tmp_path) == before
    assert (tmp_path / "out.csv").read_text() == "earlier"
