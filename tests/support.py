"""What tests share: the real data, the real shell and the real command."""

import csv
import io
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import rfair_sql

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_SHARED = ROOT.parent / "shared"
_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

# This optimiser takes half of a macro's call. The manual's examples run with it.
_PLAN_QUICKLY = "SET disabled_optimizers = '{}';".format(
    "" if duckdb.__version__.startswith("1.") else "projection_pullup"
)


def real(path):
    """A file of real data or expected results, such as `data/yelp`. Skips the test without it."""
    if os.environ.get("RFAIR_TEST_WITHOUT_REAL_DATA") or not (_SHARED / path).exists():
        pytest.skip("needs real review data, whose licence keeps it out of this repository")
    return _SHARED / path


def run(program, *arguments, **options):
    command = [shutil.which(program, path=_PATH), *map(str, arguments)]
    options.setdefault("env", {**os.environ, "PATH": _PATH})
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def plan_quickly(connection):
    connection.execute(_PLAN_QUICKLY)


def with_macros():
    """A plain connection to a new database that has the macros."""
    rfair_sql.install(connection := duckdb.connect())
    plan_quickly(connection)
    return connection


def rfair(*arguments, **options):
    """Runs the command line in its own process."""
    return run("rfair", *arguments, **options)


_script = cache(rfair_sql.script)


@cache
def _after_the_script():
    """A database in which the shell has read the macros. It opens faster than they parse."""
    with tempfile.TemporaryDirectory() as folder:
        done = run("duckdb", "-bail", path := Path(folder, "macros.duckdb"), input=_script())
        assert done.returncode == 0, done.stderr
        return path.read_bytes()


def shell(sql, database=":memory:"):
    """The result of a script in the stock DuckDB shell, where there is no Python."""
    with tempfile.TemporaryDirectory() as folder:
        if database == ":memory:" and sql.startswith(script := _script()):
            database, sql = Path(folder, "macros.duckdb"), sql.removeprefix(script)
            database.write_bytes(_after_the_script())
        done = run(
            "duckdb", "-bail", "-csv", "-nullvalue", "", database, input=f"{_PLAN_QUICKLY}\n{sql}"
        )
    assert done.returncode == 0, done.stderr
    return read_table(done.stdout)


def read_table(text):
    labels = {"slice", "group_by", "query", "item_id", "group_name", "other_group"}
    labels |= {"top_k", "top_items"}
    as_text = dict.fromkeys(labels.intersection(next(csv.reader(io.StringIO(text)))), str)
    return pd.read_csv(io.StringIO(text), dtype=as_text, keep_default_na=False, na_values=[""])


def expected(name):
    return read_table(real(f"expected/{name}").read_text())


def assert_same_table(actual, wanted, *, tolerance=1e-9):
    """`actual` has the rows of `wanted`, in any order. It may have further columns."""
    keys = [name for name in wanted if not pd.api.types.is_numeric_dtype(wanted[name])]

    def normal(table):
        table = table[list(wanted)].astype({name: float for name in wanted if name not in keys})
        table[keys] = table[keys].astype(object).fillna("").astype(str)
        return table.sort_values(keys, ignore_index=True)

    pd.testing.assert_frame_equal(normal(actual), normal(wanted), rtol=tolerance, atol=tolerance)


def assert_same_csv(actual, wanted):
    """The last digits of a sum depend on the order in which threads finish."""
    assert_same_table(read_table(actual), read_table(wanted))


def invoke(*arguments):
    """Runs the command line in this process, which is quicker. Returns its standard output."""
    from typer.testing import CliRunner

    from rfair_sql._cli import app

    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def texts_with_one_hash(db):
    texts = "SELECT 'account' || chr(48 + n::INT // 75) || '-number' || chr(48 + n::INT % 75)"
    alike = f"SELECT list(text) FROM ({texts} FROM range(5625) AS t (n)) AS t (text)"
    return db.execute(f"{alike} GROUP BY hash(text) ORDER BY count(*) DESC").fetchone()[0]
