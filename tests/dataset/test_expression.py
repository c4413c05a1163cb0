import duckdb
import pytest

from rfair_sql import RFairError
from rfair_sql._dataset.expression import Expression, as_order, split_alias


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("a + reviews.B desc, f(c, 'd, e')", [("a",), ("reviews", "b"), ("c",)]),
        ("Helpful Votes desc nulls last, x", [("helpful votes",), ("x",)]),
        ("name.lower() -- not, this\n", [("name",)]),
        ("[é, b][1]", [("é",), ("b",)]),
    ],
)
def test_the_columns_that_it_reads(text, paths):
    assert [each.path for each in Expression(text).mentions] == paths


def test_a_name_in_a_string_is_no_column():
    assert not Expression("title = 'text'").reads("text", "reviews")
    assert not Expression("items.text").reads("text", "reviews")
    assert Expression("len(reviews.text)").reads("text", "reviews")


def test_broken_sql_is_blamed_on_its_option():
    with pytest.raises(RFairError, match="utility is neither a column nor valid SQL"):
        _ = Expression("1 +", "utility").mentions


@pytest.mark.parametrize(
    ("text", "name", "expression"),
    [
        ("stars > 3 AS happy", "happy", "stars > 3"),
        ('a as "b as c"', "b as c", "a"),
        ('Screen 15" AS 2024', "2024", 'Screen 15"'),
        ("CAST(a AS INT)", "CAST(a AS INT)", "CAST(a AS INT)"),
        ("a = 'b as c'", "a = 'b as c'", "a = 'b as c'"),
    ],
)
def test_an_alias(text, name, expression):
    assert split_alias(text) == (name, expression)


def test_headings_are_quoted_beside_sql_that_holds_commas():
    columns = ["Age (years)", "a"]
    assert as_order("f(a, 1), Age (years) DESC", columns) == 'f(a, 1),"Age (years)" DESC'


def test_a_column_is_replaced_wherever_it_stands():
    order = Expression("t.a + length('a') desc, b").replacing({("t", "a"): "t.a::INT"})
    rows = duckdb.sql(f"SELECT a FROM (VALUES ('9', 1), ('10', 1)) t(a, b) ORDER BY {order}")
    assert rows.fetchall() == [("10",), ("9",)]
