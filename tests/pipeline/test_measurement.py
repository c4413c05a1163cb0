import logging

from rfair_sql._resolve.settings import settings_of
from tests.report.cases import blocks


def test_every_table_of_a_measurement_shares_one_ranking(audit, caplog):
    audit.load(blocks(["x", "y"]), order_by="position")
    with caplog.at_level(logging.DEBUG, "rfair_sql"), audit._measure("side", settings_of()) as made:
        for stage in ("summary", "item_level", "pairs", "utilities"):
            assert audit.sql(f"FROM {made.table(stage)}").fetchall()
    stored = [sql for sql in caplog.messages if sql.startswith("CREATE TEMP TABLE")]
    assert sum("PARTITION BY _rfair_item" in sql for sql in stored) == 1
    assert sum("_rfair_item_rows(" in sql for sql in stored) == 1
