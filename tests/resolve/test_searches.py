import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from tests.support import assert_same_table, shell, with_macros

REVIEWS = pd.DataFrame({"item_id": ["1.10", "1.10", "1.1"], "position": [1, 2, 1], "g": [*"xyz"]})


def test_a_log_is_read_as_the_reviews_are(tmp_path):
    (log := tmp_path / "log.csv").write_text("query,item_id,position\n007,1.10,1\n")
    (untidy := tmp_path / "untidy.csv").write_text("Searches\nQuery;Item ID;Position\n007;1.10;1\n")
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(REVIEWS)
        table = audit.query_fairness("g", log).df()
        assert (set(table["query"]), set(table.group_name)) == ({"007"}, {"x", "y"})
        assert_same_table(audit.query_fairness("g", untidy).df(), table)
        sql = audit.shell_sql("g", log, level="query")
        log.with_name("bad.csv").write_text("query,item_id,position\nq,1.1,1\nq,1.10,top\n")
        with pytest.raises(RFairError, match="'top', in data row 2"):
            audit.summary("g", log.with_name("bad.csv"))
    assert_same_table(shell(sql, tmp_path / "a.duckdb"), table)


def test_a_logs_items_that_match_no_item_are_counted(audit):
    audit.load(REVIEWS, items=pd.DataFrame({"item_id": ["1.10", "1.1", "unreviewed"]}))
    ids = ["1.10", "unreviewed", "gone", "typo"]
    log = pd.DataFrame({"query": "q", "item_id": ids, "position": [1, 2, 3, 4]})
    with pytest.warns(RFairWarning, match="Unmatched query item: 2, such as gone in the query q"):
        audit.summary("g", log)


def test_items_that_lack_a_querys_key_are_counted(audit):
    audit.load(REVIEWS, items=pd.DataFrame({"item_id": ["1.10", "1.1"], "price": [None, 2]}))
    audit.add_query("price")
    with pytest.warns(RFairWarning, match="In the query price, a key .* empty for 1 of the items"):
        audit.summary("g")


def test_a_log_may_be_whatever_load_takes(audit):
    audit.load(REVIEWS)
    log = pd.DataFrame({"query": "q", "item_id": ["1.10", "1.1"], "position": [1, 2]})
    wanted = audit.query_fairness("g", log).df()
    with duckdb.connect() as other:
        for same in other.from_df(log), log.set_index("query"):
            assert_same_table(audit.query_fairness("g", same).df(), wanted)
    with pytest.raises(RFairError, match="Cannot read a dict"):
        audit.query_fairness("g", log.to_dict())


@pytest.mark.parametrize("lacking", ["query", "item_id", "position"])
def test_a_log_that_lacks_a_column_is_told_which(audit, lacking):
    log = pd.DataFrame({"query": ["q"], "item_id": "1.1", "position": 1}).drop(columns=lacking)
    audit.load(REVIEWS)
    with pytest.raises(RFairError, match=rf"lacks the column {lacking}.* has {', '.join(log)}\."):
        audit.summary("g", log)
    with with_macros() as db, pytest.raises(duckdb.Error, match=f'"{lacking}", which queries'):
        db.register("reviews", REVIEWS).register("log", log)
        db.sql("FROM rfair_summary('reviews', 'g', 'log')").fetchall()
