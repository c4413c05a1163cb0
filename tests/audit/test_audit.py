"""The façade: defining, measuring, saving and reopening."""

import logging
import re

import duckdb
import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from rfair_sql._pipeline import partitions
from tests.support import assert_same_table, shell

REVIEWS = pd.DataFrame(
    {
        "item_id": ["a", "a", "a", "b", "b"],
        "reviewer_id": [1, 2, 3, 1, 2],
        "day posted": [3, 2, 1, 1, 2],
        "stars": [5, 1, 3, 2, 4],
    }
)
REVIEWERS = pd.DataFrame({"reviewer_id": ["1", "2", "3"], "tier": list("xyx"), "stars": [1, 9, 2]})
ITEMS = pd.DataFrame({"item_id": ["a", "b"], "price": [2, 1], "latitude": [0, 1], "longitude": 0})


def load(audit, reviews=REVIEWS, **options):
    defaults = {
        "items": ITEMS,
        "reviewers": REVIEWERS,
        "order_by": "day posted desc",
        "utility": "stars",
    }
    audit.load(reviews, **defaults | options)


def column(audit, select):
    return [value for (value,) in audit.sql(select).fetchall()]


def test_ranked_has_positions_utility_groups_and_the_reviews_columns(audit):
    load(audit)
    audit.add_group("tier")
    audit.add_group('it\'s "cheap"', "items.price < 2")
    ranked = audit.sql("FROM rfair_ranked ORDER BY source_row").df()
    assert list(ranked.position) == [1, 2, 3, 2, 1]
    assert list(ranked.utility) == list(ranked.stars) == [5, 1, 3, 2, 4]
    assert list(ranked['it\'s "cheap"']) == ["false"] * 3 + ["true"] * 2
    assert set(audit.item_fairness().df().group_by) == {"tier", 'it\'s "cheap"'}


def test_order_and_utility_reach_the_other_tables(audit):
    load(audit, order_by="reviewers.stars desc", utility="price")
    ranked = audit.sql("SELECT position, utility FROM rfair_ranked ORDER BY source_row")
    assert ranked.fetchall() == [(3, 2), (1, 2), (2, 2), (2, 1), (1, 1)]


def test_ties_keep_their_order_through_a_join_to_more_reviewers(audit):
    authors = np.arange(400) * 7919 % 200_000
    reviews = pd.DataFrame({"reviewer_id": authors, "score": 0})
    reviewers = pd.DataFrame({"reviewer_id": np.arange(200_000), "label": np.arange(200_000)})
    audit.load(reviews, reviewers=reviewers, item_id=1, order_by="score", ties="source_row")
    audit.add_group("label")
    assert column(audit, "SELECT label::INT FROM rfair_ranked ORDER BY position") == list(authors)


def test_queries_become_views(audit):
    load(audit)
    audit.add_query("price asc")
    audit.add_query("distance", near=(0.1, 0), filter_by="price > 0", name="Near me!")
    assert column(audit, "SELECT item_id FROM rfair_query_price_asc ORDER BY position") == [
        "b",
        "a",
    ]
    assert column(audit, "SELECT item_id FROM rfair_query_near_me_ ORDER BY position") == ["a", "b"]
    assert set(audit.query_fairness("tier").df()["query"]) == {"price asc", "Near me!"}
    assert set(audit.summary("tier", "price asc").df()["query"]) == {"price asc"}
    assert audit.summary("tier", []).df()["query"].isna().all()


def test_items_and_reviewers_are_derived_when_not_given(audit):
    load(audit, items=None, reviewers=None)
    audit.add_query("review_count asc")
    assert column(audit, "SELECT item_id FROM rfair_queries ORDER BY position") == ["b", "a"]
    assert audit.item_fairness("reviewers.review_count").df().reviews.tolist() == [1, 2, 2]


def test_a_taken_name_needs_replace(audit):
    load(audit)
    for _ in range(2):  # The same definition twice is no conflict.
        audit.add_group("g", "tier")
        audit.add_query("price asc")
    with pytest.raises(RFairError, match="replace=True"):
        audit.add_group("G", "price")
    with pytest.raises(RFairError, match="rfair_query_price_asc"):
        audit.add_query("price desc", name="Price, asc")
    audit.add_group("g", "price", replace=True)
    assert set(audit.item_fairness("g").df().group_name) == {"1", "2"}


def test_python_attention_equals_its_sql_twin_on_each_connection(tmp_path):
    with (
        rfair_sql.connect(tmp_path / "a.duckdb") as one,
        rfair_sql.connect(tmp_path / "a.duckdb") as two,
    ):
        load(one)
        one.add_attention("eye_tracking", lambda position: 0.8**position)
        two.add_attention("eye_tracking", lambda position: 1 / position)
        for audit, twin in ((one, "0.8 ** position"), (two, "1 / position")):
            in_python = audit.item_fairness("tier", attention="eye_tracking(position)").df()
            assert_same_table(in_python, audit.item_fairness("tier", attention=twin).df())


