from rfair_sql._db import chain
from rfair_sql._options.in_sql import OPTIONS


def test_a_statement_makes_only_the_stages_that_it_is_not_given():
    given = {"counted_rows": "'cells'", "query_rows": "'log'", "lists": "'lists'"}
    given |= {"has_snapshots": "FALSE", "is_sliced": "FALSE"}
    made = chain.in_macro("query_level", ["normalize"], given)
    assert [line.split()[0] for line in made.ctes.splitlines() if " AS " in line] == [
        "_rfair_the_attention_sums",
        "_rfair_the_weights",
        "_rfair_the_query_sums",
    ]
    assert "_rfair_query_sums('cells', 'lists', '_rfair_the_weights')" in made.ctes
    assert made.call.endswith('"normalize", FALSE, FALSE)')


def test_no_stage_has_the_name_of_an_option():
    assert not chain.stages().keys() & OPTIONS.keys()
