"""The ranking is made once for many verbs, and is never stale."""

import logging
import os
import random
import time
import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._catalog import stamps
from tests.support import assert_same_table, texts_with_one_hash

ORDER = {"order_by": "votes desc"}


def reviews(first="x"):
    """One item, in which the review of the side `first` is on top."""
    votes = [2, 1] if first == "x" else [1, 2]
    return pd.DataFrame({"item_id": "a", "reviewer_id": [1, 2], "side": ["x", "y"], "votes": votes})


def on_top(audit, group_by="side", **options):
    table = audit.item_fairness(group_by, with_wre=False, **options).df()
    return table.group_name[table.exp_avg.idxmax()]


def temporary(audit):
    names = "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'temp'"
    return [name for (name,) in audit.sql(names).fetchall() if "scratch" in name]


@pytest.fixture
def ran(caplog):
    """Counts the tables that were made by a query with this text."""
    with caplog.at_level(logging.DEBUG, "rfair_sql"):
        yield lambda text="_rfair_valid_rows(": sum(
            sql.startswith("CREATE TEMP TABLE") and text in sql for sql in caplog.messages
        )


@pytest.fixture(params=["just written", "old"])
def files(request, monkeypatch):
    """A young file is stamped by its rows, and an old one by its times."""
    if request.param == "old":
        monkeypatch.setattr(stamps, "_TICK_NANOSECONDS", 0)


@pytest.mark.parametrize(
    ("role", "column"), [("reviews", "votes"), ("reviewers", "bonus"), ("items", "sign")]
)
def test_parquet_that_is_rewritten_with_its_size_and_time(
    audit, tmp_path, files, ran, role, column
):
    tables = {
        "reviews": reviews(),
        "reviewers": pd.DataFrame({"reviewer_id": [1, 2], "bonus": [2, 1]}),
        "items": pd.DataFrame({"item_id": ["a", "b"], "sign": [1, -1]}),
    }
    paths = {name: tmp_path / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name], compression=None)
    audit.load(**paths, order_by="sign * votes desc" if role != "reviewers" else "bonus desc")
    assert [on_top(audit), on_top(audit), ran()] == ["x", "x", 1]

    before, table = paths[role].stat(), tables[role]
    time.sleep(0.02)  # A tick of Linux's clock.
    table.assign(**{column: table[column].to_numpy()[::-1]}).to_parquet(
        paths[role], compression=None
    )
    os.utime(paths[role], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert paths[role].stat().st_size == before.st_size
    assert on_top(audit) == "y"


def test_one_file_of_a_folder(audit, tmp_path, files):
    reviews()[:1].to_parquet(tmp_path / "1.parquet")
    reviews()[1:].to_parquet(tmp_path / "2.parquet")
    audit.load(tmp_path, **ORDER)
    assert on_top(audit) == "x"
    reviews()[1:].assign(votes=9).to_parquet(tmp_path / "new")
    (tmp_path / "new").replace(tmp_path / "2.parquet")
    assert on_top(audit) == "y"
    (tmp_path / "2.parquet").unlink()
    with pytest.raises(RFairError, match=r"2\.parquet"):
        on_top(audit)


def test_a_view_of_parquet_that_someone_replaces(audit, tmp_path, files):
    reviews().to_parquet(path := tmp_path / "reviews.parquet")
    audit.load(path, **ORDER)
    assert on_top(audit) == "x"
    audit.sql("CREATE TABLE lifted AS SELECT 2 AS reviewer_id, 5 AS more")
    audit.sql(
        "CREATE OR REPLACE VIEW rfair_reviews AS SELECT item_id, reviewer_id, side, "
        "votes + coalesce(more, 0) AS votes, reviewer_id AS source_row "
        f"FROM read_parquet(['{path}']) LEFT JOIN lifted USING (reviewer_id)"
    )
    assert on_top(audit) == "y"
    audit.sql("DELETE FROM lifted")
    assert on_top(audit) == "x"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE mine SET votes = 3 - votes",
        "UPDATE mine SET side = if(side = 'x', 'y', 'x')",
        "DELETE FROM mine WHERE side = 'x'",
        "INSERT INTO mine VALUES ('a', 3, 'y', 7), ('a', 4, 'y', 8)",
        "CREATE OR REPLACE TABLE mine AS SELECT * REPLACE (-votes AS votes) FROM mine",
    ],
)
def test_a_table_that_another_connection_changes(ran, change):
    with duckdb.connect() as connection, rfair_sql.connect(connection) as audit:
        connection.from_df(reviews()).create("mine")
        audit.load("mine", **ORDER)
        assert [on_top(audit), on_top(audit), ran()] == ["x", "x", 1]
        connection.cursor().execute(change)
        assert on_top(audit) == "y"


