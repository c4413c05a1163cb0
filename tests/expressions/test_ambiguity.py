"""A column's name that is also an expression over other columns is refused, at every interface."""

import re

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from tests.support import ROOT, assert_same_table, invoke, run, shell, with_macros

# By the column yes-no, x is first. By the difference, y is.
REVIEWS = pd.DataFrame(
    {"item_id": 1, "side": ["x", "y"], "yes": [1, 5], "no": [1, 2], "yes-no": [9, 0]}
)
BOTH = r'ambiguous.*"+yes-no"+ for the column, or yes - no for'


@pytest.fixture(scope="module")
def db():
    with with_macros() as connection:
        yield connection


@pytest.fixture(params=["python", "macros"])
def first_under(request, db):
    """Gives the side that an order puts first."""

    def in_python(rows, order):
        audit = request.getfixturevalue("audit")
        audit.load(rows, order_by=order)
        return audit.sql("SELECT side FROM rfair_ranked WHERE position = 1").fetchall()[0][0]

    def in_macros(rows, order):
        db.register("rows", rows)
        ranking = call("rfair_ranking", "rows", "side", order_by=order)
        return db.sql(f"SELECT side FROM {ranking} WHERE position = 1").fetchall()[0][0]

    return in_python if request.param == "python" else in_macros


@pytest.mark.parametrize(
    "name",
    [
        *("yes-no", "Yes>No", "ln(yes)", "ö+no"),
        *("not is_old", "side = 'y'", "reviews.yes", "votes.up"),
    ],
)
def test_both_spellings_are_shown_and_each_means_what_it_says(first_under, name):
    rows = REVIEWS.rename(columns={"yes-no": name})
    rows = rows.assign(ö=rows.yes, is_old=[True, False], votes=[{"up": 1}, {"up": 2}])
    with pytest.raises((RFairError, duckdb.Error), match="ambiguous") as refused:
        first_under(rows, f"{name} desc")
    column, expression = re.search(
        "Write (.*) for the column, or (.*) for", str(refused.value)
    ).groups()
    assert first_under(rows, f"{column} desc") == "x"
    assert first_under(rows, f"{expression} desc") == "y"


@pytest.mark.parametrize(
    "order", ["YES-NO", "side, abs(yes-no) desc", "2 * reviews.yes-no", "No Desc"]
)
def test_it_is_refused_wherever_it_stands(first_under, order):
    with pytest.raises((RFairError, duckdb.Error), match="ambiguous"):
        first_under(REVIEWS.assign(**{"no desc": 0}), order)


@pytest.mark.parametrize(
    "order",
    [
        "side = 'yes-no', yes desc",
        "yes desc -- not yes-no",
        "yes-no_2 desc",
        "eyes-no desc",
        "No Desc asc",
    ],
)
def test_what_has_one_meaning_passes(first_under, order):
    rows = REVIEWS.assign(no_2=0, eyes=[0, 9], **{"no desc": [1, 0]})
    assert first_under(rows, order) == "y"


def test_a_name_whose_parts_are_not_all_columns_is_the_column(audit):
    audit.load(REVIEWS.drop(columns="no"), order_by="yes-no desc")
    assert audit.sql("SELECT side FROM rfair_ranked ORDER BY position").fetchall() == [
        ("x",),
        ("y",),
    ]


@pytest.mark.parametrize(
    "option",
    ["item_id", "reviewer_id", "utility", "snapshot", "exposure", "slice_by", "group_by", "given"],
)
def test_every_option_refuses_it(audit, db, option):
    asked = {"group_by": "side", "given": "yes", "slice_by": None}
    loaded = {"order_by": "yes"}
    (asked if option in asked else loaded)[option] = "yes-no"
    with pytest.raises(RFairError, match=BOTH):
        audit.load(REVIEWS, **loaded)
        audit.explain(**asked)
    db.register("rows", REVIEWS)
    explain = call(
        "rfair_explain", "rows", asked.pop("group_by"), asked.pop("given"), **asked, **loaded
    )
    with pytest.raises(duckdb.Error, match=f"in {option}, is {BOTH}"):
        db.execute(f"FROM {explain}")


