"""Scrapes with a row for each place, and its reviews in one cell."""

import json

import pandas as pd
import pytest

from rfair_sql import RFairError

REVIEWS = [[{"stars": 5, "text": 'a "b",\nc'}, {"stars": 1, "text": None}], [], [{"stars": 3}]]
WRITERS = {"csv": "to_csv", "xlsx": "to_excel", "parquet": "to_parquet"}


def places(folder, ending, spelt=json.dumps):
    about = [json.dumps({"city": city}) for city in "xyz"]
    cells = list(map(spelt, REVIEWS))
    frame = pd.DataFrame({"item_id": ["007", "8", "9"], "about": about, "opinions": cells})
    getattr(frame, WRITERS[ending])(path := folder / f"places.{ending}", index=False)
    return path


@pytest.mark.parametrize(
    ("ending", "spelt"),
    [("csv", json.dumps), ("csv", repr), ("xlsx", json.dumps), ("parquet", list)],
)
def test_each_review_becomes_a_row(reader, ending, spelt):
    reader.source(places(reader.folder, ending, spelt), records="Opinions")
    assert reader.rows("item_id, about.city, stars, text, filename") == [
        ("007", "x", 5, 'a "b",\nc', f"places.{ending}"),
        ("007", "x", 1, None, f"places.{ending}"),
        ("9", "z", 3, None, f"places.{ending}"),
    ]


def test_a_cell_that_is_cut_off_is_refused(reader):
    path = places(reader.folder, "csv", lambda reviews: json.dumps(reviews)[:30])
    with pytest.raises(RFairError, match="data row 1: its opinions is not JSON records"):
        reader.source(path, records="opinions")


def test_without_the_option_the_error_suggests_it(audit, tmp_path):
    with pytest.raises(RFairError, match="--records 'opinions'"):
        audit.load(places(tmp_path, "csv"), order_by="stars desc")


def test_a_nested_key_is_an_id(audit, tmp_path):
    page = {"params": {"place": "007"}, "reviews": [{"position": 1}, {"position": 2}]}
    (tmp_path / "page.json").write_text(json.dumps(page))
    audit.load(tmp_path / "page.json", records="reviews", item_id="params.place")
    assert audit.sql("SELECT item_id FROM rfair_ranked").fetchall() == [("007",)] * 2


def test_a_partitioned_dump_keeps_its_folders_columns_as_text(audit, tmp_path):
    (folder := tmp_path / "zone=01").mkdir()
    audit.load(places(folder, "parquet", list), records="opinions", order_by="source_row")
    rows = audit.sql("SELECT zone, stars FROM rfair_reviews ORDER BY source_row").fetchall()
    assert rows == [("01", 5), ("01", 1), ("01", 3)]


def test_parquet_gives_what_json_gives_where_places_have_a_source_row(audit, tmp_path):
    frame = pd.DataFrame({"item_id": list("abc"), "source_row": [30, 20, 10], "opinions": REVIEWS})
    frame.to_parquet(tmp_path / "places.parquet")
    frame.to_json(tmp_path / "places.jsonl", orient="records", lines=True)

    def loaded(name):
        audit.load(tmp_path / name, records="opinions", order_by="stars")
        return audit.sql("SELECT * EXCLUDE (filename) FROM rfair_reviews ORDER BY stars").df()

    pd.testing.assert_frame_equal(loaded("places.parquet"), loaded("places.jsonl"), check_like=True)
