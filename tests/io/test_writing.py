import csv
import datetime
import errno
import io
import json
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pytest

from rfair_sql import RFairError
from rfair_sql._base.files import whole_file
from rfair_sql._base.inputs import Input
from rfair_sql._io.writing import write_file, write_stream

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =A1", "\t1", "-x|'y'!A0"]
HARMLESS = ["-1Fhx_y", "-T1s-Yi2", "-1.5", "+3", "007", "a=b", 'é, "q"\nline']


def exact(text):
    return float(text or "nan")


READERS = {
    "parquet": pd.read_parquet,
    "csv": lambda path: pd.read_csv(path, dtype={"id": str}, converters={"value": exact}),
    "tsv": lambda path: pd.read_table(path, dtype={"id": str}, converters={"value": exact}),
    "json": lambda path: pd.DataFrame(json.loads(path.read_text())),
    "jsonl": lambda path: pd.DataFrame(map(json.loads, path.read_text().splitlines())),
}


def relation(**columns):
    return duckdb.from_df(pd.DataFrame(columns))


@pytest.mark.parametrize("extension", READERS)
def test_files_hold_every_digit(tmp_path, extension):
    columns = {"id": ["007", "b"], "value": [0.1 + 0.2, None]}
    write_file(relation(**columns), tmp_path / f"out.{extension}")
    written = READERS[extension](tmp_path / f"out.{extension}")
    pd.testing.assert_frame_equal(written, pd.DataFrame(columns), check_exact=True)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("raw", [False, True])
def test_csv_guards_formulas_only(raw):
    stream = io.StringIO(newline="")
    write_stream(relation(**{"=h": FORMULAS + HARMLESS, "n": -1.5}), stream, format="csv", raw=raw)
    cells, numbers = zip(*csv.reader(io.StringIO(stream.getvalue(), newline="")), strict=True)
    guard = "" if raw else "'"
    assert list(cells) == [guard + text for text in ["=h", *FORMULAS]] + HARMLESS
    assert set(numbers[1:]) == {"-1.5"}


def test_csv_guards_column_names_too():
    stream = io.StringIO(newline="")
    write_stream(relation(**{name: [1] for name in FORMULAS}), stream, format="csv")
    assert next(csv.reader(io.StringIO(stream.getvalue()))) == [f"'{name}" for name in FORMULAS]


TWINS = ["@shop", "'@shop", "''@shop", "=1+1", "-1", "'-1", "-x", "'tis", "'", "'a'", "+ b, 'c'"]


@pytest.mark.parametrize("extension", ["csv", "tsv"])
@pytest.mark.parametrize("top", ["", "Exported today\n"], ids=["as written", "under a title"])
def test_csv_reads_back_as_it_was(reader, tmp_path, extension, top):
    path = tmp_path / f"out.{extension}"
    write_file(relation(item_id=TWINS, **dict.fromkeys(TWINS[:3], TWINS), **{"-n": 1}), path)
    path.write_text(top + path.read_text())
    found = reader.source(path).rows("""item_id, "@shop", "'@shop", "''@shop", "-n\"""")
    assert found == [(text, text, text, text, 1) for text in TWINS]


@pytest.mark.parametrize("source", ["out.csv", "o*.csv", "year=1/out.tsv"])
@pytest.mark.parametrize("texts", [TWINS, ["@shop", "=a'"]])
def test_the_macros_read_csv_back_too(audit, tmp_path, source, texts):
    (tmp_path / "year=1").mkdir()
    written = relation(item_id=texts, **{"@n": 1, "'@n": 0.5, "'n": texts})
    write_file(written, tmp_path / source.replace("*", "ut"))
    ((scan,),) = audit.sql(f"SELECT _rfair_scan_sql('{tmp_path / source}')").fetchall()
    found = audit.sql(f"""SELECT item_id, "@n", "'@n", "'n" FROM {scan} ORDER BY source_row""")
    assert found.fetchall() == [(text, 1, 0.5, text) for text in texts]


def test_only_csv_loses_an_apostrophe(reader, tmp_path):
    for extension in ("xlsx", "json", "parquet"):
        write_file(relation(item_id=TWINS, n=1), path := tmp_path / f"out.{extension}")
        assert reader.source(path).column("item_id") == TWINS


ODD_VALUES = {
    "'-infinity'::TIMESTAMP": "-infinity",
    "'infinity'::DATE": "infinity",
    "'infinity'::TIMESTAMPTZ": "infinity",
    "'infinity'::TIMESTAMP_NS": "infinity",
    "DATE '1899-12-31'": "1899-12-31",
    "DATE '12000-01-01'": "12000-01-01",
    "DATE '2000-01-01 (BC)'": "2000-01-01 (BC)",
    "TIMESTAMP '9999-12-31 23:59:59.9999'": "9999-12-31 23:59:59.9999",
    "TIME '24:00:00'": "24:00:00",
    "INTERVAL 14 MONTH": "1 year 2 months",
    "['infinity'::DATE]": "[infinity]",
    "{'at': '-infinity'::TIMESTAMP}": "{'at': -infinity}",
    "10000000000000000001::DECIMAL(38)": "10000000000000000001",
}