def test_parts_give_the_whole_result(audit, monkeypatch):
    load(audit)
    whole, pairs = audit.item_fairness("tier").df(), audit.wre_pairs("tier").df()
    for order in ("item_id asc", "item_id desc"):
        audit.add_query(order)
    summary = audit.summary("tier", with_interval=True).df()
    monkeypatch.setattr(partitions, "_BYTES_PER_REVIEW", audit._engine.memory_limit())
    monkeypatch.setattr(partitions, "_REVIEWS_AT_A_TIME", 1)
    assert_same_table(audit.summary("tier", with_interval=True).df(), summary)
    assert_same_table(audit.item_fairness("tier").df(), whole)
    assert_same_table(audit.wre_pairs("tier").df(), pairs)


def test_doubtful_rows_are_counted_and_warned_of(audit):
    load(
        audit,
        REVIEWS.assign(reviewer_id=[1, 1, 9, 1, 2], stars=[1, None, 1, 1, 1]),
        order_by="stars NULLS LAST",
    )
    with pytest.warns(RFairWarning) as caught:
        table = audit.item_fairness("tier").df()
    assert table.groupby("group_name").reviews.sum().to_dict() == {"x": 3, "y": 1, "unknown": 1}
    counts = {
        "NULL utility": 1,
        "unknown reviewer": 1,
    }
    assert dict(audit.check("tier").select("problem, count").fetchall()) == counts
    assert len(caught) == len(counts)
    assert {warning.filename for warning in caught} == {__file__}


def test_reviews_of_an_unlisted_item_are_counted(audit):
    load(audit, items=ITEMS[1:])
    assert audit.check().select("problem, count").fetchall() == [("unknown item", 3)]


def test_reviewers_that_change_behind_the_view_never_multiply_reviews(audit, tmp_path):
    REVIEWERS.to_parquet(path := tmp_path / "reviewers.parquet")
    load(audit, reviewers=path)
    pd.concat([REVIEWERS[:2], REVIEWERS[:1]]).to_parquet(path, index=False)
    assert audit.item_fairness("tier").df().reviews.sum() == len(REVIEWS)


def test_a_second_load_says_that_the_queries_are_gone(audit):
    load(audit)
    audit.add_query("price asc")
    with pytest.warns(RFairWarning, match="queries went"):
        load(audit)
    assert column(audit, "SELECT query FROM rfair_queries") == []


def test_one_more_query_rewrites_little_however_many_there_are(audit, tmp_path, caplog):
    ITEMS.to_parquet(path := tmp_path / "items.parquet")
    load(audit, items=path)
    names = [f"q{number}" for number in range(34)]
    for name in names:
        caplog.clear()
        with caplog.at_level(logging.DEBUG, "rfair_sql"):
            audit.add_query("price", name=name)
    written = [sql for sql in caplog.messages if "CREATE OR REPLACE VIEW" in sql]
    assert re.findall(r"rfair_(?:items AS SELECT|query_q\d+)", " ".join(written)) == [
        *("rfair_query_q33", "rfair_query_q32", "rfair_query_q33")
    ]
    audit.add_query("price desc", name="q3", replace=True)
    firsts = dict(
        audit.sql("SELECT query, item_id FROM rfair_queries WHERE position = 1").fetchall()
    )
    assert firsts == dict.fromkeys(names, "b") | {"q3": "a"}
    assert set(audit.query_fairness("tier").df()["query"]) == set(names)

    with pytest.warns(RFairWarning, match="queries went"):
        load(audit)
    assert [name for name in column(audit, "SHOW TABLES") if "quer" in name] == ["rfair_queries"]


def test_a_saved_database_reopens_and_works_in_the_shell(tmp_path):
    path = tmp_path / "it's.duckdb"
    with rfair_sql.connect(path) as audit:
        load(audit)
        audit.add_group("tier")
        audit.add_query("price asc")
        wanted = audit.summary(top_k=2).df()
    with rfair_sql.connect(path, read_only=True) as audit:
        assert_same_table(audit.summary(top_k=2).df(), wanted)
        with pytest.raises(RFairError, match="read-only"):
            audit.add_group("price")
    in_shell = shell(
        "FROM rfair_summary('rfair_ranked', 'tier', 'rfair_queries', top_k := 2);", path
    )
    assert_same_table(in_shell, wanted)
    attached = f"""ATTACH '{str(path).replace("'", "''")}' AS saved; FROM saved.rfair_ranked;"""
    assert len(shell(attached)) == len(REVIEWS)


def test_a_newer_format_is_refused(tmp_path):
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        load(audit)
        audit.sql("UPDATE rfair_meta SET value = '99' WHERE key = 'format_version'")
    with pytest.raises(RFairError, match=r"format version 99.*Upgrade"):
        rfair_sql.connect(tmp_path / "a.duckdb")


def test_a_data_file_is_not_taken_for_a_database(tmp_path):
    REVIEWS.to_csv(tmp_path / "reviews.csv")
    with pytest.raises(RFairError, match="DuckDB database"):
        rfair_sql.connect(tmp_path / "reviews.csv")


