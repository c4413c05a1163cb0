"""The last line of the findings is a command that runs when it is pasted."""

import html
import re
import shlex
from pathlib import Path

import pytest
from typer import Context
from typer.main import get_command

from rfair_sql._base.steps import NextStep
from rfair_sql._cli import app
from rfair_sql._cli.command_line import _CommandLine
from rfair_sql._report.next_steps import Offer
from tests.report.cases import shuffled, tilted_at_the_top
from tests.support import invoke, run

GROUP = """--group-by=side = 'x' AS "Jo's $side\""""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Jo's data").mkdir()


def saved(reviews):
    reviews.to_parquet(path := "Jo's data/r.parquet")
    return path


def next_step(printed):
    program, *arguments = shlex.split(printed.splitlines()[-1])
    assert program == "rfair"
    return arguments


def test_a_gap_leads_to_explain_and_then_to_rerank_and_no_file_is_replaced():
    reviews = shuffled(items=60, length=8, boost=1)
    Path("a.toml").write_text('query = ["item_id desc", "item_id"]\nalpha = 0.01')
    path = saved(reviews.assign(user_id=reviews.index, length=reviews.index % 7))
    step = next_step(invoke("audit", path, GROUP, "--config=a.toml", "--report=r.html"))
    assert (step[0], step[-2:]) == ("explain", ["--given", "length"])
    assert {"--alpha", "item_id desc"} <= set(step)
    assert not {"--report", "--config"} & set(step)
    markup = re.search(r'id="command">(.*?)</pre>', Path("r.html").read_text())[1]
    in_report = next_step(html.unescape(re.sub("<.*?>", "", markup)))
    assert in_report == [each.removeprefix("Jo's data/") for each in step]
    step = next_step(invoke(*step))
    assert (step[0], step.count("--query")) == ("rerank", 1)
    assert "Lift before" in invoke(*step)


@pytest.mark.parametrize(
    ("reviews", "ending", "printed"),
    [
        (tilted_at_the_top(), ["--top-k", "1"], "over-exposed"),
        (shuffled(items=30, length=8, seed=1), ["--level", "depth"], "shown"),
        (shuffled(items=2, length=3), ["--level", "item"], "exp_avg"),
    ],
    ids=["at the top", "no evidence", "untested"],
)
def test_without_a_disparity_the_next_step_looks_closer(reviews, ending, printed):
    step = next_step(invoke("audit", saved(reviews), GROUP, "--complete", "--top-k=12"))
    assert step[-2:] == ending
    assert printed in invoke(*step)


def spelt(*steps, **typed):
    line = _CommandLine(Context(get_command(app)), typed, ["tier"])
    return Offer([NextStep(purpose="", options={}, **step) for step in steps], line).spelt().text


def test_a_command_holds_no_credentials_and_loads_no_stored_data_again():
    typed = {"reviews": ["https://jo:secret@example.org/r.csv?key=secret"], "infer": ["gender"]}
    assert spelt({"method": "profile"}, **typed) == (
        "rfair audit https://example.org/r.csv --infer gender --group-by tier --level depth"
    )
    Path("a.duckdb").touch()
    assert spelt({"method": "rerank", "query": "cheap"}, db="a.duckdb", **typed) == (
        "rfair rerank --group-by tier --queries cheap --db a.duckdb"
    )


def test_spark_gets_a_step_that_it_can_take():
    steps = ({"method": method} for method in ("explain", "profile", "exposures"))
    assert spelt(*steps, engine="spark").endswith("--engine spark --level review")


def test_the_shell_reads_odd_text_back_and_the_terminal_sees_no_escape():
    odd = ["a\n'b'\\ \x1b[2J é\u202e1", "$(exit) `x` !y *"]
    text = spelt({"method": "findings"}, reviews=["-r.csv"], query=odd)
    assert text.isprintable()
    echoed = run("bash", input=f"rfair() {{ printf '%s\\0' \"$@\"; }}; {text}").stdout.split("\0")
    assert (echoed[1], echoed[5:8:2]) == ("./-r.csv", odd)
