"""Real reviews, through all three interfaces, against results computed elsewhere by brute force."""

import pandas as pd
import pytest

import rfair_sql
from tests.support import assert_same_table, expected, read_table, real, rfair, shell

YELP_QUERIES = ["distance asc", "price asc", "price desc", "review_count desc", "stars desc"]


def labelled(value, edges, labels):
    bins = " ".join(
        f"WHEN {value} <= {edge} THEN '{label}'" for edge, label in zip(edges, labels, strict=False)
    )
    return f"CASE {bins} WHEN {value} > {edges[-1]} THEN '{labels[-1]}' END"


def test_ice_cream_on_the_command_line():
    options = ["--item-id", "key", "--order-by", "date desc", "--utility", "helpful_yes + 1"]
    table = ["--group-by", "stars", "--level", "item", "--format", "csv", "--ties", "source_row"]
    done = rfair("audit", real("data/icecream/reviews.csv"), *options, *table)
    assert done.returncode == 0, done.stderr
    assert_same_table(read_table(done.stdout), expected("icecream_item.csv"))


def test_ice_cream_in_the_shell():
    measure = f"""FROM rfair_item_fairness('{real("data/icecream/reviews.csv")}', 'stars',
        item_id := 'key', order_by := 'date desc', utility := 'helpful_yes + 1',
        ties := 'source_row');"""
    assert_same_table(shell(rfair("sql").stdout + measure), expected("icecream_item.csv"))


@pytest.fixture(scope="module")
def yelp(tmp_path_factory):
    """A saved database, loaded with explicit options."""
    path = tmp_path_factory.mktemp("yelp") / "yelp.duckdb"
    reviews, items, reviewers = (
        real(f"data/yelp/yelp_academic_dataset_{name}.json")
        for name in ("review", "business", "user")
    )
    with rfair_sql.connect(path) as audit:
        keys = {"item_id": "business_id", "reviewer_id": "user_id"}
        audit.load(
            reviews,
            items=items,
            reviewers=reviewers,
            order_by="date desc",
            utility="useful + 1",
            ties="source_row",
            **keys,
        )
        activity = ["1-5", "6-20", "21-50", "51-100", "100-500", "500+"]
        audit.add_group(
            "activity", labelled("reviewers.review_count", [5, 20, 50, 100, 500], activity)
        )
        audit.add_group("fans", labelled("fans", [0, 5, 10], ["0", "1-5", "6-10", "10+"]))
        years = "(SELECT year(max(date)) FROM rfair_reviews) - year(yelping_since)"
        audit.add_group("years", labelled(years, [5, 10], ["0-5", "6-10", "10+"]))
        audit.add_group(
            "attitude",
            "CASE WHEN average_stars > 4 THEN 'supporter' WHEN "
            "average_stars < 2 THEN 'hater' ELSE 'normal' END",
        )
        for name in YELP_QUERIES:
            order = name.replace("price", "try_cast(attributes.RestaurantsPriceRange2 AS INT)")
            audit.add_query(
                order, name=name, filter_by="city = 'Philadelphia'", near=(39.9526, -75.1652)
            )
    return path


def test_yelp_items_and_queries(yelp):
    with rfair_sql.connect(yelp, read_only=True) as audit:
        assert_same_table(audit.item_fairness().df(), expected("yelp_item.csv"))
        for normalize, wanted in expected("yelp_query_top15.csv").groupby("normalize"):
            table = audit.query_fairness(top_k=15, normalize=normalize).df()
            assert_same_table(table, wanted.drop(columns="normalize"))


def test_yelp_summary_from_python_and_in_the_shell(yelp):
    with rfair_sql.connect(yelp, read_only=True) as audit:
        in_python = pd.concat(
            [audit.summary(queries=each, top_k=15, with_interval=True).df() for each in (None, [])]
        )
    call = (
        "FROM rfair_summary('rfair_ranked', ['activity', 'fans', 'years', 'attitude'], "
        "top_k := 15, with_interval := true"
    )
    in_shell = shell(f"{call}) UNION ALL {call}, queries := 'rfair_queries');", yelp)
    wanted = expected("yelp_summary_top15.csv")
    of_the_shuffle = ["chance_low", "chance_high", "p_value", "p_adjusted", "verdict"]
    assert_same_table(in_python, wanted.drop(columns=of_the_shuffle, errors="ignore"))
    assert_same_table(in_shell, in_python)
    both = in_python.merge(wanted, on=["group_by", "query", "group_name"]).dropna(
        subset="p_value_y"
    )
    assert (both.p_value_x >= both.p_value_y - 1e-7).all()
    flags = ["--top-k=15", "--with-interval", "--format=csv"]
    wanted = expected("yelp_verdicts_top15.csv")
    by_command = read_table(rfair("audit", "--db", yelp, *flags).stdout)
    for table, rows in ((in_python, wanted), (by_command, wanted.dropna(subset="query"))):
        is_wanted = table["query"].isin(rows["query"].dropna()) | table["query"].isna()
        chosen = table[is_wanted & table.group_by.isin(rows.group_by)]
        lifts = rows[["group_by", "query", "group_name", "exposure_lift"]]
        assert_same_table(chosen, lifts, tolerance=1e-6)
