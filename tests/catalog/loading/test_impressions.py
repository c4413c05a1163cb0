import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from tests.support import assert_same_table, shell

REVIEWS = pd.DataFrame({"id": ["007", "7", "1.10", "d"], "item_id": 1, "side": list("xxyy")})


def seen(audit):
    return audit.sql("SELECT exposure FROM rfair_ranked ORDER BY source_row").df().exposure.tolist()


def test_counts_become_exposure_and_strangers_are_counted(tmp_path):
    (log := tmp_path / "log.csv").write_text("id,at\n007,1\n007,2\n1.10,3\n1.1,4\n007,5\n,6\n")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        with pytest.warns(RFairWarning, match="2 impressions of 6 .* no review, such as '1.1'"):
            audit.load(REVIEWS, impressions=log, review_id="id")
        assert seen(audit) == [3, 0, 1, 0]
        assert str(log) in audit.inputs
        table, sql = audit.summary("side").df(), audit.shell_sql("side")
    assert list(table.exposure_lift) == [1.5, 0.5]
    assert_same_table(shell(sql, tmp_path / "a.duckdb"), table.drop(columns="query"))
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        assert_same_table(audit.summary("side").df(), table)
        audit.load(REVIEWS, order_by="side")
        assert ("rfair_impressions",) not in audit.sql("SHOW TABLES").fetchall()


def test_each_snapshot_has_its_own_counts(audit):
    days = pd.concat([REVIEWS.assign(day=day) for day in (1, 2)])
    log = pd.DataFrame({"id": ["7", "7", "d"], "day": [1.0, 2.0, 2.0]})
    audit.load(days, impressions=log, review_id="id", snapshot="day")
    assert seen(audit) == [0, 1, 0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"review_id": None}, "impressions needs review_id"),
        ({"exposure": "1"}, "Give one of them"),
        ({"review_id": "side", "item_id": "id"}, r"review_id 'x'.*several.*snapshot"),
        ({"review_id": "side", "keep_repeats": True}, r"review_id 'x'.*several"),
        ({"snapshot": "item_id"}, r"snapshot.*impressions.*'item_id'.*side"),
        ({"impressions": pd.DataFrame({"id": ["z"]})}, r"No impression.*Check review_id"),
    ],
)
def test_bad_input_is_refused(audit, options, message):
    options = {"impressions": REVIEWS[["id", "side"]], "review_id": "id"} | options
    with pytest.raises(RFairError, match=message):
        audit.load(REVIEWS, **options)


def test_observed_exposure_cannot_be_cut_or_reordered(audit):
    audit.load(REVIEWS, impressions=REVIEWS, review_id="id")
    with pytest.raises(RFairError, match="Leave top_k out"):
        audit.summary("side", top_k=2)
    with pytest.raises(RFairError, match="order that was shown"):
        audit.compare_orders("side", "id")
