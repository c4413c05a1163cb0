"""Values as sites and spreadsheets around the world write them."""

from datetime import date

import pandas as pd
import pytest

from rfair_sql import RFairError


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["2,001 days ago", "1200 days ago", "1,100 days ago", "300 days ago", "2 days ago"],
        ["1y ago", "3mo ago", "2d ago", "5m ago"],
        ["2d ago", "3h ago", "5m ago"],
        ["3 days ago", "Yesterday at 9:10 PM", "Today at 8:00 AM", "Today at 3:00 PM"],
    ],
    ids=str,
)
def test_relative_dates_keep_their_order(reader, oldest_first):
    reader.cells(oldest_first, ranks=["x"])
    moments = reader.column("x")
    assert moments == sorted(set(moments))
    assert isinstance(moments[0], date)


@pytest.mark.parametrize(
    ("written", "options"),
    [
        (["2567-03-15", "2566-12-01"], {}),
        (["15/03/2567", "01/12/2566"], {}),
        (["15/03/2567", "01/12/2566"], {"date_format": "%d/%m/%Y"}),
        (["15 มีนาคม 2567", "1 ธ.ค. 2566"], {}),
        (["15 มีนาคม พ.ศ. 2567", "1 December 2023"], {}),
    ],
    ids=str,
)
def test_buddhist_years(reader, written, options):
    reader.cells(written, ranks=["x"], **options)
    assert reader.column("x") == [date(2024, 3, 15), date(2023, 12, 1)]


def test_a_buddhist_leap_day_and_a_number_that_is_no_year(reader):
    assert reader.cells(["29/02/2567"], ranks=["x"]) == ["2024-02-29"]
    assert reader.cells(["2567", "2566"], ranks=["x"]) == ["2567", "2566"]


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (["2d ago", "5m ago", "1y ago"], {}, "minutes or months"),
        (["1,250", "2,500"], {"separator": "\t"}, "--decimal"),
    ],
)
def test_what_could_be_two_things_is_refused(reader, written, options, message):
    with pytest.raises(RFairError, match=message):
        reader.cells(written, ranks=["x"], **options)


def test_parquet_that_is_named_after_its_codec(reader, db):
    path = reader.folder / "reviews.parquet.gzip"
    pd.DataFrame({"item_id": ["a"], "position": [1]}).to_parquet(path, compression="gzip")
    assert reader.source(reader.folder).rows("item_id") == [("a",)]
    assert db.sql(f"SELECT item_id FROM query('FROM ' || _rfair_scan_sql('{path}'))").fetchall()


def test_a_column_with_no_values_mixes_with_any_type(audit, tmp_path):
    text = "item_id,date,edited,tier,new_tier\na,2024-01-02,,x,\na,2024-03-04,,y,\n"
    (tmp_path / "r.csv").write_text(text)
    audit.load(tmp_path / "r.csv", order_by="coalesce(edited, date) desc")
    table = audit.summary("coalesce(new_tier, tier)").df().set_index("group_name")
    assert table.exposure_lift["y"] > 1 > table.exposure_lift["x"]


def test_the_advice_for_a_missing_item_works(audit):
    reviews = pd.DataFrame({"item": [7, None], "stars": [1, 2]}).astype("Int64")
    with pytest.raises(RFairError, match="NULL item id") as refusal:
        audit.load(reviews, item_id="item", order_by="stars")
    advice = str(refusal.value).partition(" like ")[2].removesuffix(".")
    audit.load(reviews, item_id=advice, order_by="stars")
    ids = audit.sql("SELECT item_id FROM rfair_ranked ORDER BY ALL").fetchall()
    assert ids == [("7",), ("unknown",)]