def test_tied_rows_that_swap_places(audit):
    audit.sql("CREATE TABLE mine AS SELECT 1 AS item_id, 0 AS votes, unnest(['x', 'y']) AS side")
    audit.load("mine", **ORDER)
    assert on_top(audit) == "x"
    audit.sql("CREATE OR REPLACE TABLE mine AS FROM mine ORDER BY side DESC")
    assert on_top(audit) == "y"


def test_a_text_that_changes_to_one_with_the_same_hash(audit):
    old, new = texts_with_one_hash(audit._engine.connection)[:2]
    audit.load(reviews().assign(side=[old, "y"]), **ORDER)
    assert on_top(audit) == old
    audit.sql(f"UPDATE rfair_reviews SET side = {literal(new)} WHERE side != 'y'")
    assert on_top(audit) == new


@pytest.mark.parametrize("kind", ["frame", "csv", "json", "view"])
def test_a_source_that_is_copied(audit, tmp_path, kind):
    def source(first):
        table, path = reviews(first), tmp_path / f"reviews.{kind}"
        if kind == "view":
            audit._engine.connection.register("shown", table)
        table.to_json(path, orient="records") if kind == "json" else table.to_csv(path, index=False)
        return {"frame": table, "view": "shown"}.get(kind, path)

    audit.load(source("x"), **ORDER)
    assert on_top(audit) == "x"
    audit.load(source("y"), **ORDER)
    assert on_top(audit) == "y"
    audit.sql("UPDATE rfair_reviews SET votes = -votes")
    assert on_top(audit) == "x"


def test_reviewers_that_are_derived_from_the_reviews(audit):
    audit.load(reviews().assign(reviewer_id=[1, 1]), **ORDER)
    assert on_top(audit, "reviewers.review_count") == "2"
    audit.sql("UPDATE rfair_reviews SET reviewer_id = source_row")
    assert on_top(audit, "reviewers.review_count") == "1"


def test_a_stored_audit_that_another_one_loads_anew(tmp_path):
    with (
        rfair_sql.connect(tmp_path / "a.db") as audit,
        rfair_sql.connect(tmp_path / "a.db") as other,
    ):
        audit.load(reviews(), **ORDER)
        assert on_top(audit) == "x"
        other.load(reviews(), order_by="votes")
        assert on_top(audit) == "y"


