import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._db import templates

# The names after EXCLUDE or REPLACE are a set, which DuckDB prints in any order.
MACROS = r"""
    SELECT function_name, parameters, comment,
        list_sort(regexp_extract_all(macro_definition, '\w+|\S')) AS tokens
    FROM duckdb_functions() WHERE function_name LIKE '%rfair%' AND database_name = 'memory'
    ORDER BY ALL"""


def test_connect_installs_the_macros_that_other_tests_get_as_copies(audit, request):
    request.getfixturevalue("real_install")
    with rfair_sql.connect() as real:
        installed = real.sql(MACROS).fetchall()
    assert {name for name, *_ in installed} == set(templates.macros())
    assert audit.sql(MACROS).fetchall() == installed


def test_two_audits_in_memory_share_nothing(audit):
    audit.sql("CREATE TABLE mine AS SELECT 1; CREATE OR REPLACE MACRO rfair_exposure(p) AS 7")
    with rfair_sql.connect() as other:
        assert other.sql("SELECT rfair_exposure(1)").fetchall() == [(1,)]
        with pytest.raises(RFairError, match="mine"):
            other.sql("FROM mine")