@pytest.mark.parametrize(("order", "filter_by"), [("yes-no", None), ("yes", "yes-no > 0")])
def test_a_query_refuses_it(audit, db, order, filter_by):
    audit.load(REVIEWS[["item_id", "side"]], items=REVIEWS[:1], order_by="side")
    with pytest.raises(RFairError, match=BOTH):
        audit.add_query(order, filter_by=filter_by)
    db.register("rows", REVIEWS[:1])
    with pytest.raises(duckdb.Error, match=BOTH):
        db.execute(f"FROM {call('rfair_rank_items', 'rows', order, filter_by=filter_by)}")


@pytest.mark.parametrize("side", ["items", "reviewers"])
def test_a_key_refuses_it(audit, db, side):
    reviews = REVIEWS[["item_id", "side"]].assign(reviewer_id=1)
    options = {f"{side}_key": "yes-no", "order_by": "side"}
    with pytest.raises(RFairError, match=BOTH):
        audit.load(reviews, **{side: REVIEWS}, **options)
    db.register("rows", reviews)
    db.register("others", REVIEWS)
    with pytest.raises(duckdb.Error, match=f"in {side}_key, is {BOTH}"):
        db.execute(f"FROM {call('rfair_summary', 'rows', '1', **{side: 'others'}, **options)}")


def test_the_weight_of_a_query_refuses_it(audit):
    audit.load(REVIEWS, order_by="side")
    log = REVIEWS[:1].assign(query="q", position=1)
    with pytest.raises(RFairError, match=f"in query_weight, is {BOTH}"):
        audit.summary("side", log, pooled=True, query_weight="yes-no")


@pytest.mark.parametrize("option", ["group_by", "membership"])
def test_the_candidates_refuse_it(db, option):
    db.register("pool", REVIEWS.assign(candidate_id=[1, 2]))
    db.register("rows", pd.DataFrame({"ranking_id": 1, "position": [1, 2], "candidate_id": [1, 2]}))
    options = {"group_by": "side", "candidates": "pool", option: "yes-no"}
    with pytest.raises(duckdb.Error, match=f"in {option}, is {BOTH}"):
        db.execute(f"FROM {call('rfair_metrics', 'rows', options.pop('group_by'), **options)}")


def test_the_command_line_and_the_shell_refuse_it(tmp_path):
    REVIEWS.to_csv(path := tmp_path / "reviews.csv", index=False)
    with pytest.raises(RFairError, match=BOTH):
        invoke("audit", path, "--order-by", "yes-no desc", "--group-by", "side")
    summary = call("rfair_summary", path, "side", order_by="yes-no desc")
    done = run("duckdb", "-bail", input=f".read '{ROOT}/sql/rfair.sql'\nFROM {summary};")
    assert done.returncode and re.search(BOTH, done.stderr)


def test_a_database_that_holds_such_text_keeps_its_meaning(tmp_path):
    with rfair_sql.connect(path := tmp_path / "a.duckdb") as audit:
        audit.load(REVIEWS, items=REVIEWS[:1], order_by="0 + yes - no desc", utility="yes - no + 1")
        audit.add_group("liked", "reviews.side = 'y'")
        audit.add_query("0 + yes - no", filter_by="yes - no = 0", name="all")
        wanted = audit.summary().df()
        # As 0.2.0 stored it.
        audit.sql("UPDATE rfair_meta SET value = replace(value, 'yes - no', 'yes-no')")
        audit.sql("DELETE FROM rfair_meta WHERE key = 'macros'")
    for read_only in True, False:
        with rfair_sql.connect(path, read_only=read_only) as audit:
            assert_same_table(audit.summary().df(), wanted)
    assert_same_table(
        shell("FROM rfair_summary('rfair_ranked', 'liked', 'rfair_queries');", path), wanted
    )


def test_shown_sql_works_when_a_group_is_named_after_the_slices_expression(audit):
    audit.load(REVIEWS.assign(item_id=[1, 2]), order_by="yes")
    audit.add_group("yes > 1")
    shown = audit.shell_sql(slice_by="yes > 1")
    assert_same_table(audit.sql(shown).df(), audit.summary(slice_by="yes > 1").df())