@pytest.mark.parametrize(
    ("group_by", "setting"),
    [
        ("reviewer_id IN (FROM chosen)", "CREATE OR REPLACE TABLE chosen AS SELECT {}"),
        ("reviewer_id IN (FROM chosen)", "CREATE OR REPLACE VIEW chosen AS SELECT {}"),
        ("reviewer_id IN (FROM chosen())", "CREATE OR REPLACE MACRO chosen() AS TABLE SELECT {}"),
        ("outer_(reviewer_id)", "CREATE OR REPLACE MACRO inner_(n) AS n = {}"),
        ("reviewer_id.inner_()", "CREATE OR REPLACE MACRO inner_(n) AS n = {}"),
        ("cos(reviewer_id)", "CREATE OR REPLACE MACRO cos(n) AS n = {}"),
        ("reviewer_id = getvariable('chosen')", "SET VARIABLE chosen = {}"),
        ("reviewer_id = current_setting('threads')", "SET threads = {}"),
        ("to_json(reviews) LIKE '%\"unnamed\":1%'", "UPDATE rfair_reviews SET unnamed = {}"),
        ("COLUMNS('^unnam') = 1", "UPDATE rfair_reviews SET unnamed = {}"),
    ],
)
def test_whatever_else_a_grouping_reads(audit, group_by, setting):
    audit.load(reviews().assign(unnamed=0), **ORDER)
    audit.sql("CREATE MACRO inner_(n) AS n; CREATE MACRO outer_(n) AS inner_(n)")
    for chosen, answer in (1, "true"), (2, "false"):
        audit.sql(setting.format(chosen))
        assert on_top(audit, group_by) == answer


def test_the_labels_of_an_enum_in_the_order(audit):
    for labels in "xy", "yx":
        audit.sql(f"CREATE OR REPLACE TYPE sides AS ENUM {tuple(labels)}")
        if labels == "xy":
            audit.load(reviews(), order_by="side::sides")
        assert on_top(audit) == labels[0]


@pytest.mark.parametrize(
    "group_by", ["random() < 2", "now() IS NULL", "current_date IS NULL", "of_python(votes)"]
)
def test_nothing_is_kept_where_a_change_would_not_show(audit, ran, group_by):
    audit.load(reviews(), **ORDER)
    audit.add_attention("of_python", lambda positions: positions)
    for _ in range(2):
        on_top(audit, group_by)
    assert (ran(), temporary(audit)) == (2, [])


def test_labels_that_are_inferred_again(audit):
    audit.load(reviews(), **ORDER)
    audit.infer_group("mood", lambda texts: [text.upper() for text in texts], column="side")
    assert on_top(audit, "mood") == "X"
    audit.sql("UPDATE _rfair_labels SET _rfair_label = _rfair_label || '!'")
    assert on_top(audit, "mood") == "X!"


def test_the_counts_of_impressions(audit):
    audit.load(reviews(), impressions=reviews().iloc[[0, 0, 1]], review_id="reviewer_id", **ORDER)
    assert audit.summary("side").df().exposure_share.tolist() == pytest.approx([2 / 3, 1 / 3])
    audit.sql("UPDATE rfair_impressions SET _rfair_impressions = 1")
    assert audit.summary("side").df().exposure_share.tolist() == [0.5, 0.5]


@pytest.mark.parametrize("kind", ["python", "macro"])
def test_a_model_of_attention(audit, ran, kind):
    audit.load(reviews(), **ORDER)
    power = [0]
    if kind == "python":
        audit.add_attention("model", lambda positions: 1.0 / positions ** power[0])
    for power[0], share in (1, 2 / 3), (2, 4 / 5):
        if kind == "macro":
            audit.sql(f"CREATE OR REPLACE MACRO model(place) AS 1 / place ** {power[0]}")
        shares = audit.summary("side", attention="model(position)").df().exposure_share
        assert shares[0] == pytest.approx(share)
    assert ran() == 1


def test_the_items_and_the_log_of_a_query(audit):
    table = pd.concat([reviews(), reviews("y").assign(item_id="b")])
    audit.load(table, items=pd.DataFrame({"item_id": ["a", "b"], "stars": [5, 1]}), **ORDER)
    audit.add_query("stars desc", filter_by="stars > 3")
    audit.sql("CREATE TABLE log AS SELECT 'q' AS query, 'a' AS item_id, 1 AS position")

    def firsts():
        tables = [audit.summary("side", queries).df() for queries in (None, "log")]
        return [each.group_name[each.exposure_lift.idxmax()] for each in tables]

    assert firsts() == ["x", "x"]
    audit.sql("UPDATE rfair_items SET stars = 6 - stars")
    assert firsts() == ["y", "x"]
    audit.sql("UPDATE log SET item_id = 'b'")
    assert firsts() == ["y", "y"]


