import gzip
import io
import logging
import zipfile
from datetime import date

import pyarrow as pa
import pytest

from rfair_sql import RFairError
from rfair_sql._io import limits

CLEAN = (
    "item_id,region,date,votes,note\n"
    '007,NA,2021-03-14,12,"good, ""very"" good"\n'
    "007,São Paulo,2020-12-01,,fine\n"
    "12,NO,2021-01-02,3,F\n"
)
COLUMNS = "item_id, region, date, votes, note, source_row"
ROWS = [
    ("007", "NA", date(2021, 3, 14), 12, 'good, "very" good', 1),
    ("007", "São Paulo", date(2020, 12, 1), None, "fine", 2),
    ("12", "NO", date(2021, 1, 2), 3, "F", 3),
]


def separated(separator):
    return CLEAN.replace(", ", "\0").replace(",", separator).replace("\0", ", ")


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


VARIATIONS = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "space after separator": separated(", "),
    "spaces after separator": separated(",   "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": separated("\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Reviews, spring export\n\n" + CLEAN,
    "title padded by a spreadsheet": "Reviews,,,,\nExported,2024-01-01,,,\n,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + separated(";"),
    "group names above the header": "Where,,When,Rating,\n" + CLEAN,
    "blank rows": CLEAN.replace("fine\n", "fine\n\n   \n,,,,\n") + "\n\n",
    "rows of separators": CLEAN + ",,,,\n,,,,\n",
    "separator at each line end": CLEAN.replace("\n", ",\n"),
    "header in words": CLEAN.replace("item_id,region,date", " Item ID ,REGION,Date "),
    "stray spaces": CLEAN.replace("007,NA", "007 , NA ").replace(",12,", ", 12\t,"),
    "space after a quote": "Title\n" + CLEAN.replace('good"\n', 'good" \n'),
    "backslashes before quotes": CLEAN.replace('""', '\\"'),
    "no-break spaces": CLEAN.replace("São Paulo", "São\u00a0Paulo\u00a0"),
    "accents as macOS stores them": CLEAN.replace("ã", "a\u0303"),
    "missing spelled out": CLEAN.replace(",,fine", ",NA,fine"),
    "whole numbers with a point": CLEAN.replace(",12,", ",12.0,"),
}


@pytest.mark.parametrize("variation", VARIATIONS)
def test_ordinary_variation_gives_the_clean_result(reader, variation):
    assert reader.file(VARIATIONS[variation]).rows(COLUMNS) == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("reviews.CSV", CLEAN),
        ("reviews.txt", CLEAN),
        ("it's [copy 2]*/é.csv", CLEAN),
        ("reviews.csv.gz", gzip.compress(CLEAN.encode())),
        ("reviews.csv.GZ", gzip.compress(CLEAN.encode("utf-16"))),
        ("reviews.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
        ("a.zip", zipped(**{"x/r.csv": CLEAN, "README.md": "Hi", "__MACOSX/x/._r.csv": ""})),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_names_and_packing(reader, name, content):
    assert reader.file(content, name).rows(COLUMNS) == ROWS


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("My export\n" + CLEAN, "Skipped 1 row above the header"),
        (CLEAN + "Total,,,15,\n,,,,\n", "Left out 1 row of totals"),
        ("My export\n" + CLEAN + ",Total:,,15,\nAverage,,,7.5,\n", "Left out 2 rows of totals"),
        (
            CLEAN.replace("12,NO", "\ufeffitem_id,Region,date,votes,note\n12,NO"),
            "1 repeated header",
        ),
    ],
    ids=["title", "total", "total and average", "header"],
)
def test_rows_that_are_no_data_are_left_out_and_counted(reader, content, note):
    assert reader.file(content).rows(COLUMNS) == ROWS
    assert note in reader.warnings


