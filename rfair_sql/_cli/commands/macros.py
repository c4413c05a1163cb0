"""`rfair sql` and `rfair install`: the macros, for the stock DuckDB shell."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

import rfair_sql
from rfair_sql._base.messages import say


def sql() -> None:
    """Print the macros as a SQL script.

    \b
    rfair sql > rfair.sql
    duckdb -cmd ".read rfair.sql"
    """
    sys.stdout.buffer.write(rfair_sql.script().encode())


def install(
    database: Annotated[Path, Argument(help="A DuckDB file. It is created if need be.")],
) -> None:
    """Store the macros in a database, or bring them up to date."""
    with rfair_sql.connect(database) as audit, audit.transaction():
        pass
    say(f"The macros are in {database}.")
