"""What Spark accepts and refuses. Most mistakes are caught before any job runs."""

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from rfair_sql import RFairError, RFairWarning

COLUMNS = ["item_id", "reviewer_id", "side", "day", "position"]
ROWS = [(item, n, f"{item}{n}", 1, n) for item in "abcdef" for n in (1, 2)]


@pytest.fixture
def rfair(spark_environment):
    import rfair_sql.spark

    return rfair_sql.spark


@pytest.fixture
def reviews(spark):
    return spark.createDataFrame(pa.table(pd.DataFrame(ROWS, columns=COLUMNS)))


@pytest.mark.parametrize(
    ("group_by", "options", "message"),
    [
        ("sidde", {}, "names the column 'sidde'.*Did you mean 'side'"),
        ("side", {"item_id": "shop"}, r"item_id.*reviews.*'shop'"),
        ("side", {"top_items": 3}, "there is no query"),
        ("items.city", {}, r"items.*not given"),
        ("ntile(2) OVER (ORDER BY day)", {}, r"one list.*window"),
        ("side", {"utility": "(SELECT max(day) FROM rfair_reviews)"}, "with a subquery"),
        ("side", {"reviewers": pd.DataFrame()}, "reviewers must be a Spark DataFrame"),
        ("side", {"memory_limit": "lots"}, "memory_limit cannot be 'lots'"),
        ("side", {"max_groups": 11}, r"side.* 12 .*max_groups.* 11\b"),
        (
            "side",
            {"order_by": None, "item_id": "day"},
            r"Repeated position.*item 1\b.*position 1\b.*order_by",
        ),
    ],
)
def test_bad_options(rfair, reviews, group_by, options, message):
    with pytest.raises(RFairError, match=message):
        rfair.summary(reviews, group_by, **options)


def test_conflicting_reviewers_are_refused_even_in_an_unused_column(rfair, spark, reviews):
    reviewers = spark.sql("VALUES (1, 'x', 30), (1, 'x', 31) AS t(reviewer_id, tier, age)")

    with pytest.raises(RFairError, match=r"reviewers.* key 1\b.*one row"):
        rfair.item_fairness(reviews, "tier", reviewers=reviewers)


def test_a_review_without_an_item_is_refused_under_a_query_too(rfair, spark, reviews):
    log = spark.sql("VALUES ('q', 'a', 1) AS t(query, item_id, position)")

    with pytest.raises(RFairError, match="NULL item id"):
        rfair.query_fairness(reviews.replace("b", None, "item_id"), "side", log)


def test_no_reviews(rfair, reviews):
    with pytest.raises(RFairError, match=r"Empty source.*filter"):
        rfair.item_fairness(reviews.limit(0), "side")


def test_ties_follow_a_sorted_frame_and_not_its_file(rfair, spark, tmp_path):
    pd.DataFrame({"side": ["a", "b", "c"], "day": 1}).to_parquet(tmp_path / "reviews.parquet")
    backwards = spark.read.parquet(str(tmp_path)).orderBy("side", ascending=False)

    table = rfair.item_fairness(
        backwards, "side.upper()", item_id="1", order_by="day", top_k=1, ties="source_row"
    )

    assert [row.group_name for row in table.collect()] == ["C"]


def test_pieces_hold_whole_lists_and_little_more(rfair):
    from rfair_sql.spark._tasks import PART, in_whole_parts

    batches = [pa.record_batch({PART: list(text)}) for text in ("aab", "bbb", "bcd", "eef", "ggh")]
    pieces = {}
    for number, batch in in_whole_parts(batches, 3):
        pieces[number] = pieces.get(number, "") + "".join(batch[PART].to_pylist())

    assert list(pieces.values()) == ["aabbbbb", "cdeef", "ggh"]


def test_a_window_within_one_list_is_allowed(rfair):
    from rfair_sql.spark._locality import require_local

    within = {"utility": "votes / max(votes) OVER (PARTITION BY side, reviews.shop)"}

    require_local(within, item_id='"Shop"')
    with pytest.raises(RFairError, match="utility looks beyond one list"):
        require_local(within, item_id='"item_id"')


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+02:00"])
def test_text_with_an_offset_is_seen_in_the_sessions_zone(rfair, spark, reviews, zone):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        year = "year(('2023-12-31 23:00:0' || day || '+00')::TIMESTAMPTZ)"
        table = rfair.item_fairness(reviews, year).toArrow()
    finally:
        spark.conf.set("spark.sql.session.timeZone", before)
    assert set(table["group_name"].to_pylist()) == {"2024"}


@pytest.mark.parametrize(
    ("zones", "hour"),
    [
        (["Z", "UT", "UTC", "GMT", "GMT0", "+00:00", "-0"], "12:00:00"),
        (["+02:00", "+2", "+02", "+0200", "+2:00", "GMT+2", "UTC+2", "UT+02:00"], "14:00:00"),
        (["-08:00", "UTC-8", "Etc/GMT+8", "PST"], "04:00:00"),
        (["+05:30", "UTC+05:30", "GMT+0530", "+5:30", "+05:30:00"], "17:30:00"),
        (["-03:30"], "08:30:00"),
        (["+01:02:03", "+010203"], "13:02:03"),
        (["+18:00"], "06:00:00"),
    ],
)
def test_each_way_to_write_a_zone(spark_environment, zones, hour):
    from rfair_sql.spark._time_zones import for_duckdb

    with duckdb.connect() as connection:
        for zone in zones:
            connection.execute(f"SET TimeZone = '{for_duckdb(zone)}'")
            noon = connection.sql("SELECT strftime('2024-01-01 12:00:00+00'::TIMESTAMPTZ, '%X')")
            assert noon.fetchall() == [(hour,)], zone


def test_a_frame_of_spark_connect_is_refused_in_our_words(rfair):
    from pyspark.sql import DataFrame

    # The real class needs gRPC. Like this one, it is a DataFrame with no _jdf.
    remote = type("DataFrame", (DataFrame,), {"__module__": "pyspark.sql.connect.dataframe"})
    with pytest.raises(RFairError, match=r"reviews.*Spark Connect"):
        rfair.summary(object.__new__(remote), "side")


def test_a_key_that_is_null_is_counted_over_all_tasks(rfair, reviews):
    with pytest.raises(RFairError, match=r"10 reviews have no.*NULLS LAST"):
        rfair.item_fairness(reviews, "day", order_by="CASE WHEN item_id = 'a' THEN position END")
    with pytest.raises(RFairError, match="NULL order key"):
        rfair.item_fairness(reviews, "day", order_by="nullif(day, 1)")


def test_a_folder_overwrites_no_column(rfair, spark, tmp_path):
    from rfair_sql.spark._sources import read_parquet

    (folder := tmp_path / "tier=all/year=2020").mkdir(parents=True)
    pd.DataFrame({"tier": ["gold"]}).to_parquet(folder / "a.parquet")
    (row,) = read_parquet(spark, [str(folder / "a.parquet")]).collect()
    assert (row.tier, str(row.year)) == ("gold", "2020")


def test_a_logs_items_that_match_no_item_are_counted(rfair, spark, reviews):
    log = spark.createDataFrame(
        [("q", "a", 1), ("q", "gone", 2)], "query string, item_id string, position int"
    )
    with pytest.warns(RFairWarning, match="Unmatched query item: 1, such as gone"):
        rfair.query_fairness(reviews, "day", log)
