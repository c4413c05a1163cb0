"""One ranking serves many calls, and is never stale."""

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
from tests.support import assert_same_table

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
    return [name for (name,) in audit.sql(names).fetchall() if "result" not in name]


@pytest.mark.parametrize(
    ("role", "column"), [("reviews", "votes"), ("reviewers", "bonus"), ("items", "sign")]
)
def test_parquet_that_is_rewritten_with_its_size_and_time(audit, tmp_path, made, role, column):
    tables = {
        "reviews": reviews(),
        "reviewers": pd.DataFrame({"reviewer_id": [1, 2], "bonus": [2, 1]}),
        "items": pd.DataFrame({"item_id": ["a", "b"], "sign": [1, -1]}),
    }
    paths = {name: tmp_path / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name], compression=None)
    audit.load(**paths, order_by="sign * votes desc" if role != "reviewers" else "bonus desc")
    assert [on_top(audit), on_top(audit), made()] == ["x", "x", 1]

    before, table = paths[role].stat(), tables[role]
    time.sleep(0.02)  # A tick of Linux's clock.
    table.assign(**{column: table[column].to_numpy()[::-1]}).to_parquet(
        paths[role], compression=None
    )
    os.utime(paths[role], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert paths[role].stat().st_size == before.st_size
    assert on_top(audit) == "y"


def test_one_file_of_a_folder(audit, tmp_path):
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


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE mine SET side = if(side = 'x', 'y', 'x')",
        "DELETE FROM mine WHERE side = 'x'",
        "INSERT INTO mine VALUES ('a', 3, 'y', 7), ('a', 4, 'y', 8)",
        "CREATE OR REPLACE TABLE mine AS SELECT * REPLACE (-votes AS votes) FROM mine",
    ],
)
def test_a_table_that_another_connection_changes(change):
    with duckdb.connect() as connection, rfair_sql.connect(connection) as audit:
        connection.from_df(reviews()).create("mine")
        audit.load("mine", **ORDER)
        assert on_top(audit) == "x"
        connection.cursor().execute(change)
        assert on_top(audit) == "y"


def test_tied_rows_that_swap_places(audit):
    audit.sql("CREATE TABLE mine AS SELECT 1 AS item_id, 0 AS votes, unnest(['x', 'y']) AS side")
    audit.load("mine", **ORDER, ties="source_row")
    assert on_top(audit) == "x"
    audit.sql("CREATE OR REPLACE TABLE mine AS FROM mine ORDER BY side DESC")
    assert on_top(audit) == "y"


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


def test_a_stored_audit_that_another_connection_changes(tmp_path, made):
    with (
        rfair_sql.connect(tmp_path / "a.db") as audit,
        rfair_sql.connect(tmp_path / "a.db") as other,
        duckdb.connect(tmp_path / "a.db") as plain,
    ):
        audit.load(reviews(), **ORDER)
        assert on_top(audit) == "x"
        audit.add_group("side")  # Its own write changes the file too.
        assert (on_top(audit), made()) == ("x", 1)
        other.load(reviews("y"), **ORDER)
        assert on_top(audit) == "y"
        plain.execute("UPDATE rfair_reviews SET votes = -votes")
        audit.add_group("again", "side")
        assert on_top(audit) == "x"


def test_rows_that_a_relation_inserts(audit):
    audit.load(reviews(), **ORDER)
    assert on_top(audit) == "x"
    audit.sql("SELECT 'a', 3, 'z', 9, 3").insert_into("rfair_reviews")
    assert on_top(audit) == "z"


@pytest.mark.parametrize(
    ("before", "after"), [("SELECT 1; ", ""), ("", " RETURNING 1"), ("", "; SELECT 1")]
)
def test_a_statement_that_looks_like_a_query(audit, before, after):
    audit.load(reviews(), **ORDER)
    assert on_top(audit) == "x"
    audit.sql(f"{before}UPDATE rfair_reviews SET votes = -votes{after}")
    assert on_top(audit) == "y"


def test_a_macro_that_is_replaced_with_another_default(audit):
    audit.load(reviews(), **ORDER)
    for chosen, answer in (1, "true"), (2, "false"):
        audit.sql(f"CREATE OR REPLACE MACRO is_chosen(id, chosen := {chosen}) AS id = chosen")
        assert on_top(audit, "is_chosen(reviewer_id)") == answer


