import pandas as pd
import pytest

from rfair_sql import RFairError, RFairWarning
from tests.support import real


def load(audit, tmp_path, reviews, **options):
    (tmp_path / "reviews.csv").write_text(reviews)
    audit.load(tmp_path / "reviews.csv", **options)


def ranked(audit, column):
    select = f"SELECT {column} FROM rfair_ranked ORDER BY item_id, position"
    return [value for (value,) in audit.sql(select).fetchall()]


@pytest.mark.parametrize(
    ("in_reviews", "in_reviewers", "teams"),
    [
        (["7", "12"], [7, 12], ["red", "blue"]),
        (["7.0", "12.0"], [7.0, 12.0], ["red", "blue"]),
        (["007", "012"], [7, 12], ["red", "blue"]),
        (["7", "12"], ["007", "012"], ["red", "blue"]),
        (["007", "7"], [7, 12], ["unknown", "red"]),
        (["007", "7"], ["007", "7"], ["red", "blue"]),
    ],
    ids=str,
)
def test_keys_join_whatever_their_type(audit, tmp_path, in_reviews, in_reviewers, teams):
    reviews = "item_id,reviewer_id\n" + "".join(f"a,{key}\n" for key in in_reviews)
    reviewers = pd.DataFrame({"reviewer_id": in_reviewers, "team": ["red", "blue"]})
    load(audit, tmp_path, reviews, reviewers=reviewers, order_by="source_row")
    audit.add_group("team")
    assert ranked(audit, "team") == teams


def test_options_find_columns_written_as_words(audit, tmp_path):
    reviews = "Item ID,Review Date,Helpful-Votes\n07,2020-01-01,1\n07,2021-01-01,2\n"
    load(audit, tmp_path, reviews, order_by="review_date desc", utility="helpful_votes + 1")
    assert ranked(audit, "(item_id, utility)") == [("07", 3), ("07", 2)]
    load(audit, tmp_path, reviews, item_id="Item ID", order_by="Review Date desc")
    assert ranked(audit, '"Helpful-Votes"') == [2, 1]


def test_a_refused_column_can_be_converted_in_the_expression(audit, tmp_path):
    reviews = "item_id,votes\na,15*\na,2\n"
    with pytest.raises(RFairError, match=r"utility uses the column 'votes'.*'15\*', in data row 1"):
        load(audit, tmp_path, reviews, order_by="source_row", utility="votes + 1")
    load(audit, tmp_path, reviews, order_by="source_row", utility="rtrim(votes, '*')::INT + 1")
    assert ranked(audit, "utility") == [16, 3]


def test_a_later_query_converts_text_that_earlier_views_use(audit, tmp_path):
    items = pd.DataFrame({"item_id": ["a", "b"], "price": ["$10", "$9"], "new": ["1/2/20"] * 2})
    items.to_parquet(tmp_path / "items.parquet")
    load(
        audit, tmp_path, "item_id\na\nb\n", items=tmp_path / "items.parquet", order_by="source_row"
    )
    audit.add_query("item_id")
    audit.add_query("price asc")
    cheapest = audit.sql("SELECT item_id FROM rfair_queries WHERE position = 1 ORDER BY query")
    assert cheapest.fetchall() == [("a",), ("b",)]
    with pytest.raises(RFairError, match="--date-format"):
        audit.add_query("new desc")


@pytest.mark.parametrize("first", ['"9"', "9"])
def test_a_nested_number_is_never_sorted_as_text(audit, tmp_path, first):
    path = tmp_path / "reviews.json"
    path.write_text(f'{{"votes": {{"up": {first}}}}}\n{{"votes": {{"up": "10"}}}}')
    with pytest.raises(RFairError, match=r"votes\.up::DOUBLE"):
        audit.load(path, item_id=1, order_by="votes.up")
    audit.load(path, item_id=1, order_by="votes.up::DOUBLE desc")
    assert ranked(audit, "source_row") == [2, 1]


def test_a_ranking_id_column_names_the_list_when_there_is_no_item_id(audit, tmp_path):
    load(audit, tmp_path, "ranking_id,position\n01,1\n1,1\n")
    assert ranked(audit, "item_id") == ["01", "1"]


def test_dedupe_keeps_the_best_ranked_review(audit, tmp_path):
    reviews = "item_id,reviewer_id,day\na,u,1\na,u,3\na,v,2\na,,0\na,,0\nb,u,1\n"
    load(audit, tmp_path, reviews, order_by="day desc", dedupe=True)
    assert ranked(audit, "day") == [3, 2, 0, 0, 1]


def test_real_scrapes_audit_in_row_order(audit):
    audit.load(real("data/goodreads/reviews.json"), item_id="book_id", order_by="source_row")
    assert set(audit.item_fairness("rating").df()["group_name"]) == {*"12345", "unknown"}
    audit.load(real("data/scraped/one_business.xlsx"), item_id=1, order_by="source_row")
    assert sum(ranked(audit, "elite")[:10]) == 9


def test_rounded_ids_merge_neither_reviews_nor_reviewers(audit, tmp_path):
    rows = "".join(f"a,{n},1.23E+18,4.56E+17\n" for n in (1, 2, 3))
    with pytest.warns(RFairWarning, match="In 3 rows .* count as missing"):
        load(audit, tmp_path, "item_id,position,review_id,reviewer_id\n" + rows, dedupe=True)
    assert ranked(audit, "position") == [1, 2, 3]


def test_real_file_saved_by_excel_is_ordered_by_true_date(audit):
    path = real("data/damaged/saved_by_excel.csv")
    with pytest.warns(RFairWarning, match=r"In 29 rows .*#NAME\?"):
        audit.load(path, item_id="business_id", order_by="date desc")
    table = pd.read_csv(path)
    table["date"] = pd.to_datetime(table["date"], format="%m/%d/%Y %H:%M")
    table = table.sort_values(["business_id", "date"], ascending=[True, False], kind="stable")
    assert ranked(audit, "source_row - 1") == list(table.index)


@pytest.mark.parametrize(
    ("name", "message"), [("one_ragged_row.csv", "line 242"), ("cut_off.json", "cut off")]
)
def test_real_damaged_files(audit, name, message):
    with pytest.raises(RFairError, match=message):
        audit.load(real(f"data/damaged/{name}"), item_id=1, order_by="source_row")