@pytest.mark.parametrize("rows", ["a,1,x\nTotal,2,y\n", "Total,1,x\na,1,x\nTotal,2,\n"])
def test_an_item_may_be_called_total(reader, rows):
    assert reader.file("item_id,votes,tier\n" + rows).rows("item_id, votes")[-1] == ("Total", 2)
    assert not reader.warnings


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Total,1\n", "totals or data"),
        ("Total,\nb,2\nTotal,\n", "2 rows of totals"),
        ("votes,item_id\n2,b\n", "second header.*data row 2"),
    ],
)
def test_rows_that_may_be_no_data_are_refused(reader, rows, message):
    with pytest.raises(RFairError, match=message):
        reader.file("item_id,votes\na,1\n" + rows)


def test_tsv_without_quoting(reader):
    notes = ['"Great" phone', '5" screen', '"bad, worse', "ok"]
    reader.file("item_id\tnote\n" + "".join(f"a\t{note}\n" for note in notes), "a.tsv")
    assert reader.column("note") == notes


def test_a_missing_header_is_reported(reader):
    assert "--columns" in reader.file("1,2\n3,4\n").warnings


def test_odd_headers(reader):
    reader.file(',rowid,a,A,"it\'s ""x""",item_id\n0,9,1,2,3,a\n1,8,4,5,6,a\n')
    columns = 'column1, rowid, a, a_2, "it\'s ""x""", source_row'
    assert reader.rows(columns) == [(0, 9, 1, 2, 3, 1), (1, 8, 4, 5, 6, 2)]


def test_a_table_of_words_keeps_its_first_row(reader):
    reader.file("item_id,team,,size\na,red,spare,large\nb,blue,spare,small\n")
    assert reader.column("item_id") == ["a", "b"]


def test_rows_keep_their_order_in_a_file_read_by_several_threads(reader):
    reader.engine.run("SET preserve_insertion_order = false")
    reader.file("item_id,n,pad\n" + "".join(f"a,{n},{'x' * 60}\n" for n in range(1, 300_001)))
    assert reader.engine.value("SELECT sum((n = source_row)::INT) FROM rfair_reviews") == 300_000
    assert reader.engine.value("SELECT current_setting('preserve_insertion_order')") is False


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('a,"two\nlines"\nb,1,2\nc,3\n', "line 4: .*3 fields.* 2.*--skip-bad-rows"),
        ("a,1\nb\nc,3\n", "line 3: .*1 field.*--skip-bad-rows"),
        ("a,1\nb", "line 3: .* cut off"),
        ('a,1\nb,"unfinished', "line 3: .* cut off"),
        ('a,"open\nb,2\nc,"x"\n', "line 2: .* stray quote"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(reader, rows, message):
    with pytest.raises(RFairError, match=f"reviews.csv, {message}"):
        reader.file("item_id,x\n" + rows)


def test_skip_bad_rows_says_how_many(reader):
    reader.file("item_id,x\na,1\nb,1,2\nc\nd,4\n", skip_bad_rows=True)
    assert reader.rows("item_id, x") == [("a", 1), ("d", 4)]
    assert "Left out 2 bad rows" in reader.warnings
    assert "line 3" in reader.warnings


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("zst", "zstd")])
def test_a_cut_off_download_is_refused(reader, suffix, codec):
    rows = "item_id\n" + f"{'x' * 999}\n" * 20_000  # Longer than what is read to find the header.
    packed = pa.compress(rows.encode(), codec, asbytes=True)
    with pytest.raises(RFairError, match="cut off"):
        reader.file(packed[: len(packed) * 9 // 10], f"reviews.csv.{suffix}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "is not text"),
        ("a.csv.gz", CLEAN, "is not gzip"),
        ("a.zip", zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), "one data file, but holds a.csv"),
        ("a.zip", zipped(**{"a.csv": CLEAN})[:60], "cut off"),
        ("a.csv", ",".join(f"c{n}" for n in range(2001)), "limit of 2,000"),
    ],
    ids=range(6),
)
def test_unusable_files(reader, name, content, message):
    with pytest.raises(RFairError, match=message):
        reader.file(content, name)


