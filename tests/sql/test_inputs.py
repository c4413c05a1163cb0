"""What the macros accept, and what they refuse."""

import re

import duckdb
import pytest

from rfair_sql._base.quoting import call, identifier, literal
from rfair_sql._db.templates import macros
from tests.support import assert_same_table, texts_with_one_hash

ROWS = """
    SELECT *
        FROM (VALUES ('a', 'F', 1, 2), ('a', 'F', 1, 1), ('a', 'M', 1, 5), ('a', NULL, 0, 0))
    AS rows (item_id, sex, score, utility)
"""
EXP_AVG = {"F": pytest.approx(0.8154648767857), "M": 0.5, "unknown": pytest.approx(0.4306765580734)}


def exp_avg(db, *arguments, before="", **options):
    measure = call("rfair_item_fairness", *arguments, with_wre=False, ties="source_row", **options)
    return dict(db.execute(f"{before} SELECT group_name, exp_avg FROM {measure}").fetchall())


@pytest.mark.parametrize("kind", ["TABLE", "VIEW", "CTE", "parquet", "csv", "json", "csv.gz"])
def test_every_kind_of_source_keeps_ties_in_order(db, tmp_path, kind):
    source, before = "my reviews", ""
    if kind == "CTE":
        before = f'WITH "my reviews" AS ({ROWS})'
    elif kind.isupper():
        db.execute(f'CREATE TEMP {kind} "my reviews" AS {ROWS}')
    else:
        source = str(tmp_path / f"it's {{0}} here.{kind}")
        db.execute(f"COPY ({ROWS}) TO {literal(source)}")
    assert exp_avg(db, source, "sex", before=before, order_by="score DESC") == EXP_AVG


def test_a_glob_is_in_order_of_file_then_row(db, tmp_path):
    db.execute(f"COPY ({ROWS} LIMIT 2) TO '{tmp_path}/1.parquet'")
    db.execute(f"COPY ({ROWS} OFFSET 2) TO '{tmp_path}/2.parquet'")
    assert exp_avg(db, f"{tmp_path}/*.parquet", "sex", order_by="source_row") == EXP_AVG


def test_a_csv_column_of_f_stays_text(db, tmp_path):
    (tmp_path / "r.csv").write_text("item_id,position,sex\na,1,F\n")
    assert exp_avg(db, str(tmp_path / "r.csv"), "sex") == {"F": 1}


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
@pytest.mark.parametrize(("column", "first"), [("source_row", "y"), ("rowid", "x")])
def test_only_a_column_named_source_row_overrides_row_order(db, kind, column, first):
    db.execute(
        f"CREATE TEMP {kind} r AS FROM (VALUES ('x', 2::BIGINT), ('y', 1)) AS rows (g, {column})"
    )
    assert exp_avg(db, "r", "g", item_id=1, order_by="length(g)")[first] == 1


def test_ties_survive_a_join_to_a_larger_table(db):
    db.execute("""
        CREATE TEMP TABLE r AS SELECT 0 AS score, (i * 7919) % 300000 AS reviewer_id, i
            FROM range(500) AS rows (i);
        CREATE TEMP TABLE people AS SELECT i::VARCHAR AS id, i AS label FROM range(300000)
            AS rows (i);
    """)
    found = exp_avg(
        db, "r", "label", item_id=1, order_by="score", reviewers="people", reviewers_key="id"
    )
    assert sorted(found, key=found.get, reverse=True) == [
        str(i * 7919 % 300000) for i in range(500)
    ]


def test_reviewers_join_once_and_the_reviews_columns_come_first(db):
    db.execute("""
        CREATE TEMP TABLE r AS FROM (VALUES (1.0::DOUBLE, 5), (2, 4), (3, 3))
            AS rows (reviewer_id, stars);
        CREATE TEMP TABLE p AS FROM (VALUES ('1', 1, 'x'), ('1', 1, 'x'), ('2', 2, 'y'))
            AS rows (reviewer_id, stars, g);
    """)
    options = {"item_id": 1, "reviewers": "p"}
    second = pytest.approx(0.6309297535715)
    assert exp_avg(db, "r", "g", order_by="stars DESC", **options) == {
        "x": 1,
        "y": second,
        "unknown": 0.5,
    }
    assert exp_avg(db, "r", "g", order_by="reviewers.stars DESC NULLS LAST", **options)["y"] == 1
    with pytest.raises(duckdb.Error, match="Ambiguous"):
        exp_avg(db, "r", "stars", order_by="stars", **options)
    db.execute("INSERT INTO p VALUES ('2', 2, 'z')")
    with pytest.raises(duckdb.Error, match=r"reviewers.* key 2\b.*one row"):
        exp_avg(db, "r", "g", order_by="stars", **options)


