import pandas as pd
import pytest

from rfair_sql._expressions.expression import with_nulls_placed
from tests.defaults.interfaces import REFUSAL

# The app's reviews have no day.
REVIEWS = pd.DataFrame({"item_id": 1, "day": [2, None], "votes": [1, 1], "side": ["web", "app"]})


@pytest.mark.parametrize("order_by", ["day desc", "votes desc NULLS LAST, day"])
def test_a_key_that_some_reviews_lack_is_refused(summary, order_by):
    with pytest.raises(REFUSAL, match=r"1 review has no day.*NULLS LAST"):
        summary(REVIEWS, "side", order_by=order_by)


@pytest.mark.parametrize(("place", "lift"), [("NULLS LAST", 2 / 3), ("nulls first", 4 / 3)])
def test_unless_the_order_says_where_they_stand(summary, place, lift):
    table = summary(REVIEWS, "side", order_by=f"day desc {place}", attention="1 / position")
    assert table.set_index("group_name").exposure_lift["app"] == pytest.approx(lift)


def test_a_stored_order_says_what_it_meant():
    placed = with_nulls_placed('"a, b" desc, f(c, d) NULLS FIRST, e -- note')
    assert placed == '"a, b" desc NULLS LAST, f(c, d) NULLS FIRST, e -- note\nNULLS LAST'
