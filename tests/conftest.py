import pytest
from hypothesis import settings

import rfair_sql

pytest.register_assert_rewrite("tests.support")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture
def audit():
    with rfair_sql.connect() as opened:
        yield opened
