import gc
from collections import defaultdict
from functools import cache

import duckdb
import pytest
from hypothesis import settings

import rfair_sql
from rfair_sql._base.quoting import literal
from rfair_sql._db.engine import Engine

pytest.register_assert_rewrite("tests.support")
from tests.support import plan_quickly, with_macros  # noqa: E402 - after the line above

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")

_CREATE_MACROS = Engine.create_macros


# In these folders a case plans a whole chain of stages, which takes a second on any data.
_COSTLY = ("audit", "cli", "defaults", "expressions", "pipeline", "rerank", "sql")


def pytest_addoption(parser):
    parser.addoption("--all-cases", action="store_true", help="run every case of the costly tests")


def pytest_collection_modifyitems(config, items):
    """Every test runs. A costly one that has three cases or more runs every second case."""
    cases = defaultdict(list)
    for item in items:
        if item.nodeid.split("/")[1] in _COSTLY and not config.getoption("all_cases"):
            cases[item.nodeid.partition("[")[0]].append(item)
    left_out = {item for each in cases.values() if len(each) > 2 for item in each[1::2]}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would walk all that the tests have imported.


@pytest.fixture(scope="session", autouse=True)
def _copied_macros(tmp_path_factory):
    """Each new database in memory copies the macros from one file, and so skips the parser.

    Files, a caller's connection and other processes install them as they do for users.
    """

    @cache
    def installed():
        path = tmp_path_factory.mktemp("macros") / "macros.duckdb"
        with duckdb.connect(path) as connection:
            _CREATE_MACROS(Engine(connection), temporary=False)
        return literal(path)

    def create_macros(engine, *, temporary):
        in_transaction = engine.in_transaction or engine.is_in_callers_transaction()
        if temporary or in_transaction or engine.files():
            _CREATE_MACROS(engine, temporary=temporary)
        else:
            engine.connection.execute(
                f"ATTACH {installed()} AS macros (READ_ONLY); "
                "COPY FROM DATABASE macros TO memory; DETACH macros"
            )
            plan_quickly(engine.connection)

    with pytest.MonkeyPatch.context() as patch:
        if not duckdb.__version__.startswith("1."):  # There, copying is the slower way.
            patch.setattr(Engine, "create_macros", create_macros)
        yield


@pytest.fixture
def real_install(monkeypatch):
    """Within the test, nothing copies the macros."""
    monkeypatch.setattr(Engine, "create_macros", _CREATE_MACROS)


@pytest.fixture
def audit():
    with rfair_sql.connect() as opened:
        yield opened


@pytest.fixture(scope="session")
def _installed():
    with with_macros() as connection:
        yield connection


@pytest.fixture
def db(_installed):
    """A plain DuckDB connection that has the macros. Its temporary tables end with the test."""
    with _installed.cursor() as cursor:
        yield cursor
