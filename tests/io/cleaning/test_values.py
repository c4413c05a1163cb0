from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rfair_sql import RFairError


@pytest.mark.parametrize(
    "labels",
    [
        ["007", "12"],
        ["F", "F"],
        ["NO", "YES"],
        ["NA", "EU", "None"],
        ["NA", "NA"],
        ["1234567890123456789", "9234567890123456789"],
        ["1", "5"],
        ["1.1", "1.10", "1.2"],
        ["1.2.10", "1.3.11"],
        ["1-5", "6-20", "500+"],
        ["2021-03", "2021-04"],
        ["0x10", "1_000"],
    ],
    ids=str,
)
def test_labels_stay_as_written(reader, labels):
    assert reader.cells(labels) == labels


@pytest.mark.parametrize(
    ("written", "options", "numbers"),
    [
        (["1,234.5", "2"], {}, [1234.5, 2]),
        (["1.234,5", "2"], {}, [1234.5, 2]),
        (["12,5", "-0,25"], {}, [12.5, -0.25]),
        (["1\u202f234,5", "1 000"], {}, [1234.5, 1000]),
        (["1'234.50", "3"], {}, [1234.5, 3]),
        (["12,34,567", "3"], {}, [1234567, 3]),
        (["1.234.567", "2.000"], {}, [1234567, 2000]),
        (["1.5E+3", "+2", "−3", ".5"], {}, [1500, 2, -3, 0.5]),
        (["$25.00", "$1,000.50", "-$3"], {}, [25, 1000.5, -3]),
        (["12,50 €", "3 €"], {}, [12.5, 3]),
        (["1.234", "2"], {}, [1.234, 2]),
        (["1,234", "2"], {}, [1234, 2]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2]),
        (["1.234", "2"], {"decimal": ",", "separator": ";"}, [1234, 2]),
        (["1.1", "1.10"], {}, [1.1, 1.1]),
        (["7", "NA", "n/a", "-", "None", "NULL", "#N/A", "NaN", "?"], {}, [7] + [None] * 8),
        (["", "NA"], {}, [None, None]),
    ],
    ids=str,
)
def test_numbers(reader, written, options, numbers):
    reader.cells(written, ranks=["x"], **options)
    assert reader.column("x") == numbers


def test_whole_numbers_and_truth_values_have_one_label(reader):
    assert reader.cells(["5.0", "5", "1.00"]) == ["5", "5", "1"]
    assert reader.cells(["TRUE", "true", "False", ""]) == ["true", "true", "false", None]


def test_a_thousands_comma_is_reported(reader):
    reader.cells(["1,234", "2"])
    assert "Read '1,234' in the column 'x'" in reader.warnings


def test_one_column_shows_the_decimal_mark_of_the_others(reader):
    reader.file("item_id;votes;price\na;1.234;12,5\na;7;3\n", ranks=["votes"])
    assert reader.rows("votes, price") == [(1234, 12.5), (7, 3)]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("2017-02-21", "2017-02-21"),
        ("2017/2/21", "2017-02-21"),
        ("21/02/2017", "2017-02-21"),
        ("2/21/17", "2017-02-21"),
        ("30/04/31", "2031-04-30"),
        ("21.02.2017", "2017-02-21"),
        ("21-Feb-17", "2017-02-21"),
        ("Feb 21, 2017", "2017-02-21"),
        ("Sept. 1st, 2017", "2017-09-01"),
        ("Tuesday, 21 FEBRUARY 2017", "2017-02-21"),
        ("02 21, 2017", "2017-02-21"),
        ("2/21/2017 9:05", "2017-02-21 09:05"),
        ("2/21/2017 12:05:06 AM", "2017-02-21 00:05:06"),
        ("August 21, 2017 at 3:04\u202fpm", "2017-08-21 15:04"),
        ("2017-02-21 03:04:05 PM", "2017-02-21 15:04:05"),
        ("2017-02-21T03:04Z", "2017-02-21 03:04"),
        ("2017-02-21T03:04:05.250Z", "2017-02-21 03:04:05.250"),
        ("2017-02-21T03:04:05.5+05:30", "2017-02-20 21:34:05.500"),
        ("2017-02-21 23:04:05-08", "2017-02-22 07:04:05"),
        ("Tue, 21 Feb 2017 03:04:05 GMT", "2017-02-21 03:04:05"),
    ],
)
def test_dates(reader, written, moment):
    reader.engine.run("SET TimeZone = 'America/New_York'")
    reader.cells([written, "NA"], ranks=["x"])
    assert reader.column("x::TIMESTAMP") == [datetime.fromisoformat(moment), None]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), max_size=30),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%a %d %B %Y, %H:%M:%S"]),
)
def test_dates_come_back_as_python_wrote_them(reader, moments, form):
    moments = [each.replace(microsecond=0) for each in [*moments, datetime(2020, 1, 31, 1)]]
    reader.cells([each.strftime(form) for each in moments], ranks=["x"])
    assert reader.column("x") == moments


