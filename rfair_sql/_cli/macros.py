"""`rfair sql` and `rfair install`: the macros, for the stock DuckDB shell."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from rfair_sql import __version__
from rfair_sql._cli.messages import say


def sql() -> None:
    """Print the macros as a SQL script.

    \b
    rfair sql > rfair.sql
    duckdb -cmd ".read rfair.sql"
    """
    from rfair_sql._templates import macros

    script = "\n\n".join([f"-- The macros of rfair-sql {__version__}", *macros().values()])
    sys.stdout.buffer.write(f"{script}\n".encode())


def install(
    database: Annotated[Path, Argument(help="A DuckDB file. It is created if need be.")],
) -> None:
    """Store the macros in a database, or bring them up to date."""
    from rfair_sql import connect

    with connect(database) as audit, audit._change():
        pass
    say(f"The macros are in {database}.")
