"""On a connection that is the caller's: its transaction, its settings, and data that changes."""

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.support import assert_same_table

REVIEWS = """
CREATE TABLE reviews AS FROM (VALUES
    ('aB', 1, 1, 3, 'gold', TIMESTAMPTZ '2023-12-31 23:00:00+00'),
    ('aB', 2, 2, 3, 'Gold', TIMESTAMPTZ '2024-01-01 01:00:00+00'),
    ('aB', 3, 1, 4, 'plain', TIMESTAMPTZ '2024-06-01 00:00:00+00'),
    ('Ab', 1, 3, 4, 'gold', TIMESTAMPTZ '2024-01-01 02:00:00+00'),
    ('Ab', 3, 1, 2, 'plain', TIMESTAMPTZ '2023-06-01 00:00:00+00')
) AS t (item_id, reviewer_id, votes, total, tier, written);
CREATE TABLE people AS SELECT i AS reviewer_id, i % 2 AS side FROM range(1, 5) AS t (i);
"""


@pytest.fixture
def host():
    with duckdb.connect() as connection:
        yield connection.execute(REVIEWS)


def begin_work(host):
    host.execute("BEGIN; CREATE TABLE work AS SELECT 42 AS answer")


def committed_work(host):
    return host.execute("COMMIT; FROM work").fetchall()


def test_install_joins_an_open_transaction(host):
    begin_work(host)
    rfair_sql.install(host)
    assert committed_work(host) == [(42,)]
    assert host.sql("FROM rfair_summary('reviews', 'tier', order_by := 'votes')").fetchall()


@pytest.mark.parametrize(
    "method",
    [
        lambda audit: audit.load("reviews", order_by="total"),
        lambda audit: audit.add_group("tier"),
        lambda audit: audit.add_query("review_count desc"),
        lambda audit: audit.infer_group("size", lambda texts: texts, column="tier"),
    ],
)
def test_a_method_that_stores_refuses_an_open_transaction_and_leaves_it_whole(host, method):
    with rfair_sql.connect(host) as audit:
        audit.load("reviews", order_by="votes")
        begin_work(host)
        with pytest.raises(RFairError, match=r"transaction open.*Commit it first"):
            method(audit)
        assert committed_work(host) == [(42,)]


def test_measuring_and_a_mistyped_column_leave_an_open_transaction_whole(host):
    with rfair_sql.connect(host) as audit:
        audit.load("reviews", order_by="votes")
        begin_work(host)
        assert len(audit.summary("tier").fetchall()) == 2
        with pytest.raises(RFairError, match="Did you mean 'tier'"):
            audit.summary("teir")
    assert committed_work(host) == [(42,)]


def tables(host):
    with rfair_sql.connect(host) as audit:
        audit.load("reviews", order_by="votes / total", utility="votes / total")
        audit.add_group("year", "year(written)")
        audit.add_query("review_count")
        return [method(["tier", "year"]).df() for method in (audit.item_fairness, audit.summary)]


@pytest.fixture(scope="module")
def usual_tables():
    with duckdb.connect() as connection:
        return tables(connection.execute(REVIEWS))


def test_the_hosts_settings_change_no_result_and_stay(host, usual_tables):
    own = {"integer_division": "true", "default_order": "DESC", "default_collation": "nocase"}
    own |= {"TimeZone": "America/New_York", "Calendar": "japanese"}
    for name, value in own.items():
        host.execute(f"SET {name} = '{value}'")
    setting = "SELECT " + ", ".join(f"current_setting('{name}')" for name in own)
    before = host.sql(setting).fetchall()
    for found, usual in zip(tables(host), usual_tables, strict=True):
        pd.testing.assert_frame_equal(found, usual)
    with pytest.raises(RFairError, match="no reviews"), rfair_sql.connect(host) as audit:
        audit.load(host.sql("FROM reviews LIMIT 0"), order_by="votes")
    assert host.sql(setting).fetchall() == before


def test_the_hosts_settings_outlast_an_error_in_its_transaction(host):
    with rfair_sql.connect(host.execute("SET TimeZone = 'Asia/Tokyo'")) as audit:
        audit.load("reviews", order_by="votes")
        begin_work(host)
        with pytest.raises(RFairError, match="Too many groups"):
            audit.summary("tier", max_groups=1)
        with pytest.raises(duckdb.TransactionException):
            host.execute("SELECT 1")
        host.execute("ROLLBACK")
    assert host.sql("SELECT current_setting('TimeZone')").fetchall() == [("Asia/Tokyo",)]


def test_a_reviewer_that_is_repeated_later_multiplies_no_review(host):
    with rfair_sql.connect(host) as audit:
        audit.load("reviews", reviewers="people", order_by="votes")
        before = audit.item_fairness("side").df()
        host.execute("UPDATE people SET reviewer_id = 1, side = 1 WHERE reviewer_id = 4")
        assert_same_table(audit.item_fairness("side").df(), before)
        host.execute("UPDATE people SET side = 7 WHERE rowid = 0")
        with pytest.raises(RFairError, match=r"reviewers.* key 1\b.*one row"):
            audit.item_fairness("side")


def test_an_interrupt_inside_a_udf_is_an_interrupt(host):
    def interrupted(positions):
        raise KeyboardInterrupt

    with rfair_sql.connect(host) as audit:
        audit.load("reviews", order_by="votes")
        audit.add_attention("interrupted", interrupted)
        with pytest.raises(KeyboardInterrupt):
            audit.summary("tier", attention="interrupted(position)")


def test_a_locked_setting_that_would_reverse_the_order_is_refused(host):
    host.execute("SET default_order = 'DESC'; SET lock_configuration = true")
    with pytest.raises(RFairError, match="SET default_order = 'ASCENDING'"):
        rfair_sql.connect(host)