def test_the_last_row_can_settle_day_and_month(reader):
    assert reader.cells(["01/02/2024"] * 6000 + ["13/02/2024"])[0] == "2024-02-01"
    assert reader.cells(["01/02/2024"] * 6000 + ["02/13/2024"])[0] == "2024-01-02"


@pytest.mark.parametrize(
    ("written", "date_format", "moment"),
    [
        ("01/02/2024", "%d/%m/%Y", "2024-02-01"),
        ("01/02/2024 10:30", "%m/%d/%Y", "2024-01-02 10:30:00"),
        ("24/01/02", "%y/%m/%d", "2024-01-02"),
        ("24/01/02", "%d/%m/%y", "2002-01-24"),
        ("01022024", "%d%m%Y", "2024-02-01"),
        ("March 2020", "%B %Y", "2020-03-01"),
        ("2024-01-02", "%d/%m/%Y", "2024-01-02"),
    ],
)
def test_date_format(reader, written, date_format, moment):
    assert reader.cells([written], ranks=["x"], date_format=date_format) == [moment]


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (["1", "2", "15'", "3", "x"], {}, '2 of its 5 values .* "15\'", in data row 3'),
        (["1"] * 6000 + ["#DIV/0!"], {}, "1 of its 6,001 values .* data row 6,001"),
        (["1", "inf", "2"], {}, "cannot be read as numbers"),
        (["1.5", "2,5", "3.5"], {}, "'2,5', in data row 2"),
        (["4.0 out of 5 stars", "12 kg", "1.2x"], {}, "3 of its 3 values"),
        (["9"] * 9 + ["one", "two", "many"], {}, "3 of its 12 values"),
        (["9th", "10th"], {}, "cannot be read as numbers"),
        (["2020-9", "2020-10"], {}, "cannot be read as dates"),
        (["$5", "€7"], {}, "mixes currencies"),
        (["007", "12"], {}, "leading zeros"),
        (["7", "1.234"], {"separator": ";"}, "'1.234', in data row 2.*--decimal"),
        (["01/01/2024", "01/02/2024"], {}, "'01/02/2024', in data row 2.*--date-format"),
        (["13/01/2024", "14/01/2024", "01/13/2024"], {}, "'01/13/2024', in data row 3"),
        (["2024-01-01", "2024-02-30"], {}, "1 of its 2 values cannot be read as dates"),
        (["2024-01-01", "2024-01-02 25:00"], {}, "data row 2"),
        (["01/13/2024"], {"date_format": "%d/%m/%Y"}, "cannot be read as dates"),
        (["3 days ago", "a week ago", "Like"], {}, "'Like', in data row 3"),
        (["3 days ago", "a few days ago"], {}, "'a few days ago', in data row 2"),
        (["24/01/02", "23/02/03"], {}, "year first.*--date-format"),
        (["2 days ago", "30 years ago", "2019-12-31"], {}, "'30 years ago'.*source_row"),
        (["3 days", "2 weeks"], {}, "cannot be read as numbers"),
        (["March 2020", "May 24"], {}, "'May 24', in data row 2"),
        (["3 de marzo de 2020", "31 de febrero de 2020"], {}, "dates.*in data row 2"),
        (["Posted on 01/02/2024"], {}, "day first or the month first"),
        (["1.2K", "900", "Like"], {}, "'Like', in data row 3. Correct them.$"),
        (["[1, 2]", "[3, 4]", "Like"], {}, "lists of numbers.*'Like', in data row 3"),
        (["9:10", "10:61"], {}, "times of day.*'10:61', in data row 2"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubtful_columns_load_as_text_but_cannot_rank(reader, written, options, message):
    assert reader.cells(written, **options) == written
    with pytest.raises(RFairError, match=f"order_by uses the column 'x' of .*{message}"):
        reader.cells(written, ranks=["x"], **options)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("January 2024", "2024-01-01"),
        ("15 août 2023", "2023-08-15"),
        ("3 de marzo de 2020", "2020-03-03"),
        ("15 marraskuuta 2024", "2024-11-15"),
        ("3 мая 2021", "2021-05-03"),
        ("15 janvier 2024 à 10:30", "2024-01-15 10:30:00"),
        ("Reviewed in the United States on January 15, 2024", "2024-01-15"),
        ("Rezension aus Deutschland vom 3. Mai 2021", "2021-05-03"),
        ("2021年5月3日に日本でレビュー済み", "2021-05-03"),
        ("Posted on 15/01/2024", "2024-01-15"),
        ("1.1K", "1100"),
        ("2,5 M", "2500000"),
        ("10k+", "10000"),
        ("1.2万", "12000"),
        ("[1200, 1202]", "[1200, 1202]"),
        ("(0.5, 2)", "[0.5, 2.0]"),
        ("9:05 p.m.", "21:05:00"),
    ],
)
def test_what_is_in_words_stays_text_until_it_ranks(reader, written, read):
    assert reader.cells([written]) == [written]
    assert reader.cells([written, ""], ranks=["x"]) == [read, None]
    assert reader.column("typeof(x)")[0] != "VARCHAR"


