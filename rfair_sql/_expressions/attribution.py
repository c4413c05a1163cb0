"""Turns DuckDB's complaint about a query into one about the option that caused it."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._db.engine import Engine
from rfair_sql._io import Reading, hint_for

_MISSING = re.compile(
    r'(?:Referenced column|does not have a column named|Could not find key) "+(.+?)"+(?: |$)'
    r"|Referenced column (.+?) not found",
    re.M,
)


class MissingColumnError(RFairError):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


@contextmanager
def with_hints(engine: Engine, readings: Mapping[str, Reading]) -> Iterator[None]:
    """To the error on a missing column, adds how the reviews' file might be read instead."""
    try:
        yield
    except MissingColumnError as error:
        columns = list(engine.columns("FROM rfair_reviews"))
        if hint := hint_for(readings["reviews"], error.column, columns):
            raise RFairError(f"{error} {hint}") from error
        raise


def require_valid(
    engine: Engine, select: str, options: Mapping[str, str | None], columns: Collection[str]
) -> None:
    """Binds a query without running it. A missing column gets the nearest of `columns` offered."""
    try:
        engine.columns(select)
    except RFairError as error:
        raise attributed(error, options, columns) from error


def attributed(
    error: RFairError, options: Mapping[str, str | None], columns: Collection[str]
) -> RFairError:
    given = {option: text for option, text in options.items() if text is not None}
    if missing := _MISSING.search(str(error)):
        name = missing[1] or missing[2]
        option = next((o for o, text in given.items() if name.lower() in text.lower()), "An option")
        advice = suggest(name, columns)
        return MissingColumnError(
            f"{option} names the column '{name}', which is not there. {advice}", name
        )
    listed = "; ".join(f"{option}: {text}" for option, text in given.items())
    return RFairError(f"{str(error).splitlines()[0]}\nIn {listed}")
