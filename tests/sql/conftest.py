import pytest

from tests.support import with_macros


@pytest.fixture(scope="session")
def _installed():
    with with_macros() as connection:
        yield connection


@pytest.fixture
def db(_installed):
    """A plain DuckDB connection that has the macros. Its temporary tables end with the test."""
    with _installed.cursor() as cursor:
        yield cursor