@pytest.mark.parametrize(
    "newest_first",
    [
        ["today", "5 hours ago", "yesterday", "Edited 3 weeks ago", "a month ago", "2 years ago"],
        ["Hace 2 días", "Hace 4 semanas", "Hace un mes", "Hace 11 meses", "Hace un año"],
        ["2 settimane fa", "un mese fa", "10 mesi fa", "un anno fa"],
        ["vor 2 Tagen", "vor einem Monat", "vor 10 Monaten"],
        ["3天前", "2周前", "10个月前"],
        ["2 days ago", "March 3, 2020", "2019-12-31"],
        ["1. studenoga 2023.", "15. listopada 2023.", "2. siječnja 2023."],
    ],
    ids=lambda values: values[0],
)
def test_dates_in_words_rank_in_their_order(reader, newest_first):
    reader.cells(newest_first, ranks=["x"])
    moments = reader.column("x")
    assert moments == sorted(set(moments), reverse=True)
    assert ("counted back from today" in reader.warnings) == ("2019-12-31" in newest_first)


def test_too_many_dates_in_words_are_refused(reader, monkeypatch):
    monkeypatch.setattr("rfair_sql._io.limits.WORDED_DATES", 2)
    assert reader.cells(["1 mai 2020", "2 mai 2020"], ranks=["x"])[1] == "2020-05-02"
    with pytest.raises(RFairError, match=r"limit of 2\b"):
        reader.cells(["1 mai 2020", "2 mai 2020", "3 mai 2020"], ranks=["x"])


def test_words_and_codes_of_one_length_can_rank(reader):
    for words in (["pear", "apple", "7"], ["007", "120"], ["3f2a9c", "77b0e1"]):
        assert reader.cells(words, ranks=["x"]) == words


def test_ids_stay_text(reader):
    assert reader.file("item_id\n1\n1e5\n-\nnull\n").column("item_id") == ["1", "1e5", "-", "null"]
    assert reader.file("item_id\n12.0\n7.0\n").column("item_id") == ["12", "7"]
    with pytest.raises(RFairError, match="10 comes before 9"):
        reader.file("item_id\n9\n10\n", ranks=["item_id"])


def test_items_whose_ids_a_spreadsheet_destroyed_are_refused_or_skipped(reader):
    content = "item_id\na\n#NAME?\n#NAME?\n1.23E+18\n1e+05\n"
    with pytest.raises(RFairError, match=r"In 3 rows .*'#NAME\?'.*--skip-bad-rows"):
        reader.file(content)
    assert reader.file(content, skip_bad_rows=True).column("item_id") == ["a", "1e+05"]
    assert "In 3 rows" in reader.warnings


@pytest.mark.parametrize(
    "option",
    [{"decimal": ";"}, {"encoding": "klingon"}, {"date_format": "dd/mm"}, {"date_format": "%Q"}],
)
def test_bad_options(reader, option):
    with pytest.raises(RFairError, match=next(iter(option))):
        reader.cells(["1"], **option)
