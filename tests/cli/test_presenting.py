"""What `rfair audit` and `rfair demo` print, gate on and write."""

import io
import logging
import re

import duckdb
import pytest
from rich.cells import cell_len
from typer.testing import CliRunner

from rfair_sql import RFairError
from rfair_sql._cli import app
from rfair_sql._report.text import printing
from tests.report.cases import AWKWARD_LABELS, blocks
from tests.support import invoke, read_table, real


def rfair(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def audit_of(tmp_path):
    def run(labels, *options):
        blocks(labels).to_parquet(tmp_path / "reviews.parquet")
        return rfair("audit", tmp_path / "reviews.parquet", "--group-by", "side", *options)

    return run


def test_elite_reviewers_of_the_scraped_page_are_over_exposed():
    options = ["--item-id", 1, "--order-by", "source_row", "--top-k", 10, "--group-by", "elite"]
    done = rfair("audit", real("data/scraped/one_business.xlsx"), *options, "--format", "csv")
    elite = read_table(done.stdout).set_index("group_name").loc["1"]
    assert (elite.verdict, round(elite.exposure_lift, 4)) == ("over-exposed", 2.9304)


def test_the_summary_fits_100_columns_and_shows_labels_as_typed(audit_of):
    labels = ["<script>", *AWKWARD_LABELS[1:], ":smile:", "\x1b[2J\r", "日本語" * 30]
    done = audit_of(labels, "--query", "item_id")
    assert done.exit_code == 0
    lines = done.stdout.splitlines()
    assert max(map(cell_len, lines[:-1])) <= 100  # The last is the command, which stays whole.
    for label in [*labels[:-2], r"\x1b[2J\r"]:
        assert any(line.startswith(f"{label} ") for line in lines)
    assert re.search(r"“<script>”.* 2\.1 times", done.stdout)


@pytest.mark.parametrize(
    ("options", "status"),
    [([], 1), (["--level", "item"], 1), (["--min-effect", 0.5], 0), (["--min-reviews", 31], 2)],
)
def test_the_gate_fails_on_a_disparity_alone(audit_of, options, status):
    done = audit_of(["x", "y"], "--fail-on-disparity", "--format", "csv", *options)
    assert done.exit_code == status
    assert set(read_table(done.stdout).group_name) == {"x", "y"}
    assert ("Failed on a disparity" in done.stderr) == (status == 1)


def test_a_failed_gate_keeps_table_report_and_database_from_one_ranking(audit_of, tmp_path, caplog):
    files = {"--output": "t.csv", "--report": "r.html", "--db": "a.duckdb"}
    options = [part for option, name in files.items() for part in (option, tmp_path / name)]
    with caplog.at_level(logging.DEBUG, "rfair_sql"):
        done = audit_of(["x", "y"], "--order-by", "position", "--fail-on-disparity", *options)
    assert done.exit_code == 1
    assert all((tmp_path / name).stat().st_size for name in files.values())
    made = [sql for sql in caplog.messages if sql.startswith("CREATE OR REPLACE TEMP TABLE")]
    assert sum("AS _rfair_place" in sql for sql in made) == 1


def test_orders_are_compared_side_by_side_or_as_data(audit_of):
    orders = ["--compare-order", "position", "--compare-order", "side desc"]
    rows = [line.split() for line in audit_of(["x", "y"], *orders).stdout.splitlines()]
    assert ["x", "▲", "1.23", "▼", "0.77"] in rows
    table = read_table(audit_of(["x", "y"], *orders, "--format", "csv").stdout)
    assert list(table.order_by) == ["position"] * 2 + ["side desc"] * 2


@pytest.mark.parametrize(
    "options",
    [["--show-sql", "--fail-on-disparity"], ["--level", "item", "--compare-order", "side"]],
)
def test_options_that_would_be_ignored_are_refused(audit_of, options):
    with pytest.raises(RFairError, match=options[0]):
        audit_of(["x", "y"], *options)


def test_a_long_table_is_cut_with_a_note(capsys):
    printing.print_table(
        duckdb.sql("SELECT range, 1 / 3 AS third, NULL AS none FROM range(1234)"), "table"
    )
    printed = capsys.readouterr()
    assert printed.out.splitlines()[-1].split() == ["199", "0.3333"]
    assert "first 200 of 1,234 rows" in printed.err


def test_an_ascii_pipe_gets_text_that_it_can_hold(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", pipe)
    printing.print_table(duckdb.sql("SELECT '“é” −1' AS label"), "table")
    assert pipe.buffer.getvalue().splitlines()[-1] == rb'"\xe9" -1'


def test_the_demo_writes_its_data_and_a_report_and_ends_with_what_it_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = rfair("demo")
    written = {path.name for path in (tmp_path / "rfair-demo").iterdir()}
    assert written == {
        "reviews.parquet",
        "reviewers.parquet",
        "items.parquet",
        "weeks.parquet",
        "report.html",
    }
    opening, *_, found, next_step = done.stdout.split("\n\n")
    assert opening.endswith("report.html")
    assert found.startswith("Reviews with membership “premium” get 2.1 times the attention")
    assert "By device: no evidence" in found
    assert next_step.splitlines()[-1].startswith("rfair explain ")


@pytest.mark.parametrize("name", ["reviews.parquet", "report.html"])
def test_the_demo_writes_over_nothing_but_its_own_files(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(RFairError, match="another folder"):
        rfair("demo", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_findings_and_the_report_come_from_one_ranking(tmp_path):
    """Groups are drawn at random, so a second ranking would give other lifts."""
    blocks(list("abcdef")).to_parquet(path := tmp_path / "reviews.parquet")
    options = ["--group-by=floor(5 * random()) AS drawn", "--top-k=2", "--format=csv"]
    table = read_table(invoke("audit", path, *options, "--report", tmp_path / "r.html"))
    page = (tmp_path / "r.html").read_text()
    assert len(table) == 5
    for name, lift in zip(table.group_name, table.exposure_lift, strict=True):
        assert re.search(
            rf">{name}</td>\s*<td[^>]*>(?:(?!</td>).)*</td>\s*<td[^>]*>{lift:.2f}<", page
        )
