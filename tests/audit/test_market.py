"""A synthetic market at all three interfaces, against results computed elsewhere."""

import duckdb
import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql._base.quoting import call
from rfair_sql._cli import app
from rfair_sql._cli.option_groups import flag
from rfair_sql._options.declaring import picked
from rfair_sql._options.loading import LoadOptions
from tests import market
from tests.support import assert_same_table, read_table, shell

CASES = pytest.mark.parametrize("name", market.CASES)


@CASES
def test_in_python(audit, name):
    method, source, options, wanted = market.case(name)
    loading = picked(LoadOptions, options)
    audit.load(source, **loading)
    table = getattr(audit, method)(**{k: v for k, v in options.items() if k not in loading})
    assert_same_table(table.df(), wanted, tolerance=1e-6)


@pytest.mark.parametrize("name", ["pooled", "explain", "slices", "impressions"])
def test_on_the_command_line(name):
    method, source, options, wanted = market.case(name)
    arguments = [method.replace("summary", "audit"), source, "--format=csv"]
    for option, value in options.items():
        values = value if isinstance(value, list) else [value]
        arguments += [flag(option) + ("" if each is True else f"={each}") for each in values]
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert_same_table(read_table(done.stdout), wanted, tolerance=1e-6)


@CASES
def test_in_the_shell(name, tmp_path):
    method, source, options, wanted = market.case(name)
    if log := options.pop("impressions", None):
        counts = f"SELECT {options.pop('review_id')}, count(*) AS views FROM '{log}' GROUP BY ALL"
        joined = f"FROM '{source}' LEFT JOIN ({counts}) USING (review_id)"
        source, options["exposure"] = str(tmp_path / "seen.parquet"), "views"
        duckdb.sql(joined).write_parquet(source)
    required = ["group_by", "given", "value"] + ["slice_by", "baseline"] * (method == "compare")
    arguments = [options.pop(each) for each in required if each in options]
    select = call(f"rfair_{method}", source, *arguments, **options)
    assert_same_table(shell(f"{rfair_sql.script()}FROM {select};"), wanted, tolerance=1e-6)