@pytest.mark.parametrize(
    "group_by",
    ["reviewer_id IN (FROM '{}')", "reviewer_id IN (FROM a_view)", "a_macro(reviewer_id)"],
)
def test_a_file_that_an_expression_reads(audit, tmp_path, made, group_by):
    (path := tmp_path / "chosen.csv").write_text("id\n1\n")
    audit.load(reviews(), **ORDER)
    audit.sql(f"CREATE VIEW a_view AS FROM '{path}'; CREATE MACRO a_macro(n) AS n IN (FROM a_view)")
    assert on_top(audit, group_by.format(path)) == "true"
    path.write_text("id\n2\n")
    assert (on_top(audit, group_by.format(path)), made()) == ("false", 1)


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
def test_labels_that_may_change_unseen_are_made_anew(audit, made, group_by):
    audit.load(reviews(), **ORDER)
    audit.add_attention("of_python", lambda positions: positions)
    for _ in range(2):
        on_top(audit, group_by)
    assert (made(), made("item_rows")) == (1, 2)


def test_an_order_that_reads_the_clock_is_made_anew(audit, made):
    audit.load(reviews(), order_by="epoch(now()) - votes")
    for _ in range(2):
        on_top(audit)
    assert made() == 2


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
def test_a_model_of_attention(audit, made, kind):
    audit.load(reviews(), **ORDER)
    power = [0]
    if kind == "python":
        audit.add_attention("model", lambda positions: 1.0 / positions ** power[0])
    for power[0], share in (1, 2 / 3), (2, 4 / 5):
        if kind == "macro":
            audit.sql(f"CREATE OR REPLACE MACRO model(place) AS 1 / place ** {power[0]}")
        shares = audit.summary("side", attention="model(position)").df().exposure_share
        assert shares[0] == pytest.approx(share)
    assert made() == (1 if kind == "python" else 2)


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


def test_many_questions_share_one_sort(audit, made):
    audit.load(reviews(), reviewers=pd.DataFrame({"reviewer_id": [1, 2], "town": "p"}), **ORDER)
    audit.summary("town")
    audit.summary("town", alpha=0.01)
    audit.sql("FROM rfair_reviews").fetchall()
    audit.item_fairness("town", top_k=15)
    assert made("item_rows") == 1
    audit.summary("reviewers.reviewer_id = 1")
    assert made("reviewer_totals") == 1
    audit.add_query("item_id")
    audit.summary("side", top_k=1, slice_by="item_id")
    audit.wre_pairs("rfair_bin(votes, [2])")
    audit.explain("side", "votes")
    audit.exposures("side")
    assert made() == 1


def test_the_tables_do_not_pile_up(audit):
    audit.load(reviews(), **ORDER)
    held = []
    for top_k in range(1, 7):
        audit.item_fairness("side", top_k=top_k)
        held.append(len(temporary(audit)))
    assert held[0] < held[-2] == held[-1]
    audit.load(reviews(), **ORDER)
    assert not temporary(audit)


def test_a_callers_connection_is_left_with_results_alone(made):
    with duckdb.connect() as connection:
        with rfair_sql.connect(connection) as audit:
            audit.load(reviews(), **ORDER)
            audit.findings("side")
            assert (made(), temporary(audit)) == (1, [])
        assert not connection.sql("SHOW TABLES FROM temp").fetchall()


def test_a_table_that_fails_halfway_is_not_used_again(audit):
    def faulty(positions):
        if calls.append(1) or len(calls) == fatal:
            raise ValueError("no attention")
        return 1.0 / positions

    audit.load(reviews(), **ORDER)
    audit.add_attention("faulty", faulty)
    calls, fatal = [], None
    audit.item_fairness(["side", "votes"], attention="faulty(position)")
    calls, fatal = [], len(calls)
    with pytest.raises(RFairError, match="no attention"):
        audit.item_fairness(["side", "votes"], attention="faulty(position)")
    assert not [name for name in temporary(audit) if "item_rows" in name]


def test_no_answer_or_warning_depends_on_the_calls_before_it(audit):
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
    methods = [
        lambda by: audit.summary(by, [], with_interval=True),
        lambda by: audit.summary(by, "cheap", ties="share"),
        lambda by: audit.summary(by, "all", slice_by="price > 5", top_k=3),
        lambda by: audit.item_fairness(by),
        lambda by: audit.perceived("stars", "cheap"),
        lambda by: audit.check(by),
    ]
    calls = list(zip(methods, ["stars", ["town", "stars > 0 AS stars"]] * 3, strict=True))

    def answer(method, by):
        audit._warned.clear()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            return method(by).df(), sorted(str(each.message) for each in caught)

    with audit.transaction():  # Nothing outlasts a call there.
        alone = {number: answer(*call) for number, call in enumerate(calls)}
    for number in random.Random(1).sample(2 * list(alone), 2 * len(alone)):
        table, said = answer(*calls[number])
        assert_same_table(table, alone[number][0])
        assert said == alone[number][1]
