"""The stock shell as a interface of its own: the rendered script, its help, and its errors."""

import re
import shutil

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql._db import templates
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import SummaryOptions
from tests.support import ROOT, assert_same_table, run, shell

DEMO = ROOT / "datasets/demo"
SCRIPT = ROOT / "sql/rfair.sql"


def test_the_rendered_script_is_current():
    is_current = SCRIPT.read_text(encoding="utf-8") == rfair_sql.script()
    assert is_current, "the macros have changed. Run: rfair sql > sql/rfair.sql"


def test_reading_the_script_twice_leaves_all_else_alone():
    listed = """SELECT function_name, macro_definition, comment FROM duckdb_functions()
        WHERE NOT internal"""
    found = shell(f"""CREATE MACRO summary(x) AS x + 1; CREATE MACRO rfair_mine() AS TABLE SELECT 1;
        CREATE TABLE own AS {listed};
.read '{SCRIPT}'
        CREATE TABLE once AS {listed};
.read '{SCRIPT}'
        SELECT (SELECT count(*) FROM (FROM own INTERSECT {listed})) AS kept,
            (SELECT count(*) FROM ({listed} EXCEPT ALL FROM once)) AS changed,
            (SELECT count(*) FROM (FROM once EXCEPT FROM own)
                WHERE NOT regexp_matches(function_name, '^_?rfair_')) AS foreign_names;""")
    assert found.to_numpy().tolist() == [[2, 0, 0]]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("README.md", ["premium"]),
        ("docs/shell.md", ["under-exposed", "lower", "previous_position"]),
    ],
)
def test_a_clone_and_the_shell_are_enough(page, shown, tmp_path):
    shutil.copytree(DEMO, tmp_path / "datasets/demo")
    (tmp_path / "sql").mkdir()
    shutil.copy(SCRIPT, tmp_path / "sql")
    blocks = re.findall(r"(?ms)^```sql\n(.*?)^```", (ROOT / page).read_text())
    done = run("duckdb", "-bail", "-csv", input="".join(blocks), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [text for text in shown if text not in done.stdout] == []


def test_help_lists_each_macro_with_its_parameters(db):
    listed = db.sql(
        "SELECT macro, list(option) FILTER (option NOT NULL) FROM rfair_help() GROUP BY 1"
    )
    real = db.sql(
        "SELECT DISTINCT function_name, if(function_type = 'table_macro', parameters, NULL) "
        "FROM duckdb_functions() WHERE starts_with(function_name, 'rfair_') "
        "AND function_type LIKE '%macro'"
    )
    found, wanted = ({k: set(v or ()) for k, v in each.fetchall()} for each in (listed, real))
    assert found == wanted
    assert set(found) == {name for name in templates.macros() if name[0] != "_"}


def test_help_gives_the_declared_defaults_and_meanings(db):
    rows = db.execute("FROM rfair_help() WHERE macro = 'rfair_summary'").fetchall()
    by_option = {option: (default, meaning) for _, option, default, meaning in rows}
    assert by_option["source"][0] is None
    for name, option in declared(SummaryOptions).items():
        default, meaning = by_option[name]
        assert meaning.startswith(option.help)
        ((value,),) = db.execute(f"SELECT {default}").fetchall()
        assert (float(value) if isinstance(option.default, float) else value) == (
            option.fallback or option.default
        )


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("reviews", {"order_by": "date DESC", "utility": "useful + 1"}),
        ("weeks", {"snapshot": "week", "exposure": "length"}),
    ],
)
def test_a_ranking_is_the_saved_view(db, audit, file, options):
    options = options | {"reviewers": str(DEMO / "reviewers.parquet")}
    audit.load(DEMO / f"{file}.parquet", **options)
    audit.add_group("device")
    audit.add_group("stars", "stars > 3")
    named = ", ".join(f"{name} := '{value}'" for name, value in options.items())
    found = db.sql(
        f"FROM rfair_ranking('{DEMO}/{file}.parquet', ['device', 'stars > 3 AS stars'], {named})"
    )
    found, wanted = (
        each.select("* EXCLUDE (filename)").order("source_row").df()
        for each in (found, audit.sql("FROM rfair_ranked"))
    )
    pd.testing.assert_frame_equal(found, wanted, check_like=True)


@pytest.fixture
def reviews(db):
    db.execute("""CREATE TEMP TABLE reviews AS
        SELECT range % 9 AS item_id, range % 31 AS "Who wrote",
        range * 7 % 50 AS votes, range % 3 AS tier, {'size': range % 2} AS photo FROM range(200)""")


def test_measuring_a_ranking_is_measuring_its_source(db, reviews):
    layout = "order_by := 'votes DESC', utility := 'votes', reviewer_id := 'Who wrote'"
    db.execute(f"CREATE TEMP TABLE ranked AS FROM rfair_ranking('reviews', 'tier', {layout})")
    assert_same_table(
        db.execute("FROM rfair_summary('ranked', 'tier')").df(),
        db.execute(f"FROM rfair_summary('reviews', 'tier', {layout})").df(),
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("summary('reviews', 'teir')", '"teir", which group_by names, .* mean "tier"'),
        ("summary('reviews', 'tier', order_by := 'tier, vots DESC')", 'order_by names.*"votes"'),
        ("ranking('reviews', 'tier', utility := 'ln(vots + 1)')", 'utility names.*"votes"'),
        ("check('reviews', item_id := 'item')", 'item_id names.*"item_id"'),
        ("explain('reviews', 'tier', 'reviews.vots')", 'given names.*"votes"'),
        ("summary('reviews', 'tier', slice_by := 'who wrot')", 'slice_by names.*"Who wrote"'),
        ("rank_items('reviews', 'vots')", 'order_by names.*"votes"'),
        (
            "summary('reviews', 'tier', order_by := 'votes', top_k := 'ten')",
            "top_k must be a whole",
        ),
        ("ranking('reviews', 'tier AS position', order_by := 'votes')", "cannot be named"),
        ("ranking('reviews', 'votes', order_by := 'votes', max_groups := 2)", "Too many groups"),
    ],
)
def test_a_wrong_option_is_named(db, reviews, call, message):
    with pytest.raises(duckdb.Error, match=message):
        db.execute(f"FROM rfair_{call}").fetchall()


def test_names_that_are_no_columns_are_not_taken_for_missing_ones(db, reviews):
    groups = [
        "photo.size",
        "reviews.TIER",
        "list_transform([tier], lambda x: x + 1)[1]",
        "tier IN (SELECT n FROM range(2) AS t (n))",
        "current_date > DATE '2000-01-01' AND tier = 1",
    ]
    found = db.execute(
        "SELECT DISTINCT group_by FROM rfair_item_fairness('reviews', ?, order_by := 'votes')",
        [groups],
    )
    assert len(found.fetchall()) == len(groups)
