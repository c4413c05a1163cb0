import gzip
import json
import math
import warnings

import duckdb
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from tests.support import assert_same_table, expected, read_table, real, rfair


def write(path, records, form=json.dumps):
    text = "".join(form(record) + "\n" for record in records).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def rows(audit, select):
    return audit.sql(select).fetchall()


def groups(audit):
    return {name for (name,) in audit.item_fairness().project("group_by").fetchall()}


@pytest.fixture
def yelp(tmp_path):
    reviews = [
        ("u1", "b1", 5.0, 0, "2021-05-01 10:00:00", "Lovely"),
        ("u2", "b1", 1.0, 3, "2022-01-02 10:00:00", "No"),
        ("u1", "b1", 3.0, 1, "2019-01-02 10:00:00", "It was fine"),
        ("u3", "b2", 4.0, 1, "2020-01-02 10:00:00", "Good"),
    ]
    fields = "user_id", "business_id", "stars", "useful", "date", "text"
    write(tmp_path / "yelp_review.json", [dict(zip(fields, row, strict=True)) for row in reviews])
    users = [("u1", 5, 0, 4.0, "2017-12-31", "u2, u3"), ("u2", 501, 6, 1.9, "2011-01-01", "u1")]
    fields = "user_id", "review_count", "fans", "average_stars", "yelping_since", "friends"
    write(tmp_path / "yelp_user.json", [dict(zip(fields, row, strict=True)) for row in users])
    businesses = [
        {"business_id": "b1", "attributes": None, "hours": {"Monday": "9:0-17:0"}},
        {"business_id": "b2", "attributes": {"RestaurantsPriceRange2": "3"}},
        {"business_id": "b3", "attributes": {"RestaurantsPriceRange2": "None", "Seats": "2"}},
    ]
    write(tmp_path / "yelp_business.json", businesses)
    write(tmp_path / "yelp_tip.json", [{"business_id": "b1"}])
    return tmp_path


def test_yelp(audit, yelp):
    with pytest.warns(RFairWarning, match="newest first"):
        audit.load(yelp, preset="yelp")
    columns = "position, utility, activity, fans, years, attitude"
    assert rows(audit, f"SELECT {columns} FROM rfair_ranked ORDER BY source_row") == [
        (2, 1, "1-5", "0", "0-5", "normal"),
        (1, 4, "500+", "6-10", "10+", "hater"),
        (3, 2, "1-5", "0", "0-5", "normal"),
        (1, 2, "unknown", "unknown", "unknown", "unknown"),
    ]
    prices = rows(audit, "SELECT price FROM rfair_items ORDER BY source_row")
    assert prices == [(None,), (3,), (None,)]


def test_options_override_a_preset(audit, yelp):
    with warnings.catch_warnings(action="error"):
        audit.load(yelp, preset="yelp", order_by="length(text) desc", utility="stars", dedupe=True)
    assert rows(audit, "SELECT text, utility FROM rfair_ranked ORDER BY item_id, position") == [
        ("It was fine", 3),
        ("No", 1),
        ("Good", 4),
    ]


def test_what_the_dump_lacks_is_derived_or_left_out(audit, yelp):
    audit.load(yelp / "yelp_review.json", preset="yelp")
    assert not {"activity", "fans"} & set(audit.sql("FROM rfair_ranked").columns)
    items = rows(audit, "SELECT business_id, stars, review_count FROM rfair_items ORDER BY 1")
    assert items == [("b1", 3, 3), ("b2", 4, 1)]


@pytest.mark.parametrize("as_parquet", [False, True])
def test_heavy_fields_are_read_when_named_even_after_reopening(yelp, tmp_path_factory, as_parquet):
    for path in list(yelp.iterdir()) if as_parquet else []:
        duckdb.read_json(str(path)).write_parquet(str(path.with_suffix(".parquet")))
        path.unlink()
    database = tmp_path_factory.mktemp("saved") / "audit.duckdb"
    with rfair_sql.connect(database) as audit:
        audit.load(yelp, preset="yelp")
        assert "friends" not in audit.sql("FROM rfair_reviewers").columns
        assert ("text" in audit.sql("FROM rfair_reviews").columns) == as_parquet
    with rfair_sql.connect(database) as audit:
        audit.add_group("social", "contains(friends, ',')")
        audit.add_query("price", filter_by="hours.Monday IS NOT NULL")
        short = audit.item_fairness("length(text) < 5 AS short").filter("group_name = 'true'")
        assert short.project("item_id, reviews").fetchall() == [("b1", 1), ("b2", 1)]
        social = rows(audit, "SELECT social FROM rfair_ranked ORDER BY source_row")
        assert social == [("true",), ("false",), ("true",), ("unknown",)]
        assert rows(audit, "SELECT item_id FROM rfair_queries") == [("b1",)]


def test_a_heavy_field_is_not_taken_from_a_changed_file(audit, yelp):
    audit.load(yelp, preset="yelp")
    write(yelp / "yelp_review.json", [{"text": "Other"}])
    with pytest.raises(RFairError, match="has moved or changed"):
        audit.add_group("long", "length(text) > 5")


