import re
import zipfile
from datetime import date, datetime

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from rfair_sql import RFairError
from rfair_sql._io import limits

HEADER = ["item_id", "region", "date", "votes", "score"]
CLEAN = [
    HEADER,
    ["007", "NA", datetime(2021, 3, 14, 9, 30), 1234, 1.125],
    [12, "NO", date(2020, 12, 1), None, 2],
]
ROWS = [
    ("007", "NA", datetime(2021, 3, 14, 9, 30), 1234, 1.125, 1),
    ("12", "NO", datetime(2020, 12, 1), None, 2, 2),
]
NOTES = [["Exported by the shop"], ["Do not edit"]]

VARIATIONS = {
    "clean": {"data": CLEAN},
    "title": {"data": [["Reviews"], ["Exported", date(2024, 1, 1)], [], *CLEAN]},
    "offset": {"data": [[], *([None, None, *row] for row in CLEAN)]},
    "blank rows": {"data": [*CLEAN[:2], [], [" "], CLEAN[2]]},
    "header again and totals": {
        "data": [*CLEAN[:2], HEADER, CLEAN[2], ["Total", None, None, 1234]]
    },
    "notes first": {"notes": NOTES, "data": CLEAN},
    "another table": {"summary": [["a", "b"], [1, 2]], "data": CLEAN},
    "all text": {
        "data": [
            [" Item ID", "Region", "DATE ", "votes", "score"],
            ["007", " NA", "14/03/2021 09:30", "1.234", "1,125"],
            ["12", "NO", "01/12/2020", "#N/A", "2,0"],
        ]
    },
}


def workbook(reader, sheets, epoch=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    book.epoch = epoch or book.epoch
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(reader.folder / "reviews.xlsx")
    return reader.folder / "reviews.xlsx"


@pytest.mark.parametrize("variation", VARIATIONS)
def test_ordinary_variation_gives_the_clean_result(reader, variation):
    reader.source(workbook(reader, VARIATIONS[variation]))
    assert reader.rows(", ".join([*HEADER, "source_row"])) == ROWS


def test_the_dates_of_old_mac_workbooks(reader):
    reader.source(workbook(reader, {"data": CLEAN}, CALENDAR_MAC_1904))
    assert reader.column("date") == [row[2] for row in ROWS]


def test_an_error_cell_is_not_taken_for_an_empty_one(reader):
    path = workbook(reader, {"data": [[], *CLEAN, ["a", "EU", None, "#DIV/0!", 1]]})
    with pytest.raises(RFairError, match="'#DIV/0!', in data row 3"):
        reader.source(path, ranks=["votes"])


def test_ids_that_a_cell_cannot_hold_are_refused(reader):
    path = workbook(reader, {"data": [["item_id", "x"], [1234567890123456789.0, 1]]})
    with pytest.raises(RFairError, match="in place of an id"):
        reader.source(path)


def test_a_merged_cell_belongs_to_each_of_its_rows(reader):
    path = workbook(reader, {"data": [["item_id", "x"], ["a", 1], [None, 2], ["b", 3]]})
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert reader.source(path).column("item_id") == ["a", "a", "b"]


def test_formulas_without_values_are_refused(reader):
    with pytest.raises(RFairError, match="never calculated"):
        reader.source(workbook(reader, {"data": [["item_id", "x"], ["a", "=1+1"]]}))


def test_two_tables_need_a_choice(reader):
    path = workbook(reader, {"2023": CLEAN, "2024": CLEAN[:2]})
    with pytest.raises(RFairError, match=r"'2023', '2024'.*--sheet"):
        reader.source(path)
    with pytest.raises(RFairError, match="Did you mean '2024'"):
        reader.source(path, sheet="20244")
    assert reader.source(path, sheet="2024").column("item_id") == ["007"]


def test_damaged_workbook(reader):
    with pytest.raises(RFairError, match="cut off"):
        reader.file(workbook(reader, {"data": CLEAN}).read_bytes()[:2000], "cut.xlsx")


def test_limits(reader, monkeypatch):
    path = workbook(reader, {"data": CLEAN})
    book = openpyxl.load_workbook(path)
    book.active["XFD100000"] = "stray"
    book.save(path)
    with pytest.raises(RFairError, match="Delete stray cells"):
        reader.source(path)
    monkeypatch.setattr(limits, "XLSX_BYTES", 1000)
    with pytest.raises(RFairError, match="unpacks to"):
        reader.source(path)


@pytest.mark.parametrize("places", [True, False])
def test_a_stray_cell_is_refused_before_its_rectangle_is_made(reader, places):
    book = openpyxl.load_workbook(path := workbook(reader, {"data": CLEAN}))
    book.active["CQ1048576"].number_format = "0.0"
    book.save(path)
    assert len(reader.source(path).column("item_id")) == len(CLEAN) - 1
    for column in range(1, 96):
        book.active.cell(1048576, column).number_format = "0.0"
    book.active["CQ1048576"] = "stray"
    book.save(path)
    if not places:  # A cell need not say where it is.
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, re.sub(rb'<c r="\w+"', b"<c", part))
    with pytest.raises(RFairError, match=r"1,048,576 rows and 95 columns.*Delete stray cells"):
        reader.source(path)


def test_a_sheet_per_item(reader):
    sheets = {"007": [["votes", "tier"], [1, "x"]], "notes": NOTES, "empty": []}
    sheets["b"] = [["Shop b"], ["tier", "Votes"], ["y", 2], ["z", "many"]]
    reader.source(path := workbook(reader, sheets), sheet="*", keys=["sheet"])
    assert reader.rows("sheet, votes, tier") == [
        ("007", "1", "x"),
        ("b", "2", "y"),
        ("b", "many", "z"),
    ]
    assert "Skipped 'notes'" in reader.warnings
    with pytest.raises(RFairError, match="'many', in data row 2 of b"):
        reader.source(path, sheet="*", ranks=["votes"])


def test_a_sheet_without_a_header(reader):
    reader.source(workbook(reader, {"data": CLEAN[1:]}), columns=HEADER)
    assert reader.rows(", ".join([*HEADER, "source_row"])) == ROWS


def test_a_zip_with_the_time_stamps_that_hancom_writes(reader):
    stamped = reader.folder / "stamped.xlsx"
    with (
        zipfile.ZipFile(workbook(reader, {"data": CLEAN})) as plain,
        zipfile.ZipFile(stamped, "w") as copy,
    ):
        for member in plain.infolist():
            content = plain.read(member)
            member.extra = b"UT\x0d\x00\x02" + bytes(12)  # Three times, and a flag for one.
            copy.writestr(member, content)
    assert reader.source(stamped).rows(", ".join([*HEADER, "source_row"])) == ROWS