def test_odd_column_names(db):
    db.execute(
        f"""CREATE TEMP TABLE r AS FROM ({ROWS}) AS rows ("group", "Traveler """
        """type", "a, 'b' (c)", "order")"""
    )
    order = """"a, 'b' (c)" DESC, greatest(0, 0) -- a comment, too"""
    assert (
        exp_avg(db, "r", "Traveler type", item_id="group", order_by=order, utility="order")
        == EXP_AVG
    )


def test_no_cte_can_shadow_a_users_table(db):
    names = set(
        re.findall(
            r"(\w+) AS (?:(?:NOT )?MATERIALIZED )?\(\s+(?:SELECT|FROM|WITH)",
            "".join(macros().values()),
        )
    )
    assert len(names) > 30
    assert {name for name in names if not name.startswith("_rfair_")} == set()
    for name in ("reviews", "cells", "source", "ranked", "candidate", "curve"):
        db.execute(f"CREATE TEMP TABLE {identifier(name)} AS {ROWS}")
        assert exp_avg(db, name, "sex", order_by="score DESC") == EXP_AVG


def test_a_whole_number_has_one_label_whatever_its_type(db):
    db.execute("CREATE TEMP TABLE r AS SELECT 1 AS item_id, 1 AS position, 5.0::DOUBLE AS stars")
    assert exp_avg(db, "r", "stars") == {"5": 1}


def test_several_groupings_in_one_call(db):
    db.execute(f"CREATE TEMP TABLE r AS {ROWS}")
    measure = "rfair_item_fairness('r', ['sex', 'utility > 1 AS useful'], order_by := 'score')"
    found = db.sql(f"SELECT group_by, sum(reviews), count(*) FROM {measure} GROUP BY 1 ORDER BY 1")
    assert found.fetchall() == [("sex", 4, 3), ("useful", 4, 2)]


BAD = {
    "no ranking": ("SELECT 1 AS item_id", {}, "Pass order_by.*position"),
    "empty source": ("SELECT 1 AS item_id, 1 AS position WHERE false", {}, "no reviews"),
    "NULL item id": ("SELECT unnest([1, NULL]) AS item_id", {"order_by": "g"}, "row 2"),
    "rounded item id": ("SELECT 1e19 AS item_id, 1 AS position", {}, "as text"),
    "NULL position": ("SELECT 1 AS item_id, unnest([1, NULL]) AS position", {}, "row 2"),
    "position below 1": ("SELECT 1 AS item_id, 0 AS position", {}, "0-based"),
    "fractional position": ("SELECT 1 AS item_id, 1.5 AS position", {}, "whole numbers"),
    "repeated position": (
        "SELECT 7 AS item_id, unnest([1, 65, 65]) AS position",
        {},
        "item 7 has position 65",
    ),
    "non-finite utility": ("SELECT 1 AS item_id, 1 AS position", {"utility": "1 / 0"}, "nullif"),
    "text order": ("SELECT 1 AS item_id, '1/2/2017' AS day", {"order_by": "day DESC"}, "1/2/2017"),
    "too many groups": ("SELECT 1 AS item_id, unnest(range(1, 1002)) AS position", {}, "rfair_bin"),
}


@pytest.mark.parametrize("problem", BAD)
def test_the_measures_raise_what_check_lists(db, problem):
    rows, options, hint = BAD[problem]
    db.execute(f"CREATE TEMP TABLE r AS SELECT *, row_number() OVER () AS g FROM ({rows})")
    measure = call("rfair_item_fairness", "r", "g", with_wre=False, **options)
    with pytest.raises(duckdb.Error, match=f"(?i){problem}.*{hint}"):
        db.execute(f"SELECT count(*) FROM {measure}").fetchall()
    listed = db.sql(
        f"SELECT problem FROM {call('rfair_check', 'r', 'g', **options)} WHERE severity = 'error'"
    )
    assert listed.fetchall() == [(problem,)]


@pytest.mark.parametrize(
    "text", ["1,234", "10", "$25.00", "Feb 21, 2017", "21 Feb 2017", "2017-02-21 10:00"]
)
def test_text_that_looks_like_numbers_or_dates_needs_a_cast(db, text):
    db.execute(f"CREATE TEMP TABLE r AS SELECT 1 AS item_id, '{text}' AS v, 'Maybe' AS name")
    with pytest.raises(duckdb.Error, match="Text order"):
        db.execute("FROM rfair_rank_items('r', 'name, items.v DESC')").fetchall()
    assert db.execute("FROM rfair_rank_items('r', 'name, v::VARCHAR', name := 'q')").fetchall() == [
        ("q", 1, 1, 1, 1, 1)
    ]


