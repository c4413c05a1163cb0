"""--config, --save-config, and the report's copy of them."""

import html
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from rfair_sql import RFairError
from rfair_sql._cli import app
from tests.support import assert_same_csv, invoke

FLAGS = ["--order-by", "votes desc", "--group-by", "tier", "--format", "csv"]


def attempt(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each of 40 items shows gold first. The folder's name would be a pattern in a glob."""
    home = tmp_path / "team [a]"
    for folder in ("data", "configs"):
        (home / folder).mkdir(parents=True)
    rows = [(item, n, "gold" if n > 2 else "plain") for item in range(40) for n in range(5)]
    pd.DataFrame(rows, columns=["item_id", "votes", "tier"]).to_csv(
        home / "data/r.csv", index=False
    )
    monkeypatch.chdir(home)
    return home


def test_a_saved_config_gives_the_same_table_and_status_elsewhere(home, monkeypatch):
    more = [
        "--group-by",
        """votes > 3 AS "it's \\ top\"""",
        "--top-k",
        3,
        "--no-wre",
        "--alpha",
        0.01,
    ]
    first = attempt(
        "audit",
        "data/*.csv",
        *FLAGS,
        *more,
        "--fail-on-disparity",
        "--save-config",
        "configs/a.toml",
    )
    saved = tomllib.loads(Path("configs/a.toml").read_text())
    assert (saved["reviews"], saved["top-k"], saved["with-wre"]) == (["../data/*.csv"], 3, False)
    monkeypatch.chdir(home.parent)
    again = attempt("audit", "--config", home / "configs/a.toml", "--save-config", "b.toml")
    assert_same_csv(again.stdout, first.stdout)
    assert first.exit_code == again.exit_code == 1 and "over-exposed" in first.stdout
    assert_same_csv(attempt("audit", "--config", "b.toml").stdout, first.stdout)


def test_a_flag_overrides_the_file_and_outputs_are_beside_it():
    Path("configs/a.toml").write_text(
        '\ufeffreviews = "../data/r.csv"\norder-by = "votes desc"\ngroup-by = "votes"\ntop-k = 1\n'
        'output = "out.csv"'
    )
    invoke("audit", "--config", "configs/a.toml", "--top-k", 3, "--group-by", "tier")
    assert_same_csv(
        Path("configs/out.csv").read_text(), invoke("audit", "data/r.csv", *FLAGS, "--top-k", 3)
    )


def test_a_config_supplies_what_a_command_requires():
    flags = ["data/r.csv", *FLAGS, "--slice-by", "item_id::INT < 20", "--baseline", "false"]
    first = invoke("compare", *flags, "--save-config", "a.toml")
    Path("a.toml").write_text(Path("a.toml").read_text().replace('"false"', "false"))
    assert_same_csv(invoke("compare", "--config", "a.toml"), first)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("topk = 3", "key 'topk'.* Did you mean 'top-k'"),
        ("top_k = 3", "Did you mean 'top-k'"),
        ("top-k = 1.5", "wrong value for top-k"),
        ("top-k = [1]", r"top-k.*one value"),
        ('pooled = "no"', r"pooled.*true or false"),
        ('ties = "shared"', "wrong value for ties"),
        ("order-by = votes desc", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(text, message):
    Path("a.toml").write_text(text)
    with pytest.raises(RFairError, match=f"a.toml.*{message}"):
        invoke("audit", "--config", "a.toml")


def test_a_run_that_is_refused_saves_nothing():
    with pytest.raises(RFairError, match="nope"):
        invoke("audit", "data/r.csv", *FLAGS, "--utility", "nope", "--save-config", "a.toml")
    with pytest.raises(RFairError, match=r"write over data/r\.csv"):
        invoke("audit", "data/r.csv", *FLAGS, "--save-config", "data/r.csv")
    assert not Path("a.toml").exists()


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ('asumed_order = "x"', "assumed_order"),
        ('[reviews]\nfile = "x"', "files"),
        ('[groups.a]\nsql = "1"\nneed = "x"', "needs"),
    ],
)
def test_an_unknown_key_of_a_preset_gets_the_nearest(text, nearest):
    Path("configs/preset.toml").write_text(text)
    Path("configs/a.toml").write_text('preset = "."')
    with pytest.raises(RFairError, match=f"preset.toml .* unknown key .* mean '{nearest}'"):
        invoke("audit", "data/r.csv", "--config", "configs/a.toml")


def test_the_reports_config_gives_its_table():
    more = [
        "--group-by",
        "votes > 3 AS top",
        "--query",
        "item_id::INT desc",
        "--query",
        "review_count desc",
        "--top-k",
        3,
        "--no-wre",
    ]
    first = invoke("audit", "data/r.csv", *FLAGS, *more, "--report", "r.html")
    (quoted,) = re.findall(r'(?s)<pre id="config">(.*?)</pre>', Path("r.html").read_text())
    Path("data/a.toml").write_text(html.unescape(quoted))
    assert_same_csv(invoke("audit", "--config", "data/a.toml", "--format", "csv"), first)


def test_a_database_does_not_store_top_k():
    whole = invoke("audit", "data/r.csv", *FLAGS)
    assert invoke("audit", "data/r.csv", *FLAGS, "--top-k", 2, "--db", "a.duckdb") != whole
    assert_same_csv(invoke("audit", "--db", "a.duckdb", *FLAGS[2:]), whole)


@pytest.mark.parametrize(
    ("name", "text", "option"),
    [
        ("a.toml", 'ranking-id = "votes % 2"', ["--config", "configs/a.toml"]),
        ("preset.toml", '[load]\nranking_id = "votes % 2"', ["--preset", "configs"]),
    ],
)
def test_a_stored_file_that_names_the_list_ranking_id_still_opens(name, text, option):
    command = ["audit", "data/r.csv", *FLAGS, "--level=item"]
    Path("configs", name).write_text(text)
    assert_same_csv(invoke(*command, *option), invoke(*command, "--item-id", "votes % 2"))
    assert_same_csv(invoke(*command, *option, "--item-id", "item_id"), invoke(*command))


def test_a_config_that_names_the_list_twice_is_refused():
    Path("a.toml").write_text('ranking-id = "votes"\nitem-id = "tier"')
    with pytest.raises(RFairError, match=r"item-id.*Remove ranking-id"):
        invoke("audit", "data/r.csv", *FLAGS, "--config", "a.toml")