def test_line_length_limit(reader):
    assert reader.file(f"item_id,x\na,{'y' * 3_000_000}\n").column("length(x)") == [3_000_000]
    with pytest.raises(RFairError, match=r"line 3: .* limit of 16 MiB"):
        reader.file(f"item_id,x\na,b\na,{'y' * limits.LINE_BYTES}\n")


def test_unpacked_size_limit(reader, monkeypatch):
    monkeypatch.setattr(limits, "ZIP_BYTES", 100)
    with pytest.raises(RFairError, match="past the limit"):
        reader.file(zipped(**{"a.csv": CLEAN}), "a.zip")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("007,1,a::b\nx,20,c\n", {"columns": "item_id, votes,note"}),
        ("Item ID,votes,note\n007,1,a::b\nx,20,c\n", {"columns": ["item_id", "votes", "note"]}),
        ('007::1::"a::b"\nx::20::c\n', {"columns": "item_id,votes,note", "delimiter": "::"}),
        ("item_id<SEP>votes<SEP>note\n007<SEP>1<SEP>a::b\nx<SEP>20<SEP>c", {"delimiter": "<SEP>"}),
        ("item_id\tvotes\tnote\n007\t1\ta::b\nx\t20\tc\n", {"delimiter": "\\t"}),
        ("item_id  votes note\n007   1  a::b\nx 20 c\n", {"delimiter": " "}),
        ("item_id,votes,note\r\n007,1,a::b\r\nx,20,c\r\n\x1a", {}),
        ("item_id,votes,note\r\n007,1,a::b\r\nx,20,c\x1a", {}),
    ],
)
def test_no_header_an_unusual_separator_and_an_end_mark(reader, content, options):
    reader.file(content, **options)
    assert reader.rows("item_id, votes, note") == [("007", 1, "a::b"), ("x", 20, "c")]
    assert not reader.warnings


@pytest.mark.parametrize("columns", ["item_id", "item_id,votes,more"])
def test_columns_must_name_each_field(reader, columns):
    with pytest.raises(RFairError, match=r"columns has .* have 2 fields"):
        reader.file("a,1\nb,2\n", columns=columns)


def test_a_wide_file_is_typed_without_altering_the_table_for_each_column(reader, caplog):
    names = [f"c{number}" for number in range(100)]
    rows = [["item_id", "ROWID", *names], ["b", "9", *['"1,200.5"'] * 100], ["a", "8", *"7" * 100]]
    with caplog.at_level(logging.DEBUG, "rfair_sql"):
        reader.file("\n".join(map(",".join, rows)))
    assert reader.rows("item_id, rowid, c0, c99, source_row") == [
        ("b", 9, 1200.5, 1200.5, 1),
        ("a", 8, 7, 7, 2),
    ]
    assert sum(sql.startswith("ALTER") for sql in caplog.messages) == 2


def test_a_header_that_columns_would_turn_into_data_is_refused(reader):
    with pytest.raises(RFairError, match="looks like a header"):
        reader.file("shop,n\na,1\n", columns="item_id,votes")
    assert reader.file("a,NA\na,1\n", columns="item_id,votes").column("votes") == [None, 1]


@pytest.mark.parametrize(
    ("content", "option"), [("a,1,x\nb,2,y\n", "--columns"), ("item_id::n\na::1\n", "--delimiter")]
)
def test_a_missing_key_points_to_the_option_that_would_find_it(reader, audit, content, option):
    with pytest.raises(RFairError, match=f"'item_id', which is not there.*{option}"):
        audit.load(reader.save(content), order_by="source_row")


@pytest.mark.parametrize("name", ["r.csv", "r.json.gz", "r.parquet", "r.xlsx"])
def test_a_pointer_or_a_web_page_is_not_taken_for_the_data(reader, name):
    with pytest.raises(RFairError, match="Git LFS pointer, not the data"):
        reader.file("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", name)
    with pytest.raises(RFairError, match="a web page, not the data"):
        reader.file("\n<!DOCTYPE html>\n<html>", name)
