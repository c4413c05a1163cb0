"""No key of an order is sorted in a way that misleads, in any interface."""

import re

import duckdb
import pandas as pd
import pytest

from rfair_sql import RFairError
from rfair_sql._base.quoting import call, literal


def table(db, values, type_="VARCHAR"):
    db.execute(
        "CREATE OR REPLACE TEMP TABLE r AS SELECT *, row_number() OVER () AS item_id "
        f"FROM unnest({literal(values)}::{type_}[]) AS t (v)"
    )


def order(db, order_by):
    return [
        item
        for _, item, *_ in db.execute(f"FROM {call('rfair_rank_items', 'r', order_by)}").fetchall()
    ]


# Each is in rising order.
@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("regexp_extract(v, '[0-9]+')", ["9 agree", "10 agree", "200 agree"]),
        ("replace(v, ',', '')", ["900", "1,000", "N/A"]),
        ("v", ["$900", "$1,000.50", "$20,000"]),
        ("v", ["Helpful (9)", "Helpful (10)", "Helpful (1,200)"]),
        ("lower(v)", ["Useful 9", "Useful 10", "Like"]),
        ("v", ["有用9", "有用10", "有用200"]),
        ("v", ["[9, 20]", "[10, 20]", "[200, 300]"]),
        ("trim(v)", ["12/31/2023", "1/1/2024", "2/1/2024"]),
        ("strftime(v::DATE, '%d.%m.%Y')", ["2023-12-31", "2024-01-30", "2024-02-01"]),
    ],
)
def test_numbers_as_text_are_refused_with_a_fix_that_works(db, key, values):
    table(db, values)
    with pytest.raises(duckdb.Error, match="Text order") as refusal:
        order(db, key)
    assert order(db, re.search(r"Order by (.*)\. As text", str(refusal.value))[1]) == [1, 2, 3]


@pytest.mark.parametrize(
    "values",
    [
        ["900", "1.2K", "3M"],
        ["2 days ago", "a month ago", "3 years ago"],
        ["Hace 2 días", "Hace un mes", "Hace 3 años"],
        ["15 janvier 2024", "13 avril 2024", "2 août 2024"],
        ["janvier 2024", "avril 2024", "août 2024"],
        ["Reviewed in Canada on May 5, 2024", "Reviewed in Italy on April 1, 2024"],
        ["9:10", "10:05", "11:00"],
        ["January", "April"],
        ["Q3 2023", "Q1 2024"],
        ["3 days ago", "10 days ago"],
        ["01/02/2024", "03/01/2024"],
    ],
)
def test_no_fix_is_offered_that_could_be_wrong(db, values):
    table(db, values)
    with pytest.raises(duckdb.Error, match=r"Text order.*Convert it"):
        order(db, "trim(v)")


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("v::VARCHAR", ["10", "9"]),
        ("cast(trim(v) AS text)", ["10", "9"]),
        ("left(v, 7)", ["2023-12-31", "2024-01-01"]),
        ("left(v, 1)", ["1 star", "5 stars"]),
        ("v", ["1 star", "5 stars"]),
        ("v", ["007", "100"]),
        ("v", ["09:10:00", "23:00:00"]),
        ("v", ["r10", "r9"]),
        ("v", ["Mark", "Martha"]),
    ],
)
def test_text_that_sorts_as_meant_is_sorted(db, key, values):
    table(db, values[::-1])
    assert order(db, key) == [2, 1]


@pytest.mark.parametrize(
    ("order_by", "problem"),
    [
        ("v / v DESC", "NaN order key"),
        ("item_id, (v / v)::FLOAT", "NaN order key"),
        ("try_strptime(v::VARCHAR, '%d/%m/%Y') DESC", "NULL order key"),
        ("v, regexp_extract(v::VARCHAR, 'x') DESC", "NULL order key"),
    ],
)
def test_a_key_that_is_nan_or_always_null_is_refused_at_every_interface(
    db, audit, order_by, problem
):
    table(db, [0, 1, 2], "INT")
    options = {"item_id": "1", "order_by": order_by}
    with pytest.raises(duckdb.Error, match=problem):
        db.execute(f"FROM {call('rfair_summary', 'r', 'v', **options)}").fetchall()
    with pytest.raises(duckdb.Error, match=problem):
        order(db, order_by)
    listed = db.sql(f"FROM {call('rfair_check', 'r', **options)} WHERE severity = 'error'")
    assert [row[0] for row in listed.fetchall()] == [problem]
    rows = db.table("r").df()
    with pytest.raises(RFairError, match=problem):
        audit.load(rows, **options)
    audit.load(rows, items=rows, order_by="v")
    with pytest.raises(RFairError, match=problem):
        audit.add_query(order_by)
    with pytest.raises(RFairError, match=problem):
        audit.compare_orders("reviews.v", [order_by])


def test_the_fix_for_nan_works(audit):
    rows = pd.DataFrame({"item_id": 1, "votes": [0, 1, 3], "total": [0, 2, 4]})
    with pytest.raises(RFairError, match=r"votes / total.*NaN.*item 1\b.*nullif") as refusal:
        audit.load(rows, order_by="votes / total desc")
    audit.load(
        rows, order_by=re.search(r"order by (.*)\.$", str(refusal.value))[1] + " desc NULLS LAST"
    )
    assert audit.sql("SELECT votes FROM rfair_ranked ORDER BY position").fetchall() == [
        (3,),
        (1,),
        (0,),
    ]


def test_an_expression_that_gives_numbers_as_text_is_refused_in_python(audit):
    rows = pd.DataFrame({"item_id": [1, 2], "note": ["9 agree", "10 agree"]})
    key = "regexp_extract(note, '[0-9]+') desc"
    with pytest.raises(RFairError, match="Text order"):
        audit.load(rows, order_by=key)
    audit.load(rows, items=rows, order_by="source_row")
    with pytest.raises(RFairError, match="Text order"):
        audit.add_query(key)
    with pytest.raises(RFairError, match="Text order"):
        audit.compare_orders("reviews.note", [key])
