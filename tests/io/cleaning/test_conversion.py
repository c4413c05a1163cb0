"""A column of text that an option uses as numbers, dates or lists."""

import re

import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from tests.support import invoke, read_table, shell

STRAY = r"column 'stars' .*'Like', in data row 3"


def load(audit, stars, **options):
    rows = pd.DataFrame({"item_id": "a", "stars": stars})
    audit.load(rows, **{"order_by": "source_row"} | options)


def groups(audit, group_by):
    audit.add_group("g", group_by, replace=True)
    return [g for (g,) in audit.sql("SELECT g FROM rfair_ranked ORDER BY position").fetchall()]


def suggested(refusal):
    return re.search(r"[wW]rite (.*?)( for its value.*|\.$)", str(refusal.value))[1]


@pytest.mark.parametrize(
    "expression",
    [
        *("stars >= 4", "stars >= '4'", "stars = 5", "stars BETWEEN 1 AND 3", "stars::INT > 3"),
        *("rfair_bin(stars, [3]) = 'over 3'", "round(stars) > 3", "coalesce(stars, 0) > 3"),
    ],
)
def test_a_stray_word_is_named_wherever_its_column_is_used(audit, expression):
    stars = ["5", "4", "Like", "1"]
    with pytest.raises(RFairError, match=f"utility uses the {STRAY}"):
        load(audit, stars, utility=f"({expression})::INT")
    load(audit, stars, items=pd.DataFrame({"item_id": list("abcd"), "stars": stars}))
    with pytest.raises(RFairError, match=f"filter_by uses the {STRAY}"):
        audit.add_query("item_id", filter_by=expression)
    with pytest.raises(RFairError, match=f"The group .* uses the {STRAY}"):
        audit.summary(expression.replace("stars", "reviews.stars"))


def test_labels_may_hold_a_stray_word_which_is_reported(audit):
    load(audit, ["5", "4", "Like", "1", "2", "3"])
    with pytest.warns(RFairWarning, match="numbers.*'Like'.*row 3"):
        audit.summary("stars")
    assert groups(audit, "coalesce(stars, 'none')")[1:3] == ["4", "Like"]
    assert groups(audit, "nullif(stars, 'Like')::INT > 4")[:3] == ["true", "false", "unknown"]
    guarded = "CASE WHEN stars = 'Like' THEN 0 ELSE stars::INT END"
    assert groups(audit, guarded)[:3] == ["5", "4", "0"]


@pytest.mark.parametrize(
    ("stars", "group_by", "labels"),
    [
        (["9", "10"], "stars > '9'", ["false", "true"]),
        (["900", "1.2K"], "stars > 1000", ["false", "true"]),
        (["3 mai 2020", "1 août 2021"], "year(stars)", ["2020", "2021"]),
        (["[]", "['a, b', 'c']"], "len(stars)", ["0", "2"]),
        (["[3, 5]", "[10, 12]"], "stars[2]", ["5", "12"]),
        (["35", "10"], "stars[2]", ["5", "0"]),
        (["09:10:00", "23:00:00"], "hour(stars)", ["9", "23"]),
    ],
)
def test_a_group_reads_text_as_what_it_holds(audit, stars, group_by, labels):
    load(audit, stars)
    assert groups(audit, group_by) == labels
    assert groups(audit, "stars") == stars


# Each is in rising order, but for what cannot be read, which ranks last.
@pytest.mark.parametrize(
    "stars",
    [
        ["900", "1,200", "15,000", "Like"],
        ["1", "20", "300", "#DIV/0!"],
        ["-2", "1,5", "1.200,5", "Like"],
        ["4.5 out of 5", "5.0 out of 5", "10 out of 10"],
        ["9 people agree", "1,200 people agree", "nobody"],
        ["007", "12", "100", "NA"],
        ["007", "12.5", "100"],
        ["2023-12-31", "2024-01-02", "soon"],
        ["12/31/2023", "01/02/2024", "soon"],
        ["Dec 31, 2023", "Jan 2, 2024", "soon"],
    ],
    ids=lambda values: values[1],
)
def test_the_fix_that_an_error_suggests_works_when_pasted(audit, stars):
    with pytest.raises(RFairError) as refusal:
        load(audit, stars[::-1], order_by="reviews.stars")
    load(audit, stars[::-1], order_by=f"{suggested(refusal)} NULLS LAST")
    assert groups(audit, "stars") == stars


