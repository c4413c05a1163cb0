import gzip
import json
from datetime import date

import pandas as pd
import pytest

from rfair_sql import RFairError

RECORDS = [
    {"item_id": "007", "date": "2021-03-14", "stars": 5.0, "votes": {"up": 2}, "by": "Zoë"},
    {"item_id": 12, "date": "2020-12-01", "stars": 1, "votes": {"up": 10}, "by": None},
]
ROWS = [("007", date(2021, 3, 14), "5", -2, "Zoë", 1), ("12", date(2020, 12, 1), "1", -10, None, 2)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

VARIATIONS = {
    "lines": LINES,
    "array": json.dumps(RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "envelope": json.dumps({"page": 1, "reviews": RECORDS}),
    "indented envelope": json.dumps({"reviews": RECORDS}, indent=2),
    "by column, as pandas writes it": pd.DataFrame(RECORDS).to_json(),
    "Python literals": "\n".join(map(repr, RECORDS)),
    "byte-order mark": LINES.encode("utf-8-sig"),
    "UTF-16": LINES.encode("utf-16"),
    "Windows-1252": LINES.encode("cp1252"),
    "Windows line ends": LINES.replace("\n", "\r\n"),
    "blank lines": LINES.replace("\n", "\n \n\n"),
    "comma after each record": LINES.replace("\n", ",\n"),
    "numbers as text": LINES.replace("5.0", '"5.0"'),
    "dates spelled out": LINES.replace("2021-03-14", "Mar 14, 2021"),
    "key in another case": LINES.replace('"date"', '"Date"', 1),
    "missing key": LINES.replace(', "by": null', ""),
}


@pytest.mark.parametrize("variation", VARIATIONS)
def test_ordinary_variation_gives_the_clean_result(reader, variation):
    reader.file(VARIATIONS[variation], "reviews.json")
    assert reader.rows('item_id, date, stars::VARCHAR, -votes.up, "by", source_row') == ROWS


def test_a_key_that_first_appears_late_is_read(reader):
    content = '{"item_id": "a"}\n' * 30_000 + '{"item_id": "a", "vote": "1234"}\n'
    assert reader.file(gzip.compress(content.encode()), "a.json.gz").column("vote")[-1] == 1234


def test_values_are_not_reinterpreted(reader):
    record = {
        "item_id": 12345678901234567890123,
        "uuid": "ABCDEF00-0000-0000-0000-00000000000A",
        "score": 1.234,
        "a/b~.c": "odd",
        "tags": [{"name": "x"}],
        "free": {"k": 1, "K": 2},
    }
    reader.file(json.dumps(record), "a.jsonl", decimal=",")
    assert reader.rows("""item_id, uuid, score, "a/b~.c", tags[1].name, free ->> 'K'""") == [
        (str(record["item_id"]), record["uuid"], 1.234, "odd", "x", "2")
    ]


def test_half_an_emoji_does_not_stop_the_file(reader):
    content = '{"item_id": "a", "text": "wow \\ud83d"}\n' * 2
    assert reader.file(content, "a.json").column("text") == ["wow ?"] * 2


def test_unread_fields_are_left_out(reader):
    reader.file(LINES, "a.json", unread=["by", "absent"])
    assert reader.reading.unread == ["by"]
    assert "by" not in reader.engine.columns("FROM rfair_reviews")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES + '{"item_id": "c", "da', "line 3: the file is cut off"),
        (LINES + '{"item_id": "c", "votes": {"up": 1}', "line 3: the file is cut off"),
        (json.dumps(RECORDS)[:-1] + ",", "line 1: the file is cut off"),
        (json.dumps(RECORDS)[:-1] + ', {"tags": [1]', "line 1: the file is cut off"),
        (json.dumps([*RECORDS, RECORDS[0]], indent=1)[:-20], "line 20: the file is cut off"),
        (LINES.replace("\n", "\noops\n", 1), "line 2: this is not JSON"),
        (LINES + "17\n", "line 3: a record should be a JSON object"),
    ],
    ids=range(7),
)
def test_bad_records_are_named_or_skipped(reader, content, message):
    with pytest.raises(RFairError, match=f"a.json, {message}"):
        reader.file(content, "a.json")
    assert reader.file(content, "a.json", skip_bad_rows=True).column("item_id") == ["007", "12"]
    assert "Left out 1 bad row" in reader.warnings


def test_an_error_inside_an_array_is_not_called_a_cut(reader):
    with pytest.raises(RFairError, match="line 3: this is not JSON"):
        reader.file('[\n{"a": 1},\n{"a" 2},\n{"a": 3}\n]', "a.json", skip_bad_rows=True)


@pytest.mark.parametrize("content", ["", "[]", "{}"])
def test_no_records(reader, content):
    with pytest.raises(RFairError, match="is empty"):
        reader.file(content, "a.json")


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("depth", [100, 100_000])
def test_nesting_limit(reader, depth, copies):
    with pytest.raises(RFairError, match="limit of 100 levels"):
        reader.file(f'{{"item_id": "a", "x": {"[" * depth}{"]" * depth}}}\n' * copies, "a.json")


def test_nesting_within_the_limit(reader):
    record = f'{{"item_id": "a", "x": {"[" * 99}{"]" * 99}, "y": ["{"[" * 200}"]}}\n'
    assert reader.file(record * 2, "a.json").column("length(y[1])") == [200, 200]


def test_a_byte_order_mark_under_an_encoding_that_names_the_order(reader):
    content = '\ufeff{"a": 1}\n{"a": 2}'.encode("utf-16-le")
    assert reader.file(content, "r.jsonl", encoding="utf-16-le").column("a") == [1, 2]
