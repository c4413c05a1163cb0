"""One question, put to the macro, to Python and to the command line."""

from functools import cache

import pytest
from typer.testing import CliRunner

import rfair_sql
from rfair_sql._base.quoting import call
from rfair_sql._cli import app
from rfair_sql._cli.option_groups import flag
from rfair_sql._options.loading import LoadOptions
from tests.support import read_table, with_macros

shared_macros = cache(with_macros)


def in_macro(source, group_by, options):
    select = call("rfair_summary", source, group_by, **options)
    return shared_macros().execute(f"FROM {select}").df()


def in_python(source, group_by, options):
    loading = {name: options.pop(name) for name in options.keys() & LoadOptions.__annotations__}
    with rfair_sql.connect() as audit:
        audit.load(source, **loading)
        return audit.summary(group_by, **options).df()


def in_command(source, group_by, options):
    arguments = ["audit", source, "--group-by", group_by, "--format", "csv"]
    for name, value in options.items():
        values = value if isinstance(value, list) else [value]
        arguments += [flag(name)] if value is True else [f"{flag(name)}={each}" for each in values]
    return read_table(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)


INTERFACES = {"macro": in_macro, "python": in_python, "command": in_command}


@pytest.fixture(params=INTERFACES)
def summary(request, tmp_path):
    """The summary of a frame. Frames among the options are saved as files too."""

    def saved(name, value):
        if not hasattr(value, "to_parquet"):
            return value
        value.to_parquet(path := str(tmp_path / f"{name}.parquet"))
        return path

    def summary(reviews, group_by, **options):
        options = {name: saved(name, value) for name, value in options.items()}
        return INTERFACES[request.param](saved("reviews", reviews), group_by, options)

    return summary
