import pandas as pd
import pytest

from tests.defaults.interfaces import REFUSAL

REVIEWS = pd.DataFrame({"item_id": "a", "reviewer_id": ["u1", "u2"], "position": [1, 2]})
OTHERS = {
    "reviewers": (pd.DataFrame({"reviewer_id": ["U-1"], "tier": "gold"}), "u1", "U-1"),
    "items": (pd.DataFrame({"item_id": ["A-1"], "tier": "gold"}), "a", "A-1"),
    "queries": (pd.DataFrame({"query": "q", "item_id": ["A-1"], "position": 1}), "a", "A-1"),
}


@pytest.mark.parametrize("summary", ["python", "command"], indirect=True)
@pytest.mark.parametrize("role", OTHERS)
def test_a_table_that_matches_no_review_is_refused_with_a_key_of_each(summary, role):
    table, own, other = OTHERS[role]
    with pytest.raises(REFUSAL, match=f'row in the {role}.*"{own}".*"{other}"'):
        summary(REVIEWS, "reviewer_id" if role == "queries" else "tier", **{role: table})


def test_one_match_is_enough_however_late_it_comes(summary):
    reviews = pd.DataFrame({"item_id": 1, "reviewer_id": range(5000), "position": range(1, 5001)})
    table = summary(
        reviews, "tier", reviewers=pd.DataFrame({"reviewer_id": [4999], "tier": "gold"})
    )
    assert table.set_index("group_name").reviews.to_dict() == {"gold": 1, "unknown": 4999}