def test_what_a_sheet_cannot_hold_is_text(tmp_path):
    usual = {"DATE '2020-01-31'": datetime.datetime(2020, 1, 31), "2::HUGEINT": 2, "true": True}
    usual |= {"TIMESTAMP_NS '2020-01-31 12:00:00'": datetime.datetime(2020, 1, 31, 12)}
    values = ODD_VALUES | usual | {"NULL::DATE": None, "'nan'::DOUBLE": None, "1.5": 1.5}
    write_file(duckdb.sql(f"SELECT {', '.join(values)}"), tmp_path / "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert list(row) == list(values.values())


@pytest.mark.parametrize("extension", READERS)
def test_odd_values_in_the_other_formats(tmp_path, extension):
    columns = ", ".join(f"{sql} AS c{place}" for place, sql in enumerate(ODD_VALUES))
    write_file(duckdb.sql(f"SELECT {columns}"), path := tmp_path / f"out.{extension}")
    # DuckDB 1.4 would guess that they are dates, and misread them.
    as_text = f"read_json('{path}', columns := {{c0: 'TEXT', c1: 'TEXT'}})"
    source = as_text if extension.startswith("json") else f"'{path}'"
    found = duckdb.sql(f"SELECT c0::VARCHAR, c1::VARCHAR FROM {source}").fetchall()
    assert found == [("-infinity", "infinity")]


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_odd_values_in_print(audit, capsys, format):
    for sql, text in ODD_VALUES.items():
        audit.write(duckdb.sql(f"SELECT {sql} AS x"), format=format)
        assert text.strip("[]{}'").split()[-1] in capsys.readouterr().out.replace("\\", "")


def test_json_has_null_for_a_nested_infinity():
    stream = io.StringIO()
    nested = """{'NaN': ['nan'::DOUBLE, 1, '-inf'], 's': 'a" NaN'} AS x, NULL::DOUBLE[] AS y"""
    write_stream(duckdb.sql(f"SELECT {nested}"), stream, format="json")
    expected = {"x": {"NaN": [None, 1, None], "s": 'a" NaN'}, "y": None}
    assert json.loads(stream.getvalue()) == [expected]


def test_a_stream_is_utf8_in_any_locale():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    write_stream(relation(city=["São Paulo"]), stream, format="csv")
    assert stream.buffer.getvalue().decode() == "city\nSão Paulo\n"


@pytest.mark.parametrize("rows", [0, 25_000])
def test_json_is_one_valid_array(rows):
    stream = io.StringIO()
    table = duckdb.sql(f"SELECT range AS n, 'inf'::DOUBLE AS x FROM range({rows})")
    write_stream(table, stream, format="json")
    assert json.loads(stream.getvalue()) == [{"n": n, "x": None} for n in range(rows)]


def test_xlsx_stores_text_as_text(tmp_path):
    texts = [*FORMULAS, *HARMLESS, "https://example.org"]
    write_file(relation(text=texts, n=0.25, id=10**18 + 1), tmp_path / "out.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    assert [[(cell.value, cell.data_type) for cell in row] for row in rows] == [
        [(text, "s"), (0.25, "n"), (str(10**18 + 1), "s")] for text in texts
    ]


@pytest.mark.parametrize(
    ("select", "message"),
    [("FROM range(1048576)", "a sheet holds"), ("SELECT repeat('x', 40000)", "a cell holds")],
)
def test_xlsx_never_truncates(tmp_path, select, message):
    with pytest.raises(RFairError, match=message):
        write_file(duckdb.sql(select), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt, None),
        (OSError(errno.ENOSPC, "No space"), RFairError, "the disk is full"),
    ],
)
def test_a_failure_leaves_the_old_file(tmp_path, failure, raised, message):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(raised, match=message), whole_file(path) as draft:
        draft.write_text("half")
        raise failure
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, "old")]


def test_destinations_that_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "in.csv"
    source.write_text("input")
    Path("link.csv").symlink_to(source)
    Path("folder.csv").mkdir()
    for path, message in [
        ("in.csv", "is an input"),
        ("link.csv", "is an input"),
        ("folder.csv", "is a folder"),
        ("absent/out.csv", "no folder absent"),
        ("out.txt", ".parquet, .csv"),
        ("x" * 300 + ".csv", "too long"),
    ]:
        with pytest.raises(RFairError, match=message):
            write_file(relation(n=[1]), path, inputs=[Input.at(source)])
    assert source.read_text() == "input"


def test_json_keeps_each_type_and_needs_no_right_to_write(tmp_path):
    duckdb.connect(tmp_path / "a.duckdb").close()
    with duckdb.connect(tmp_path / "a.duckdb", read_only=True) as connection:
        table = connection.sql(
            """SELECT 2::HUGEINT AS n, '7' AS "it's", DATE '2020-01-31' AS day, [{'a': 1}] AS s"""
        )
        write_file(table, tmp_path / "out.jsonl")
    expected = """{"n":2,"it's":"7","day":"2020-01-31","s":[{"a":1}]}\n"""
    assert (tmp_path / "out.jsonl").read_text() == expected


def test_a_query_that_fails_late_writes_no_json(tmp_path):
    table = duckdb.sql("SELECT if(range < 500_000, range, error('too far')) FROM range(600_000)")
    with pytest.raises(RFairError, match="too far"):
        write_file(table, tmp_path / "out.json")
    assert not list(tmp_path.iterdir())
