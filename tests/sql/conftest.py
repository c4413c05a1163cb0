import duckdb
import pytest

import rfair_sql


@pytest.fixture(scope="session")
def _installed():
    with duckdb.connect() as connection:
        rfair_sql.install(connection)
        yield connection


@pytest.fixture
def db(_installed):
    """A plain DuckDB connection that has the macros. Its temporary tables end with the test."""
    with _installed.cursor() as cursor:
        yield cursor
