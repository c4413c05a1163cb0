import duckdb
import pytest

from rfair_sql import RFairError
from rfair_sql._expressions.expression import Expression, as_order, split_alias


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


def test_broken_sql_is_attributed_to_its_option():
    with pytest.raises(RFairError, match=r"^utility.*valid SQL: 1 \+"):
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


def test_column_names_are_quoted_beside_sql_that_holds_commas():
    columns = ["Age (years)", "a"]
    assert as_order("f(a, 1), Age (years) DESC", columns) == 'f(a, 1),"Age (years)" DESC'


def test_a_column_is_replaced_wherever_it_stands():
    order = Expression("t.a + length('a') desc, b").replacing({("t", "a"): "t.a::INT"})
    rows = duckdb.sql(f"SELECT a FROM (VALUES ('9', 1), ('10', 1)) t(a, b) ORDER BY {order}")
    assert rows.fetchall() == [("10",), ("9",)]


NAMES = ["Helpful Votes", "2024", "Identifies as female", 'Screen 15"', "at", "end", "votes"]
NAMES += ["Reviewer's age", "Age (years)", "City, State", "user.name", "a-b", "a", "b"]


@pytest.mark.parametrize(
    ("typed", "sql"),
    [
        ("helpful  votes + 1", '"Helpful Votes" + 1'),
        ("log2(reviews.Helpful Votes) desc", 'log2(reviews."Helpful Votes") desc'),
        ("2024 desc", '"2024" desc'),
        ("2024 = 'gold'", "\"2024\" = 'gold'"),
        ("Identifies as female = 'Helpful Votes'", "\"Identifies as female\" = 'Helpful Votes'"),
        ('Screen 15" > 1, votes', '"Screen 15""" > 1,"votes"'),
        ("Reviewer's age + Age (years)", '"Reviewer\'s age" + "Age (years)"'),
        (
            "lower(City, State) desc, user.name || 'x'",
            'lower("City, State") desc,"user.name" || \'x\'',
        ),
        ("year(at)", 'year("at")'),
        ("CASE WHEN end > 1 THEN 1 END", 'CASE WHEN "end" > 1 THEN 1 END'),
        ("a - b + 1", "a - b + 1"),
        ('"Helpful Votes" + 20240', '"Helpful Votes" + 20240'),
    ],
)
def test_a_column_name_works_as_typed_inside_an_expression(typed, sql):
    assert as_order(typed, NAMES) == sql


def test_a_number_that_is_also_a_column_name_is_never_taken_silently():
    with pytest.warns(UserWarning, match=r'2024.*number.*"2024"'):
        assert as_order("votes - 2024", NAMES) == "votes - 2024"


def test_as_in_a_column_name_is_no_alias():
    assert split_alias("Identifies as female", NAMES) == ("Identifies as female",) * 2
    assert split_alias("Identifies as female as f", NAMES) == ("f", "Identifies as female")
