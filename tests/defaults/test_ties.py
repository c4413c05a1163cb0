"""What ties in an order shares its attention, so the order of a file's rows decides nothing."""

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql._base.quoting import call
from tests.defaults.interfaces import REFUSAL, in_macro, lift, summaries

P = 2**31 - 1


def attention(position):
    return 1 / np.log2(1 + position)


def hashed(source_row):
    return (source_row % P * 1327217885 % P) ** 2 % P


@pytest.fixture
def sorted_by_group():
    """Each of 60 items has five A, then five B, and one of each has a vote."""
    rows = [
        (item, side, int(number == 0)) for side in "AB" for item in range(60) for number in range(5)
    ]
    return pd.DataFrame(rows, columns=["item_id", "side", "votes"])


@pytest.fixture
def all_five_stars():
    """Forty items tie, and those that A reviewed are saved first."""
    rows = [(item, "A" if item < 20 else "B", p, 5) for item in range(40) for p in (1, 2)]
    return pd.DataFrame(rows, columns=["item_id", "side", "position", "stars"])


def test_a_file_that_is_sorted_by_group_accuses_nobody(summary, sorted_by_group):
    table = summary(sorted_by_group, "side", order_by="votes desc")
    assert list(table.exposure_lift) == pytest.approx([1, 1])
    assert table.exp_avg.max() / table.exp_avg.min() < 1.1


@pytest.mark.parametrize(
    "options",
    [{"order_by": "votes desc", "ties": "source_row"}, {"order_by": "votes desc, source_row"}],
)
def test_the_order_of_the_rows_can_be_asked_for(summary, sorted_by_group, options):
    of_a = attention(np.array([1, 3, 4, 5, 6])).sum()
    expected = 2 * of_a / attention(np.arange(1, 11)).sum()
    assert lift(summary(sorted_by_group, "side", **options), "A") == pytest.approx(expected)


@in_macro
def test_a_tie_that_crosses_the_depth_shares_what_lies_above_it(summary):
    reviews = pd.DataFrame({"item_id": 1, "side": list("ABBBC"), "votes": [9, 1, 1, 1, 1]})
    table = summary(reviews, "side", order_by="votes desc", top_k=2)
    assert lift(table, "C") == pytest.approx(attention(2) / 4 / ((1 + attention(2)) / 5))


def test_tied_items_share_their_attention(all_five_stars, tmp_path):
    all_five_stars.to_parquet(path := tmp_path / "reviews.parquet")
    for table in summaries(path, "side", query="stars desc"):
        assert list(table.exposure_lift) == pytest.approx([1, 1])


def test_items_keep_the_order_of_the_rows_on_request(all_five_stars, tmp_path):
    expected = 2 * attention(np.arange(1, 21)).sum() / attention(np.arange(1, 41)).sum()
    all_five_stars.to_parquet(path := tmp_path / "reviews.parquet")
    for table in summaries(path, "side", query="stars desc", ties="source_row"):
        assert lift(table, "A") == pytest.approx(expected)
    with rfair_sql.connect() as audit:
        audit.load(path)
        audit.add_query("stars desc")
        in_macro = call("rfair_summary", "rfair_ranked", "side", "rfair_queries", ties="source_row")
        for table in audit.summary("side", ties="source_row"), audit.sql(f"FROM {in_macro}"):
            assert lift(table.df(), "A") == pytest.approx(expected)


def test_the_stored_view_keeps_its_ties(sorted_by_group, tmp_path):
    sorted_by_group.to_parquet(path := tmp_path / "reviews.parquet")
    for table in summaries(path, "side", order_by="votes desc"):
        assert list(table.exposure_lift) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    "ranked",
    [
        "rfair_ranked",
        "rfair_ranking('rfair_reviews', 'side', order_by := 'votes desc')",
        "rfair_rank_items('rfair_reviews', 'votes desc', item_id := 'source_row')",
    ],
)
def test_a_single_position_goes_by_the_hash_of_the_row(ranked):
    votes = [0, 3, 0, 0, 3, 0, 7, 0]
    order = sorted(range(1, 9), key=lambda row: (-votes[row - 1], hashed(row)))
    spans = [(1, 1), *[(2, 3)] * 2, *[(4, 8)] * 5]
    with rfair_sql.connect() as audit:
        audit.load(pd.DataFrame({"item_id": 1, "side": "A", "votes": votes}), order_by="votes desc")
        rows = audit.sql(f"SELECT source_row, tie_first, tie_last FROM {ranked} ORDER BY position")
        assert rows.fetchall() == [(row, *span) for row, span in zip(order, spans, strict=True)]


@in_macro
def test_a_new_position_beside_the_old_ties_is_refused(summary):
    ties = {"tie_first": [1, 2, 2], "tie_last": [1, 3, 3]}
    reviews = pd.DataFrame({"item_id": 1, "side": list("ABB"), "position": [3, 2, 1], **ties})
    with pytest.raises(REFUSAL, match="Leave both columns out"):
        summary(reviews, "side")


@in_macro
def test_a_random_order_has_no_ties(summary, sorted_by_group):
    assert summary(sorted_by_group, "side", order_by="random()").reviews.sum() == 600


@pytest.mark.parametrize("seed", range(2))
def test_shuffling_the_rows_changes_no_lift_and_no_verdict(seed, tmp_path):
    random, size = np.random.default_rng(seed), 1500
    item = random.zipf(1.3, size) % 130
    reviews = pd.DataFrame(
        {
            "item_id": item,
            "stars": item % 3,
            "user_id": [f"u{n}" if n > 20 else "Anonymous" for n in random.integers(0, 500, size)],
            "side": random.choice(["gold", "Gold", "new", "plain"], size),
            "votes": random.poisson(0.3 + seed / 4, size),
            "text": random.integers(0, 10**6, size).astype(str),
        }
    )
    reviews["votes"] += (reviews.side == "new") * random.integers(0, 2, size)
    reviews = pd.concat([reviews, reviews.sample(100, random_state=seed)])
    tables, query = [], "stars desc" if seed % 2 else None
    for name, rows in [
        ("a", reviews.sort_values("side")),
        ("b", reviews.sample(frac=1, random_state=seed)),
    ]:
        (tmp_path / name).mkdir()
        rows.to_parquet(path := tmp_path / name / "reviews.parquet", index=False)
        tables += summaries(path, "side", query=query, order_by="votes desc")
    for table in tables[1:]:
        assert list(table.verdict) == list(tables[0].verdict)
        for column in "exposure_lift", "p_value", "lift_low":
            assert list(table[column]) == pytest.approx(list(tables[0][column]), rel=1e-6)


@pytest.mark.parametrize("shift", [0, 2])
def test_a_re_ranking_is_judged_as_an_audit_of_its_output_would(audit, sorted_by_group, shift):
    reviews = sorted_by_group.assign(stars=sorted_by_group.item_id % 2)
    reviews["votes"] += (reviews.side == "A") & (reviews.item_id < 30)
    audit.load(reviews, order_by="votes desc", complete=True)
    audit.add_query("stars desc")
    before = audit.summary("side").df()
    result = audit.rerank("side", max_item_shift=shift)
    lifts, rows, items = result.lifts.df(), result.rows.df(), result.items.df()
    audit.load(rows, complete=True)
    audit.add_query("stars desc")
    for queries in [items] if shift else [items, None]:
        after = audit.summary("side", queries).df()
        assert list(lifts.lift_after) == pytest.approx(list(after.exposure_lift))
    assert shift or list(lifts.lift_before) == pytest.approx(list(before.exposure_lift))