def test_amazon2018(audit, tmp_path):
    review = {"asin": "0012", "reviewerID": "A1", "overall": 5.0, "unixReviewTime": 1}
    other = {"asin": "B1", "overall": 3.0, "vote": "1,023"}
    write(tmp_path / "Toys_5.json.gz", [review, review, review | other])
    prices = [("B1", "$1,025.00"), ("B1", "$9"), ("B2", "$5.00 - $9.00"), ("B3", ".a-box{top:1px}")]
    write(tmp_path / "meta_Toys.json.gz", [{"asin": a, "price": price} for a, price in prices])
    audit.load(tmp_path, preset="amazon2018")
    assert groups(audit) == {"sentiment", "activity"}
    assert rows(audit, "SELECT utility, sentiment, activity FROM rfair_ranked ORDER BY 1") == [
        (1, "positive", "2-5"),
        (11, "neutral", "2-5"),
    ]
    columns = "asin, stars, review_count, price"
    assert rows(audit, f"SELECT {columns} FROM rfair_items ORDER BY source_row") == [
        ("B1", 3, 1, 1025),
        ("B2", None, 0, 5),
        ("B3", None, 0, None),
        ("0012", 5, 1, None),
    ]
    audit.load(write(tmp_path / "no_votes.json", [review]), preset="amazon2018")
    assert rows(audit, "SELECT utility FROM rfair_ranked") == [(1,)]


def test_amazon2014(audit, tmp_path):
    review = {"asin": "0012", "reviewerID": "A", "overall": 1, "unixReviewTime": 1}
    reviews = write(tmp_path / "reviews.json", [review | {"helpful": [2, 9]}])
    products = [{"asin": "0012", "price": 3.5, "title": "It's", "related": {"x": ["y"]}}]
    audit.load(reviews, items=write(tmp_path / "meta.json", products, repr), preset="amazon2014")
    assert rows(audit, "SELECT utility FROM rfair_ranked") == [(pytest.approx(math.log2(3) + 1),)]
    assert rows(audit, "SELECT asin, price, title FROM rfair_items") == [("0012", 3.5, "It's")]


def test_amazon2023(audit, tmp_path):
    review = {"parent_asin": "P", "asin": "a", "user_id": "u", "rating": 2.0, "title": "Hm"}
    reviews = [
        review | {"timestamp": 999, "helpful_vote": -1, "verified_purchase": True},
        review | {"timestamp": 1000, "helpful_vote": 3, "verified_purchase": False, "asin": "b"},
    ]
    write(tmp_path / "Toys.jsonl", reviews)
    product = {"average_rating": 4.5, "rating_number": 80, "title": "Toy", "details": {"a": 1}}
    prices = {"P": 9.5, "Q": "from 14.99", "R": None, "S": "—"}
    products = [product | {"parent_asin": key, "price": price} for key, price in prices.items()]
    write(tmp_path / "meta_Toys.jsonl", products)
    audit.load(tmp_path, preset="amazon2023")
    ranked = rows(audit, "SELECT utility, verified, sentiment FROM rfair_ranked ORDER BY position")
    assert ranked == [(3, "false", "negative"), (1, "true", "negative")]
    items = rows(audit, "SELECT stars, review_count, price FROM rfair_items ORDER BY source_row")
    assert items == [(4.5, 80, price) for price in (9.5, 14.99, None, None)]


def test_a_preset_can_be_any_folder(audit, yelp, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    (folder / "preset.toml").write_text('based_on = "yelp"\n[groups.happy]\nsql = "useful > 0"')
    audit.load(yelp, preset=folder)
    assert groups(audit) == {"activity", "fans", "years", "attitude", "happy"}
    (folder / "preset.toml").write_text('[load]\norderby = "date"')
    with pytest.raises(RFairError, match="Did you mean 'order_by'"):
        audit.load(yelp, preset=folder)


def test_mistakes(audit, yelp):
    with pytest.raises(RFairError, match="Did you mean 'amazon2018'"):
        audit.load(yelp, preset="amazon18")
    with pytest.raises(RFairError, match="'asin', which is not there"):
        audit.load(yelp / "yelp_review.json", preset="amazon2018")
    write(yelp / "yelp_review.json.gz", [])
    with pytest.raises(RFairError, match="copies of one file"):
        audit.load(yelp, preset="yelp")


def test_real_yelp(audit):
    audit.load(real("data/yelp"), preset="yelp", ties="source_row")
    assert_same_table(audit.item_fairness().df(), expected("yelp_item.csv"))
    wanted = expected("yelp_query_top15.csv")
    for query in set(wanted["query"]):
        audit.add_query(query, filter_by="city = 'Philadelphia'", near=(39.9526, -75.1652))
    tables = [
        audit.query_fairness(top_k=15, normalize=way).df().assign(normalize=way)
        for way in ("count", "exposure")
    ]
    assert_same_table(pd.concat(tables), wanted)


@pytest.mark.parametrize(
    ("preset", "reviews", "answers"),
    [
        ("amazon2018", "Appliances_5.json.gz", "amazon2018_appliances_item.csv"),
        ("amazon2014", "reviews_Cell_Phones_5.json.gz", "amazon2014_item.csv"),
    ],
)
def test_real_amazon(audit, preset, reviews, answers):
    audit.load(
        real(f"data/{preset}/{reviews}"), preset=preset, ties="source_row", keep_repeats=True
    )
    assert_same_table(audit.item_fairness("sentiment").df(), expected(answers))


def test_real_metadata_never_multiplies_reviews():
    folder = real("data/amazon2018")
    done = rfair(
        *("audit", folder / "Magazine_Subscriptions_5.json.gz", "--preset", "amazon2018"),
        *("--items", folder / "meta_Magazine_Subscriptions.json.gz", "--format", "csv"),
        *("--group-by", "items.price IS NULL", "--level", "item", "--keep-repeats"),
    )
    assert read_table(done.stdout)["reviews"].sum() == 2375
    assert "newest first" in done.stderr