@pytest.mark.parametrize(
    ("order_by", "message"),
    [("mixed", "Text order"), ("3 DESC", "constant"), ("'mixed'", "constant"), ("", "empty")],
)
def test_an_order_that_would_mislead_is_refused(db, order_by, message):
    db.execute(
        """CREATE TEMP TABLE r AS SELECT 1 AS item_id, unnest(['9', '10', '""'])::JSON AS mixed"""
    )
    with pytest.raises(duckdb.Error, match=message):
        exp_avg(db, "r", "item_id", order_by=order_by)


@pytest.mark.parametrize(
    ("options", "log", "message"),
    [
        ({"attention": "position"}, "('q', 'a', 1)", "attention rises at position 2"),
        ({"attention": "2 - position"}, "('q', 'a', 1)", "attention is -1.0 at position 3"),
        ({"item_attention": "1 / (position - 1)"}, "('q', 'a', 1)", "item_attention is inf"),
        ({"top_k": 0}, "('q', 'a', 1)", "top_k must be"),
        ({"top_items": 1.5}, "('q', 'a', 1)", "top_items must be"),
        ({"normalize": "mean"}, "('q', 'a', 1)", "normalize is"),
        ({}, "('q', 'a', 1), ('q', 'b', 1)", r"Repeated position.*query q.*position 1\b.*own name"),
        ({}, "('q', 'a', 1), ('q', 'a', 2)", r"query q.*item a\b.*own name"),
        ({}, "('q', 'a', 0)", "row 1 of the queries"),
        ({}, "('q', 'a', 1), ('q', 'b', NULL)", "row 2 of the queries.*every row of the log"),
        ({}, "('q', 'a', 1.5)", "row 1 of the queries.*number the rows of each query"),
        ({}, "('q', 'a', 1), ('q', NULL, 2)", "row 2 of the queries.*out of the log"),
        ({}, "('q', 'A', 1)", 'No match.*queries.*"a".*"A"'),
    ],
)
def test_bad_options_and_queries(db, options, log, message):
    db.execute(f"CREATE TEMP TABLE r AS {ROWS}")
    db.execute(f"CREATE TEMP TABLE log AS FROM (VALUES {log}) AS rows (query, item_id, position)")
    measure = call(
        "rfair_query_fairness", "r", "sex", "log", order_by="score", with_wre=False, **options
    )
    with pytest.raises(duckdb.Error, match=message):
        db.execute(f"FROM {measure}").fetchall()


def test_check_counts_what_is_kept(db):
    db.execute("""
        CREATE TEMP TABLE r AS
            FROM (VALUES (1, 'x', 1, 1), (1, 'X', 1, NULL), (2, 'y', 1, 1), (9, 'y', 2, 1),
                (9, 'y', 2, 1))
            AS rows (reviewer_id, g, score, votes);
        CREATE TEMP TABLE p AS FROM (VALUES (1, 0), (2, 0), (2, 1)) AS rows (reviewer_id, fans);
    """)
    check = call(
        "rfair_check", "r", "g", item_id=1, order_by="score", utility="votes", reviewers="p"
    )
    assert dict(db.execute(f"SELECT problem, count FROM {check}").fetchall()) == {
        "conflicting rows": 1,
        "NULL utility": 1,
        "repeated review": 1,
        "unknown reviewer": 1,
    }


def test_ids_with_one_hash_are_different_reviewers_and_items(db):
    ids = texts_with_one_hash(db)
    db.execute(
        "CREATE TEMP TABLE r AS SELECT item_id, reviewer_id, place % 2 AS side, place AS position "
        "FROM unnest($1) AS items (item_id), unnest($1) WITH ORDINALITY AS t (reviewer_id, place)",
        [ids],
    )
    db.execute("CREATE TEMP TABLE plain AS SELECT * REPLACE (position AS reviewer_id) FROM r")
    assert "repeated review" not in db.execute("FROM rfair_check('r')").df()["problem"].tolist()
    summary = "FROM rfair_summary('{}', 'side', with_interval := true)".format
    assert_same_table(db.execute(summary("r")).df(), db.execute(summary("plain")).df())


def test_rows_of_one_key_conflict_even_with_one_hash(db):
    db.execute("CREATE TEMP TABLE r AS SELECT 'a' AS item_id, 1 AS position, 7 AS reviewer_id")
    people = "CREATE TEMP TABLE people AS SELECT 7 AS reviewer_id, unnest(?) AS town"
    db.execute(people, [texts_with_one_hash(db)])
    with pytest.raises(duckdb.Error, match="Conflicting rows"):
        db.execute("FROM rfair_item_fairness('r', 'town', reviewers := 'people')")
