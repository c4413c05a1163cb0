import numpy as np
import pandas as pd
import pytest

from rfair_sql import RFairError, generate_reviews
from rfair_sql._generate import platform


def tables(folder, **options):
    generate_reviews(folder, replace=True, **options)
    return [pd.read_parquet(folder / f"{n}.parquet") for n in ("reviews", "reviewers", "items")]


def lifts(folder, **options):
    """Group a's exposure against a blind order's: due to the order of reviews, and of items."""
    reviews, reviewers, items = tables(folder, reviews=60_000, items=6_000, **options)
    rows = reviews.merge(reviewers, on="reviewer_id")
    seen = 1 / np.log2(1 + rows.groupby("item_id").date.rank(method="first", ascending=False))
    place = items.set_index("item_id").stars.rank(method="first", ascending=False)
    item_seen = 1 / np.log2(1 + rows.item_id.map(place))
    ours = rows.group_name == "a"
    expected = seen.groupby(rows.item_id).transform("mean")
    return seen[ours].sum() / expected[ours].sum(), item_seen[ours].mean() / item_seen.mean()


def test_each_phi_steers_its_own_order_and_one_is_blind(tmp_path):
    by_reviews = np.array([lifts(tmp_path, review_phi=phi) for phi in (0, 0.5, 0.8, 1)])
    by_items = np.array([lifts(tmp_path, item_phi=phi) for phi in (0, 0.5, 1)])
    assert (np.diff(by_reviews[:, 0]) < -0.05).all()
    assert (np.diff(by_items[:, 1]) < -0.01).all()
    assert [*by_reviews[:, 1], *by_items[:, 0]] == pytest.approx([1] * 7, abs=0.01)


def test_zero_shows_the_favoured_group_first(tmp_path):
    reviews, reviewers, _ = tables(tmp_path, reviews=2_000, review_phi=0, favoured="c")
    dates = reviews.merge(reviewers, on="reviewer_id").set_index("group_name").date
    assert dates["c"].min() >= dates.drop("c").max()


@pytest.mark.parametrize("long_ids", [False, True])
def test_keys_and_sizes_hold_across_batches(tmp_path, monkeypatch, long_ids):
    monkeypatch.setattr(platform, "_BATCH_ROWS", 300)
    reviews, reviewers, items = tables(
        tmp_path, reviews=1_001, reviewers=700, items=9, shares=[0.29, 0.71], long_ids=long_ids
    )
    assert reviews.review_id.nunique() == len(reviews) == 1_001
    assert reviewers.reviewer_id.is_unique
    assert reviewers.group_name.value_counts().to_dict() == {"0": 203, "1": 497}
    assert reviews.reviewer_id.isin(reviewers.reviewer_id).all()
    counts = items.set_index("item_id").review_count
    assert reviews.item_id.value_counts().to_dict() == counts.to_dict()
    assert (reviews.item_id.str.len() == 22).all() == long_ids


def test_the_smallest_dump(tmp_path):
    assert list(map(len, tables(tmp_path, reviews=1, reviewers=1))) == [1, 1, 1]


def test_existing_files_are_kept(tmp_path):
    (tmp_path / "items.parquet").write_text("mine")
    with pytest.raises(RFairError, match=r"items\.parquet exists"):
        generate_reviews(tmp_path, reviews=10)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_interruption_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(platform.labels, "item_names", interrupt)
    with pytest.raises(KeyboardInterrupt):
        generate_reviews(tmp_path, reviews=10)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "options", [{"item_phi": 2}, {"review_phi": -1}, {"reviews": 0}, {"group_column": "device"}]
)
def test_bad_options_are_named(tmp_path, options):
    with pytest.raises(RFairError, match=next(iter(options))):
        generate_reviews(tmp_path, **options)
