import pandas as pd
import pytest

import rfair_sql
from rfair_sql._base.quoting import call

FIRSTS = {("north", 1): "x", ("north", 2): "y", ("south, old", 1): "y"}
REVIEWS = pd.DataFrame(
    [
        (f"{city}{week}", city, week, position, side)
        for (city, week), first in FIRSTS.items()
        for position, side in enumerate([first, {"x": "y", "y": "x"}[first]], 1)
    ],
    columns=["item_id", "The city", "2024", "position", "side"],
)
SLICES = ["The city", "2024"]


def test_several_slices_are_crossed(summary):
    table = summary(REVIEWS, "side", slice_by=SLICES, attention="1 / position")
    lifts = table[table.group_name == "x"].set_index("slice").exposure_lift.to_dict()
    wanted = {"(north, 1)": 4 / 3, "(north, 2)": 2 / 3, "('south, old', 1)": 2 / 3}
    assert lifts == pytest.approx(wanted)


def test_a_list_of_one_slice_is_that_slice(summary):
    assert set(summary(REVIEWS, "side", slice_by=["2024"])["slice"]) == {"1", "2"}


def test_crossed_slices_are_compared_and_their_policy_is_applied_in_sql(tmp_path):
    reviews = REVIEWS.rename(columns={"The city": "city", "2024": "week"})
    with rfair_sql.connect() as audit:
        audit.load(reviews)
        table = audit.compare("side", ["city", "week"], "(north, 1)", attention="1 / position").df()
        assert table.difference.abs().tolist() == pytest.approx([2 / 3] * 4)
        result = audit.rerank("side", slice_by=["city", "week"], force=True)
        result.policy.write_parquet(policy := str(tmp_path / "policy.parquet"))
        applied = call("rfair_rerank", "rfair_reviews", "side", policy, slice_by=["city", "week"])
        assert audit.sql(f"SELECT side FROM {applied}").fetchall() == result.rows["side"].fetchall()