def test_the_fix_for_a_number_among_words_works_as_a_utility(audit):
    stars = ["Helpful (1,200)", "Helpful (3)"]
    with pytest.raises(RFairError, match=r"'Helpful \(1,200\)', in data row 1") as refusal:
        load(audit, stars, utility="stars")
    load(audit, stars, utility=suggested(refusal))
    assert audit.sql("SELECT sum(utility) FROM rfair_ranked").fetchall() == [(1203,)]


@pytest.mark.parametrize("ids", [["9", "10"], ["1.5", "10"], ["31/12/2023", "13/01/2024"]])
@pytest.mark.parametrize("path", ["reviewer_id", "about.id"])
def test_the_fix_for_an_id_or_a_field_works_when_pasted(audit, ids, path):
    rows = pd.DataFrame([{"item_id": 1, "reviewer_id": i, "about": {"id": i}} for i in ids[::-1]])
    with pytest.raises(RFairError) as refusal:
        audit.load(rows, order_by=path)
    audit.load(rows, order_by=suggested(refusal))
    assert groups(audit, "reviewer_id") == ids


@pytest.mark.parametrize(
    "stars",
    [
        ["1 200", "Like", "3"],
        ["12 Jan", "3 Feb"],
        ["3 days", "1 week"],
        ["1,200", "#DIV/0!", "3"],
        ["1.2k votes", "3 votes"],
    ],
)
def test_no_fix_is_suggested_that_would_misread_a_number(audit, stars):
    with pytest.raises(RFairError, match=r"Correct them\.$"):
        load(audit, stars, order_by="stars")


def test_a_time_of_day_is_added_to_its_date(audit):
    rows = {"item_id": 1, "date": "2024-01-02", "time": ["9:10 PM", "10:05 AM", "9:59 AM"]}
    audit.load(pd.DataFrame(rows), order_by="date + time")
    assert groups(audit, "source_row") == ["3", "2", "1"]


@pytest.mark.parametrize(
    ("loaded", "later"), [([9, 10], ["9", "10"]), (["9", "1,000"], ["9", "x"])]
)
def test_a_file_that_is_rewritten_is_never_sorted_as_text(tmp_path, loaded, later):
    def save(votes):
        pd.DataFrame({"item_id": [1, 2], "votes": votes}).to_parquet(tmp_path / "r.parquet")

    save(loaded)
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(tmp_path / "r.parquet", order_by="votes desc")
    save(later)
    changed = "Load the data again|view were altered"
    with (
        pytest.raises(RFairError, match=changed),
        rfair_sql.connect(tmp_path / "a.duckdb") as audit,
    ):
        audit.summary("item_id")
    with pytest.raises(AssertionError, match=changed):
        shell("FROM rfair_ranked;", tmp_path / "a.duckdb")


def test_column_names_work_as_typed_on_the_command_line(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        'Product ID,at,Helpful Votes,2024,Identifies as female,"Screen 15"""\n'
        "a,2020-01-01,1,x,yes,1\na,2021-01-01,3,y,no,2\n"
    )
    options = [
        "--item-id=Product ID",
        '--order-by=Screen 15" * 2 desc',
        "--utility=Helpful Votes + 1",
    ]
    groupings = ["2024", "Identifies as female", "year(at) as Year", 'Screen 15"']
    options += [f"--group-by={each}" for each in groupings]
    table = read_table(invoke("audit", path, *options, "--level=item", "--format=csv"))
    firsts = table[table.exp_avg == 1]
    assert dict(zip(firsts.group_by, firsts.group_name, strict=True)) == {
        "2024": "y",
        "Identifies as female": "no",
        "Year": "2021",
        'Screen 15"': "2",
    }