def test_a_transaction_that_is_rolled_back():
    with duckdb.connect() as connection, rfair_sql.connect(connection) as audit:
        audit.load(reviews(), **ORDER)
        assert on_top(audit) == "x"
        connection.execute("BEGIN; UPDATE rfair_reviews SET votes = -votes")
        assert on_top(audit) == "y"
        connection.execute("ROLLBACK")
        assert on_top(audit) == "x"


def test_a_bad_row_that_comes_later_is_named_by_its_item(audit):
    audit.load(reviews().assign(utility=1.0), **ORDER)
    on_top(audit)
    audit.sql("UPDATE rfair_reviews SET utility = 'inf' WHERE side = 'y'")
    with pytest.raises(RFairError, match=r"row 2 of the reviews \(item a\)"):
        on_top(audit)


def test_many_questions_share_one_sort_and_the_tables_do_not_pile_up(ran):
    with duckdb.connect() as connection:
        with rfair_sql.connect(connection) as audit:
            audit.load(reviews(), **ORDER)
            audit.summary(["side", "rfair_bin(votes, [2])"])
            audit.summary(["side", "rfair_bin(votes, [2])"], alpha=0.01)
            audit.item_fairness(["side", "rfair_bin(votes, [2])"])
            assert ran("_rfair_item_rows(") == 1
            held = len(temporary(audit))
            audit.add_query("item_id")
            for top_k in 1, 2:
                audit.summary("side", top_k=top_k)
                audit.wre_pairs("rfair_bin(votes, [2])", top_k=top_k)
                audit.check("side")
            assert (ran(), len(temporary(audit))) == (1, held)
        assert not connection.sql("SHOW TABLES FROM temp").fetchall()


def test_a_verb_that_measures_at_two_depths_keeps_both(audit, ran):
    audit.load(pd.concat([reviews()] * 200).assign(reviewer_id=range(400)), **ORDER)
    audit.findings("side")
    made = ran("_rfair_item_rows(")
    audit.findings("side")
    assert ran("_rfair_item_rows(") == made > 1


def test_no_answer_or_warning_depends_on_the_verbs_before_it(audit):
    rng = np.random.default_rng(5)
    numbers = {"item_id": 12, "reviewer_id": 40, "votes": 4, "stars": 3, "utility": 5}
    audit.load(
        pd.DataFrame({name: rng.integers(0, most, 300) for name, most in numbers.items()}),
        reviewers=pd.DataFrame({"reviewer_id": range(35), "town": rng.choice(["p", "q"], 35)}),
        items=pd.DataFrame({"item_id": range(11), "price": range(11)}),
        **ORDER,
    )
    audit.add_query("price", name="all")
    audit.add_query("price desc", filter_by="price < 5", name="cheap")
    verbs = [
        lambda by: audit.summary(by, [], with_interval=True),
        lambda by: audit.summary(by, "cheap", ties="share"),
        lambda by: audit.summary(by, "all", slice_by="price > 5", top_k=3),
        lambda by: audit.item_fairness(by),
        lambda by: audit.perceived("stars", "cheap"),
        lambda by: audit.check(by),
    ]
    calls = [(verb, by) for verb in verbs for by in ("stars", ["town", "stars > 0 AS stars"])]

    def answer(verb, by):
        audit._warned.clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return verb(by).df(), sorted(str(each.message) for each in caught)

    with audit.transaction():  # It keeps nothing.
        alone = {number: answer(*call) for number, call in enumerate(calls)}
    for number in random.Random(1).sample(2 * list(alone), 2 * len(alone)):
        table, said = answer(*calls[number])
        assert_same_table(table, alone[number][0])
        assert said == alone[number][1]
