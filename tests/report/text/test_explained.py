"""The sentences of `explain` and `compare`, on plain rows."""

import re

import pytest

from rfair_sql._report.text import compared, explained
from tests.report.cases import row


def left(low, high, verdict, review_lift=0.6):
    parts = {"unexplained": (low + high) / 2, "unexplained_low": low, "unexplained_high": high}
    is_flagged = verdict.endswith("exposed")
    return row(review_lift=review_lift, verdict=verdict, is_flagged=is_flagged, **parts)


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ((-0.15, -0.05, "under-exposed"), "about 25% of that gap is left.* from 5.0% to 15% less"),
        ((-0.7, -0.5, "under-exposed"), "wider still: they get 60% less"),
        ((0.1, 0.3, "over-exposed"), "the other way: they get 20% more"),
        ((-0.04, 0.02, "no evidence"), "Most of that gap goes with length, and at most 10% of it"),
        ((-0.3, 0.1, "no evidence"), "cannot tell.* from 30% less to 10% more"),
        ((-0.1, 0.3, "no evidence"), "cannot tell"),
    ],
)
def test_explain_says_how_much_of_a_gap_of_40_percent_is_left(values, said):
    assert re.search(f"40% less attention.*{said}", explained.sentence(left(*values), "length"))


def test_with_no_gap_to_explain_the_room_for_one_is_given():
    rows = [left(-0.02, 0.03, "no evidence", 1.01), left(-0.2, 0.1, "no evidence", 0.99)]
    assert explained.gaps(rows, 0.05) == []
    assert "from 20% less to 10% more" in explained.nothing_to_explain(rows, "length")[0]


@pytest.mark.parametrize(
    ("before", "after", "verdict", "said"),
    [
        (0.7, 1.3, "higher", r"higher by 0\.60 .*0\.50 to 0\.70.* on the other side of parity"),
        (1.8, 1.3, "lower", r"lower by 0\.50 .*0\.40 to 0\.60.* nearer to parity"),
        (1.1, 1.3, "higher", "further from parity"),
        (1.1, 1.3, "mix", r"no such change is shown within items.* −0\.03 to 0\.04.* traffic"),
    ],
)
def test_compare_says_which_way_a_lift_moved(before, after, verdict, said):
    change = after - before
    values = {"difference": change, "difference_low": change - 0.1, "difference_high": change + 0.1}
    values |= {"within_low": -0.03, "within_high": 0.04, "is_flagged": before == 1.1}
    changed = row(review_lift=after, baseline_lift=before, verdict=verdict, **values)
    assert re.search(said, compared.sentence(changed, 0.05))
