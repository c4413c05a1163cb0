import json
import re

import pytest

from rfair_sql import RFairError

A, B = [{"day": 1, "rating": 5}, {"day": 2}], [{"day": 3, "rating": 1}]
PLACES = [{"id": "a", "rating": 4.5, "reviews": A}, {"id": "b", "rating": 3, "reviews": B}]
PLACES.append({"id": "c", "reviews": []})


def by_id(reviews):
    return {f"r{each['day']}": each for each in reviews}


@pytest.mark.parametrize(
    ("document", "records", "item"),
    [
        (PLACES, "reviews", "id"),
        ({"status": "ok", "data": {"places": PLACES}}, "data.places.reviews", "id"),
        ([each | {"reviews": by_id(each["reviews"])} for each in PLACES], "reviews", "id"),
        ({"places": {each["id"]: each for each in PLACES}}, "places.reviews", "places_key"),
        ({"a": A, "b": B}, "*", "key"),
    ],
)
def test_the_path_that_the_error_suggests_finds_the_reviews(reader, audit, document, records, item):
    path = reader.save(json.dumps(document, indent=1), "reviews.json")
    with pytest.raises(RFairError, match=re.escape(f"--records '{records}'")):
        audit.load(path, item_id=1, order_by="day")
    reader.source(path, records=records)
    assert reader.rows(f"{item}, day, rating") == [("a", 1, 5), ("a", 2, None), ("b", 3, 1)]


def test_no_review_takes_its_items_field_for_its_own(reader):
    places = [PLACES[0], {"id": "b", "rating": 3, "reviews": [{"day": 3}]}]
    paths = [reader.save(json.dumps(each), f"{each['id']}.jsonl") for each in places]
    reader.source(paths, records="reviews")
    assert reader.rows("rating, parent_rating") == [(5, 4.5), (None, 4.5), (None, 3)]


def test_nested_reviews_are_not_taken_for_one_row_without_a_word(reader):
    assert "--records" in reader.file(json.dumps(PLACES), "r.json").warnings


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.json", [{"Reviews": A}], "finds nothing.*Did you mean 'Reviews'"),
        ("r.json", [{"reviews": [*A, "text"]}], "should be a JSON object"),
        ("r.csv", "", "is empty"),
    ],
)
def test_a_path_that_does_not_fit_is_refused(reader, name, content, message):
    with pytest.raises(RFairError, match=message):
        reader.file(json.dumps(content), name, records="reviews")


def test_records_and_columns_are_for_the_reviews_alone(reader, audit):
    path = reader.save(json.dumps({"places": PLACES}), "places.json")
    audit.load(path, records="places.reviews", items=path, item_id="id", order_by="day")
    assert audit.sql("SELECT count(*) FROM rfair_items").fetchall() == [(3,)]


@pytest.mark.parametrize("ending", ["", "\r\x1a"])
def test_a_document_with_old_line_ends(reader, ending):
    document = json.dumps({"places": PLACES}, indent=1).replace("\n", "\r") + ending
    assert reader.file(document, "r.json", records="places.reviews").column("day") == [1, 2, 3]
