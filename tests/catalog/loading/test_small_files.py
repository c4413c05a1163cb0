"""Twelve reviews, spelt as public scrapes and exports spell them."""

import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.support import assert_same_table, real

USUAL = {"item_id": "item", "order_by": "date desc", "utility": "votes + 1"}
SAME = {
    **{f"{name}.csv": {} for name in ("relative", "relative_es", "month_year", "reviewed_on")},
    **{f"{name}.csv": {} for name in ("date_fr", "votes_k", "ctrl_z")},
    "votes_list.csv": {"utility": "votes[1] + 1"},
    "spaces.csv": {
        "item_id": "Product ID",
        "order_by": "Review Date desc",
        "utility": "Helpful Votes + 1",
        "group_by": "2024",
    },
    "nested.jsonl": {"records": "reviews"},
    "places.json": {"records": "places.reviews"},
    "no_header.tsv": {"columns": "item,date,votes,tier"},
    "sheet_per_item.xlsx": {"sheet": "*", "item_id": "sheet"},
    "time_of_day.csv": {"order_by": "date + time desc"},
    "stamped.xlsx": {},
}
REFUSED = {
    "nested.jsonl": ({}, "--records 'reviews'"),
    "places.json": ({}, "--records 'places.reviews'"),
    "no_header.tsv": ({}, "--columns"),
    "votes_words.csv": ({"order_by": "votes desc", "utility": "1"}, r"Text order.*Helpful \("),
    "cut_number.csv": ({"order_by": "regexp_extract(note, '[0-9]+') desc"}, "Text order"),
    "ratio.csv": ({"order_by": "votes / total desc"}, "is NaN"),
    "no_order.csv": ({"order_by": "try_strptime(date::VARCHAR, '%d/%m/%Y') desc"}, "every row"),
    "half_dated.csv": ({"order_by": "date desc, votes desc"}, "6 reviews have no date.*NULLS LAST"),
    "lfs_pointer.csv": ({}, "Git LFS pointer"),
    "one_word.csv": ({"group_by": "stars >= 4"}, "'stars'.*'Like', in data row 7"),
}


@pytest.fixture(scope="module")
def audit():
    with rfair_sql.connect() as opened:
        yield opened


def table(audit, name, group_by="tier", **options):
    audit.load(real(f"data/small/{name}"), **USUAL | options)
    return audit.item_fairness(group_by).df().drop(columns="group_by")


@pytest.fixture(scope="module")
def clean(audit):
    return table(audit, "clean.csv")


@pytest.mark.parametrize("name", SAME)
def test_the_table_is_that_of_the_clean_file(audit, clean, name):
    assert_same_table(table(audit, name, **SAME[name]), clean)


@pytest.mark.parametrize("name", REFUSED)
def test_the_error_names_the_cause(audit, name):
    options, cause = REFUSED[name]
    with pytest.raises(RFairError, match=cause):
        table(audit, name, **options)
