"""What a report, the rows of a re-ranking and printed SQL must not show."""

import io
import re

import pandas as pd
import pytest

from rfair_sql._base.quoting import printable
from rfair_sql._io.writing import write_stream
from tests.support import invoke

SMALL = ["Quentin Crisp", "Ulla Berg", "Xavier Roy"]


@pytest.fixture
def reviews():
    """Two people who sign alike lead every list, and two more wrote a review each."""
    rows = [
        {"item_id": item, "position": place, "stars": place % 5, "week": item % 2}
        | (
            {"reviewer_id": f"q{item % 2}", "label": SMALL[0]}
            if place == 1
            else {"reviewer_id": f"r{item}-{place}", "label": ["gold", "plain"][place % 2]}
        )
        for item in range(40)
        for place in range(1, 8)
    ]
    rows[1]["label"], rows[2]["label"] = SMALL[1:]
    for row in rows[3:7]:
        row["label"] = "four"
    for row in rows[8:13]:
        row["label"] = "five"
    for row in rows[15:21]:
        row["label"] = "team@example.org"
    return pd.DataFrame(rows)


def named(page):
    return [
        each for each in (*SMALL, "four", "five", "example.org") if re.search(rf"\b{each}", page)
    ]


def test_a_report_names_no_small_group_and_no_folder(audit, reviews, tmp_path):
    folder = tmp_path / "Jo's client"
    folder.mkdir()
    reviews.to_csv(folder / "r.csv", index=False)
    with (folder / "r.csv").open("a") as file:
        file.write("1,2,3,4,5,6,7,8\n")
    (folder / "log.csv").write_text(
        "query,item_id,position\n" + "".join(f"q,{n},{n + 1}\n" for n in range(40))
    )
    audit.load(folder / "r.csv", skip_bad_rows=True)
    in_file = str(folder / "log.csv").replace("'", "''")
    audit.add_group("logged", f"item_id IN (SELECT item_id::VARCHAR FROM '{in_file}' LIMIT 20)")
    options = {"given": "stars", "compare_order": "stars", "slice_by": "week", "baseline": 0}
    path = audit.report(tmp_path / "r.html", ["label", "logged"], folder / "log.csv", **options)
    page = path.read_text()
    assert named(page) == ["five"]
    assert "5 groups are not named" in page
    assert "r.csv" in page
    assert not re.search(f"client|{tmp_path.name}", page)


def test_a_small_groups_disparity_is_told_without_its_name(audit, reviews, tmp_path):
    audit.load(reviews.assign(reviewer_id=reviews.reviewer_id.str.replace(r"^q.", "q", regex=True)))
    audit.add_group("label")
    page = audit.report(tmp_path / "r.html", alpha=0.99).read_text()
    assert SMALL[0] in audit.findings(alpha=0.99).headline
    assert "<h1>Reviews in unnamed group 1 by label get 92% more attention" in page
    assert named(page) == ["five"]


def test_a_report_on_a_reranking_names_none_either(audit, reviews, tmp_path):
    audit.load(reviews[reviews.item_id < 4])
    result = audit.rerank("label", method="fa-ir", protected=SMALL[1], report=tmp_path / "r.html")
    assert SMALL[1] in str(result)
    assert named((tmp_path / "r.html").read_text()) == ["five"]


def test_a_report_of_none_but_small_groups_counts_them(audit, tmp_path):
    audit.load(pd.DataFrame({"item_id": "a", "position": [1, 2, 3], "label": SMALL}))
    page = audit.report(tmp_path / "r.html", "label").read_text()
    assert not named(page)
    assert "3 unnamed groups" in page


def test_a_reranking_shows_no_inferred_label(tmp_path):
    names = ["Mary", "John", "Susan", "Peter"] * 3
    frame = pd.DataFrame(
        {"item_id": [*"aaaabbbbcccc"], "position": [1, 2, 3, 4] * 3, "name": names}
    )
    frame.to_csv(tmp_path / "r.csv", index=False)
    flags = [tmp_path / "r.csv", "--infer=gender=name", "--tolerance=0.5", "--force"]
    assert invoke("rerank", *flags, "--format=csv").startswith(
        "item_id,position,previous_position,name,filename,source_row\n"
    )
    assert 'EXCLUDE ("gender")' in invoke("rerank", *flags, "--show-sql")


def test_printed_sql_holds_no_escape_and_gives_the_same_rows(audit):
    odd = "\x1b[2J\u202e'\r"
    rows = {"item_id": "a", "position": [1, 2], "label": [odd, "b"], "stars": 1}
    audit.load(pd.DataFrame(rows))
    audit.add_group(f"is {odd}", f"label = '{odd.replace(chr(39), chr(39) * 2)}' -- it's odd")
    for name in "x", odd:
        audit.add_query("review_count", name=name)
    sql = audit.shell_sql(None, [odd], level="query")
    assert sql.replace("\n", "").isprintable()
    assert audit.sql(sql).fetchall() == audit.query_fairness(None, [odd]).fetchall()
    assert printable('SELECT "\x1b" -- it\'s\x07') == 'SELECT "\\x1b" -- it\'s\\x07'


def test_csv_on_a_terminal_holds_no_escape(audit):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    write_stream(audit.sql("SELECT chr(27) || '[2J' AS label"), terminal, format="csv")
    assert terminal.getvalue() == "label\n\\x1b[2J\n"
