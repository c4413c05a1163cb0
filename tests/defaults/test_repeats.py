"""A review counts once in a list, at its first place."""

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from tests.defaults.interfaces import REFUSAL, in_macro, lift, summaries
from tests.defaults.lists import ranked, varied
from tests.defaults.test_ties import attention

ALL = attention(np.arange(1, 4)).sum()
FIRST_OF_THREE = 3 / ALL


@pytest.fixture
def scraped():
    """The pages shifted, so the first review came again."""
    rows = [("r1", "ann", "A", "Good"), ("r2", "bo", "B", "Fine"), ("r3", "cy", "B", "Poor")]
    columns = ["review_id", "reviewer_id", "side", "text"]
    return pd.DataFrame([*rows[:2], rows[0], rows[2]], columns=columns).assign(item_id="shop")


@pytest.mark.parametrize("dropped", ["review_id", "reviewer_id", []])
def test_a_copy_takes_no_place(summary, scraped, dropped):
    table = summary(scraped.drop(columns=dropped), "side", order_by="source_row")
    assert list(table.reviews) == [1, 2]
    assert lift(table, "A") == pytest.approx(FIRST_OF_THREE)


@in_macro
def test_the_first_place_is_that_of_the_order_and_not_of_the_file(summary, scraped):
    reviews = scraped.rename(columns={"review_id": "rid"}).assign(votes=[1, 5, 9, 3])
    table = summary(reviews, "side", order_by="votes desc", review_id="rid")
    assert lift(table, "A") == pytest.approx(FIRST_OF_THREE)


def test_a_page_that_was_saved_twice_repeats_no_position(summary, scraped):
    reviews = scraped.drop(columns="review_id").assign(position=[1, 2, 1, 3])
    assert lift(summary(reviews, "side"), "A") == pytest.approx(FIRST_OF_THREE)


@pytest.mark.parametrize(
    "change",
    [{"text": ["Good", "Fine", "Still good", "Poor"]}, {"reviewer_id": [None, "bo", None, "cy"]}],
)
@in_macro
def test_without_an_id_rows_need_a_reviewer_and_equal_columns(summary, scraped, change):
    reviews = scraped.drop(columns="review_id").assign(**change)
    assert list(summary(reviews, "side", order_by="source_row").reviews) == [2, 2]


@pytest.mark.parametrize("parted", [{"item_id": "list"}, {"snapshot": "list"}])
@in_macro
def test_a_review_counts_in_each_of_its_lists(summary, scraped, parted):
    reviews = pd.concat([scraped.assign(list=1), scraped.assign(list=2)], ignore_index=True)
    table = summary(reviews, "side", order_by="source_row", **parted)
    assert list(table.reviews) == [2, 4]
    assert lift(table, "A") == pytest.approx(FIRST_OF_THREE)


def test_keep_repeats_holds_in_the_saved_view_too(scraped, tmp_path):
    scraped.to_parquet(path := tmp_path / "reviews.parquet")
    for table in summaries(path, "side", order_by="source_row", keep_repeats=True):
        assert list(table.reviews) == [2, 2]


@pytest.mark.parametrize(
    "change", [{"reviewer_id": ["ann", "bo", "di", "cy"]}, {"side": list("ABBB")}]
)
def test_ids_that_restart_on_each_page_are_refused(summary, scraped, change):
    reviews = scraped.assign(**change)
    with pytest.raises(REFUSAL, match=r"id r1 .* item shop .* keep_repeats"):
        summary(reviews, "side", order_by="source_row")
    assert summary(reviews, "side", order_by="source_row", keep_repeats=True).reviews.sum() == 4


def test_the_findings_and_the_check_count_the_copies(scraped):
    with rfair_sql.connect() as audit:
        audit.load(pd.concat([scraped] * 2), order_by="source_row")
        with pytest.warns(rfair_sql.RFairWarning, match="Repeated review: 5,"):
            assert "5 copies of reviews are left out" in " ".join(audit.findings("side").notes)
        found = audit.sql("FROM rfair_check('rfair_reviews', order_by := 'source_row')").df()
    assert found[["problem", "count"]].values.tolist() == [["repeated review", 5]]


@pytest.mark.filterwarnings("ignore")
def test_text_that_a_preset_leaves_unread_still_tells_reviews_apart(tmp_path):
    review = {"asin": "B1", "reviewerID": "ann", "overall": 5, "unixReviewTime": 1}
    rows = [review | {"reviewText": text} for text in ("Good", "Good", "Still good")]
    pd.DataFrame(rows).to_json(path := tmp_path / "Toys.json", orient="records", lines=True)
    with rfair_sql.connect() as audit:
        audit.load(path, preset="amazon2018")
        assert list(audit.summary("sentiment").df().reviews) == [2]


@pytest.mark.filterwarnings("ignore")
def test_copies_do_not_raise_a_count_of_reviews(scraped):
    with rfair_sql.connect() as audit:
        audit.load(scraped, order_by="source_row")
        assert audit.sql("SELECT review_count FROM rfair_items").fetchall() == [(3,)]
        assert audit.sql("SELECT max(review_count) FROM rfair_reviewers").fetchall() == [(1,)]


@in_macro
def test_copies_neither_hide_a_cut_nor_make_one(summary):
    pages = ranked([12] * 30, seed=1)
    came_again = (pages.position == 12) & (pages.item_id % 2 == 0)
    pages.loc[came_again] = pages[(pages.position == 1) & (pages.item_id % 2 == 0)].to_numpy()
    assert set(summary(pages, "side").verdict) == {"incomplete"}
    whole = ranked([*varied(30), *[2] * 20])
    assert set(summary(pd.concat([whole, whole], ignore_index=True), "side").verdict) == {
        "no evidence"
    }


@in_macro
def test_an_id_that_a_spreadsheet_destroyed_is_no_id(summary, scraped):
    reviews = scraped.assign(review_id=["#NAME?", "#NAME?", "#NAME?", "1.23E+18"])
    assert list(summary(reviews, "side", order_by="source_row").reviews) == [1, 2]
