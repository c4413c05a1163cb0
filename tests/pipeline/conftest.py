import logging
import re

import pytest


@pytest.fixture
def made(caplog):
    """Counts the tables that steps of this name have made. By default, the sorts."""

    def count(step="order"):
        making = re.compile(f"CREATE OR REPLACE TEMP TABLE _rfair_{step}_[0-9a-f]+ ")
        return len(list(filter(making.match, caplog.messages)))

    with caplog.at_level(logging.DEBUG, "rfair_sql"):
        yield count
