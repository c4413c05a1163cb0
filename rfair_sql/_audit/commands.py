"""What the command line needs beyond the public methods."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from rfair_sql._audit.audit import Audit, connect
from rfair_sql._catalog import codec
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.database import overlay
from rfair_sql._expressions import expression
from rfair_sql._options.loading import LimitOptions, StrPath
from rfair_sql._report.text.printing import printer


@contextmanager
def connect_unsaved(path: StrPath, limits: LimitOptions) -> Iterator[Audit]:
    """An audit of a database that cannot be written to. New groups and queries last for the run."""
    spilling = limits | {"temp_dir": limits["temp_dir"] or tempfile.gettempdir()}
    with overlay(path) as connection, connect(connection, thorough=True, **spilling) as audit:
        yield audit


def split_alias(audit: Audit, text: str) -> tuple[str, str]:
    """The name and expression of `expression AS name`, unless the AS is part of a heading."""
    return expression.split_alias(text, Ranking(audit._engine, audit._catalog.dataset).every_column)


def last_top_k(audit: Audit, given: int | None) -> int | None:
    """The last --top-k that was given for the loaded data. The database keeps a new one."""
    catalog = audit._catalog
    if given is not None and given != catalog.last_top_k:
        catalog.last_top_k = given
        codec.write(audit._engine, catalog)
    return catalog.last_top_k


def print_account(account: str, format: str) -> None:
    printer(format).print_preformatted(account)
