"""The profile is the summary at four depths, under one correction."""

import pandas as pd
import pytest

from rfair_sql import RFairError
from tests.sql.platforms import made_up, run
from tests.support import assert_same_table, invoke, read_table

FIGURES = ["group_name", "reviews", "exposure_lift", "lift_low", "lift_high", "p_value"]


def test_each_depth_is_a_summary_at_all_three_interfaces(audit, db, tmp_path):
    reviews, _ = made_up(2)
    options = {"order_by": "stars DESC", "keep_repeats": True}
    audit.load(reviews, **options)
    table = audit.profile("side", min_reviews=1).df()
    for depth in 3, "all":
        rows = table[table.depth.fillna(0) == (0 if depth == "all" else depth)]
        assert_same_table(rows, audit.summary("side", top_k=depth).df()[FIGURES])

    worst = table.p_value.sort_values()
    holm = (worst * list(range(12, 0, -1))).cummax().clip(upper=1)
    assert list(table.p_adjusted) == pytest.approx(list(holm.sort_index()))

    lists = reviews.groupby("item_id").stars
    first, last = (lists.rank(method=end, ascending=False) for end in ("min", "max"))
    length = lists.transform("size")
    for row in table.fillna({"depth": 1000}).itertuples():
        own = reviews.side == row.group_name
        within = ((row.depth - first + 1) / (last - first + 1)).clip(0, 1)
        assert row.shown == pytest.approx(within[own].sum())
        assert row.expected == pytest.approx((row.depth / length).clip(upper=1)[own].sum())

    in_macro = run(db, "rfair_profile", reviews, "side", min_reviews=1, **options)
    pd.testing.assert_frame_equal(in_macro, table)
    reviews.to_parquet(path := tmp_path / "reviews.parquet")
    flags = "--level=depth", "--order-by=stars DESC", "--keep-repeats", "--min-reviews=1"
    printed = read_table(invoke("audit", path, "--group-by=side", "--format=csv", *flags))
    assert list(printed.p_adjusted) == pytest.approx(list(table.p_adjusted))


def test_observed_exposure_has_no_depths(audit):
    audit.load(made_up(2)[0], exposure="stars")
    with pytest.raises(RFairError, match="profile cuts modelled attention"):
        audit.profile("side")