def test_a_users_connection_stays_open_and_gains_only_our_names():
    connection = duckdb.connect()
    connection.from_df(REVIEWS).create("reviews")
    with rfair_sql.connect(connection) as audit:
        load(audit, "reviews")
        audit.item_fairness("tier")
    names = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
    assert [name for name in names if not name.startswith("rfair_")] == ["reviews"]


def test_install_adds_the_macros_and_the_udf():
    connection = duckdb.connect()
    rfair_sql.install(connection)
    found = connection.sql("SELECT rfair_exposure(3), rfair_wre_udf([1, 0.5], [1, 2], ['a', 'b'])")
    assert found.fetchall() == [
        (0.5, [{"group_name": "a", "wre": 1}, {"group_name": "b", "wre": -1}])
    ]
    assert connection.sql("SHOW TABLES").fetchall() == []


MISTAKES = {
    "missing file": (lambda a: a.load("nowhere.csv"), "nowhere.csv"),
    "missing order column": (
        lambda a: load(a, order_by="star desc"),
        "order_by.*Did you mean 'stars'",
    ),
    "missing key": (lambda a: load(a, item_id="item"), "item_id.*Did you mean 'item_id'"),
    "missing group column": (lambda a: a.add_group("g", "reviewers.teir"), "Did you mean 'tier'"),
    "missing query column": (lambda a: a.add_query("prise asc"), "Did you mean 'price'"),
    "broken SQL": (lambda a: load(a, utility="stars +"), "utility is neither"),
    "ambiguous name": (lambda a: a.add_group("stars"), "reviews.stars or reviewers.stars"),
    "no ranking": (lambda a: load(a, order_by=None), "No ranking.*order_by"),
    "empty": (lambda a: load(a, REVIEWS[:0]), "(?i)no reviews|empty|no rows"),
    "NULL item": (
        lambda a: load(a, REVIEWS.assign(item_id=[*"aaa", None, "b"])),
        "NULL item id: row 4",
    ),
    "0-based": (lambda a: load(a, REVIEWS.assign(position=range(5)), order_by=None), "0-based"),
    "repeated position": (
        lambda a: load(a, REVIEWS.assign(position=1), order_by=None),
        "more than once",
    ),
    "infinite utility": (lambda a: load(a, utility="1 / (stars - 3)"), "row 3"),
    "conflicting reviewers": (
        lambda a: load(a, reviewers=REVIEWERS.assign(reviewer_id="1")),
        "key 1",
    ),
    "conflicting items": (
        lambda a: load(a, items=ITEMS.assign(item_id="a")),
        r"items.* key a\b.*one row",
    ),
    "rising attention": (lambda a: a.item_fairness(attention="position"), "rises"),
    "unknown attention": (lambda a: a.item_fairness(attention="1 / rank"), "attention.*position"),
    "too many groups": (lambda a: a.item_fairness(max_groups=1), "rfair_bin.*max_groups"),
    "unknown query": (lambda a: a.query_fairness("tier", "price ask"), "Did you mean 'price asc'"),
    "empty query": (lambda a: a.add_query("price", filter_by="price > 9"), "No item passes"),
    "distance from nowhere": (lambda a: a.add_query("distance asc"), "near="),
    "cut without a query": (lambda a: a.summary(queries=[], top_items=3), "no query"),
    "taken function": (lambda a: a.add_attention("log2", np.log2), "already has a function"),
}


@pytest.fixture(scope="module")
def prepared():
    with rfair_sql.connect() as audit:
        load(audit)
        audit.add_group("tier")
        audit.add_query("price asc")
        yield audit


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_explained_and_changes_nothing(prepared, mistake):
    def state():
        prepared._cache.clear()
        selects = [
            "SHOW TABLES",
            "FROM rfair_meta",
            "FROM rfair_ranked ORDER BY ALL",
            "FROM rfair_queries",
        ]
        return [prepared.sql(select).fetchall() for select in selects]

    make, message = MISTAKES[mistake]
    before = state()
    with pytest.raises(RFairError, match=message):
        make(prepared)
    assert state() == before


def test_a_transaction_keeps_all_of_its_changes_or_none(audit):
    load(audit)
    with pytest.raises(RFairError), audit.transaction():
        audit.add_group("tier")
        audit.add_query("prise")
    assert (audit.groups, audit.queries) == ([], [])
    with audit.transaction():
        audit.add_group("tier")
        audit.add_query("price")
    assert (audit.groups, audit.queries) == (["tier"], ["price"])


def test_a_table_is_never_written_over_an_input(audit, tmp_path):
    REVIEWS.to_csv(path := tmp_path / "reviews.csv", index=False)
    load(audit, path)
    audit.write(audit.item_fairness("tier"), tmp_path / "items.csv")
    assert len(pd.read_csv(tmp_path / "items.csv")) == 4
    with pytest.raises(RFairError, match="which is an input"):
        audit.write(audit.item_fairness("tier"), path)
