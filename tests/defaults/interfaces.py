"""One question, asked of a saved database in Python, on the command line and in the shell."""

from itertools import cycle

import duckdb
import pytest

import rfair_sql
from rfair_sql._base.quoting import call
from rfair_sql._cli.option_groups import flag
from tests.support import invoke, read_table, shell

REFUSAL = (rfair_sql.RFairError, duckdb.Error)


def in_turn(names, cases):
    """As `parametrize`, for variants of one case: each goes to the next interface."""
    rows = [case if "," in names else [case] for case in cases]
    turns = zip(cycle(["macro", "python", "command"]), rows)
    return pytest.mark.parametrize(
        f"summary,{names}", [(interface, *row) for interface, row in turns], indirect=["summary"]
    )


# For a case that turns on the SQL alone, which all three interfaces share.
in_macro = pytest.mark.parametrize("summary", ["macro"], indirect=True)


def flags(options):
    return [flag(name) + f"={value}" * (value is not True) for name, value in options.items()]


def summaries(reviews, group_by, *, query=None, **options):
    """The summary at each interface, with no option but those of `load`."""
    database = reviews.with_name("saved.duckdb")
    with rfair_sql.connect() as audit:
        audit.load(reviews, **options)
        if query:
            audit.add_query(query)
        yield audit.summary(group_by).df()
    given = options | {"group_by": group_by, "db": database} | ({"query": query} if query else {})
    yield read_table(invoke("audit", reviews, "--format=csv", *flags(given)))
    yield shell(
        f"FROM {call('rfair_summary', 'rfair_ranked', group_by, query and 'rfair_queries')};",
        database,
    )


def lift(summary, group):
    (value,) = summary.exposure_lift[summary.group_name == group]
    return value
