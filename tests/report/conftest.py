import pytest

import rfair_sql
from tests.support import ROOT


@pytest.fixture(scope="module")
def demo():
    folder = ROOT / "datasets/demo"
    with rfair_sql.connect() as audit:
        audit.load(
            folder / "reviews.parquet",
            items=folder / "items.parquet",
            reviewers=folder / "reviewers.parquet",
            order_by="date desc",
            utility="useful + 1",
        )
        audit.add_group("membership")
        audit.add_query("stars desc")
        audit.add_query("price asc")
        yield audit
