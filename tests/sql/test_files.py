"""The macros and Python read a dump's files alike."""

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import call


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = pd.DataFrame([{"item_id": 1, "day": 1, **columns}])
    if path.suffix == ".csv":
        rows.to_csv(path, index=False)
    else:
        rows.to_parquet(path)


@pytest.fixture(params=["macros", "python"])
def ranked(request, db, audit):
    """The groups of a source, from the best-ranked down. All tie, so the files' order decides."""

    def groups(source, group_by):
        if request.param == "python":
            audit.load(str(source), order_by="day, source_row")
            found = audit.item_fairness(group_by)
        else:
            found = db.sql(
                f"FROM {call('rfair_item_fairness', source, group_by, order_by='day, source_row')}"
            )
        return [name for (name,) in found.order("exp_avg DESC").select("group_name").fetchall()]

    return groups


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_page_2_comes_before_page_10(ranked, tmp_path, ending):
    for number in 1, 2, 10:
        save(tmp_path / f"it's/page{number}.{ending}", page=f"p{number}")
    assert ranked(tmp_path / f"it's/page*.{ending}", "page") == ["p1", "p2", "p10"]


@pytest.mark.parametrize(
    "source", ["tier=all/a.parquet", "tier=all/*.csv", "tier=all/b/*/*.parquet"]
)
def test_a_folder_overwrites_no_column(ranked, tmp_path, source):
    save(tmp_path / source.replace("*/", "year=2020/").replace("*", "a"), tier="gold")
    assert ranked(tmp_path / source, "tier") == ["gold"]


def test_only_the_dumps_own_folders_are_columns(ranked, tmp_path):
    for year in "2020", "2021":
        save(tmp_path / f"tier=all/dump/shop=a b/year={year}/a.parquet")
    source = tmp_path / "tier=all/dump/shop=a b/*/*.parquet"
    assert ranked(source, "shop || year") == ["a b2020", "a b2021"]
    with pytest.raises((RFairError, duckdb.Error), match="tier"):
        ranked(source, "tier")


def test_what_a_failed_job_left_is_not_read(ranked, tmp_path):
    save(tmp_path / "a.parquet", side="kept")
    save(tmp_path / "_temporary/0/a.parquet", side="left over")
    assert ranked(tmp_path / "**/*.parquet", "side") == ["kept"]


@pytest.mark.parametrize(
    ("log", "folder", "source"),
    [
        ("_delta_log/0.json", "", "t/*.parquet"),
        ("_delta_log/0.json", "year=2020/", "t/year=2020/*.parquet"),
        ("_delta_log/0.json", "year=2020/", "**/*.parquet"),
        ("metadata/v1.metadata.json", "data/", "t/data/*.parquet"),
        (".hoodie/hoodie.properties", "2020/", "t/*/*.parquet"),
    ],
)
def test_a_table_that_keeps_replaced_files_is_refused(ranked, tmp_path, log, folder, source):
    for name in "replaced", "present":
        save(tmp_path / f"t/{folder}{name}.parquet")
    (tmp_path / "t" / log).parent.mkdir()
    (tmp_path / "t" / log).write_text("{}")
    with pytest.raises((RFairError, duckdb.Error), match="files that were replaced"):
        ranked(tmp_path / source, "day")


ROWS = (
    "CREATE TEMP TABLE r AS FROM (VALUES (1, 1, 3, 'a/b'), (1, 2, 3, 'c')) AS t (item_id, x, y, g)"
)
MEASURE = "FROM " + call(
    "rfair_item_fairness", "r", "g = 'a/b'", order_by="x/y DESC", utility="x / y + x // 2"
)


def test_integer_division_changes_no_macros_result(db):
    usual = db.execute(ROWS).sql(MEASURE).fetchall()
    assert db.execute("SET SESSION integer_division = true").sql(MEASURE).fetchall() == usual


@pytest.mark.parametrize("setting", ["default_order = 'desc'", "default_collation = 'nocase'"])
def test_the_macros_refuse_a_setting_that_would_change_their_results(db, setting):
    usual = db.execute(ROWS).sql(MEASURE).fetchall()
    with pytest.raises(duckdb.Error, match=setting.split()[0]) as refusal:
        db.execute(f"SET SESSION {setting}").sql(MEASURE).fetchall()
    fix = str(refusal.value).partition("First run: SET")[2].partition(";")[0]
    assert db.execute(f"SET SESSION {fix}").sql(MEASURE).fetchall() == usual


def test_macros_that_were_created_under_integer_division_say_so():
    with duckdb.connect(config={"integer_division": True}) as host:
        host.execute(rfair_sql.script()).execute(ROWS)
        with pytest.raises(duckdb.Error, match="created under integer_division"):
            host.sql(MEASURE).fetchall()
        rfair_sql.install(host)
        assert len(host.sql(MEASURE).fetchall()) == 2
