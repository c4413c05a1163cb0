import pytest

from rfair_sql._base import words


@pytest.mark.parametrize(
    "ordered",
    [
        ["1-5", "6-20", "21-50", "51-100", "100-500", "500+", "unknown"],
        ["0", "1-5", "6-10", "10+"],
        ["up to 5", "over 5 to 20", "over 20", "unknown"],
        ["up to -1.5", "over -1.5 to 0", "over 0"],
        ["<18", "18-24", "25-64", ">64"],
        ["-10", "-2", "1.25", "1.5", "10.0"],
        ["2019-12", "2020-2", "2020-10"],
        ["", "7", "apple", "Banana", "g2", "g10", "zebra", "unknown"],
    ],
)
def test_groups_sort_naturally(ordered):
    assert words.in_natural_order(reversed(ordered)) == ordered


def test_characters_that_act_on_a_display_are_spelt_out():
    assert words.harmless("é\x1b[2J\n\u202e日本") == "é\\x1b[2J\\n\\u202e日本"


@pytest.mark.parametrize(
    ("lift", "text"),
    [(1.18, "+18%"), (0.976, "−2.4%"), (1.0001, "0.0%"), (0.002, "−99.8%"), (0, "−100%")],
)
def test_a_gap_is_rounded_without_misleading(lift, text):
    assert words.signed_gap(lift) == text
