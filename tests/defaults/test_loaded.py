"""What a file records, and what `load` was told, holds at every interface."""

import math

import pandas as pd
import pytest

from tests.defaults.interfaces import lift, summaries

SECOND = 1 / math.log2(3)
# The lift of the first of two reviews.
FIRST_OF_TWO = 2 / (1 + SECOND)


def saved(folder, **columns):
    pd.DataFrame(columns).to_csv(path := folder / "reviews.csv", index=False)
    return path


@pytest.mark.parametrize(
    ("positions", "options", "first"),
    [([1, 2], {}, "old"), ([1, 2], {"order_by": "date desc"}, "new"), (None, {}, "new")],
)
def test_recorded_positions_come_before_a_presets_assumed_order(
    tmp_path, audit, recwarn, positions, options, first
):
    reviews = saved(
        tmp_path,
        business_id="b",
        user_id=["u", "v"],
        useful=0,
        date=["2020-01-01", "2021-01-01"],
        age=["old", "new"],
        Position=positions,
    )
    audit.load(reviews, preset="yelp", **options)
    assert any("assumes" in str(each.message) for each in recwarn) == (first == "new")
    for summary in summaries(reviews, "age", preset="yelp", **options):
        assert lift(summary, first) == pytest.approx(FIRST_OF_TWO)
