"""Turns DuckDB's complaint about a query into one about the option that caused it."""

import re
from collections.abc import Collection, Mapping

from rfair_sql._base.errors import RFairError, suggest
from rfair_sql._db.engine import Engine

_MISSING = re.compile(
    r'(?:Referenced column|does not have a column named|Could not find key) "+(.+?)"+(?: |$)'
    r"|Referenced column (.+?) not found",
    re.M,
)


def require_valid(
    engine: Engine, select: str, options: Mapping[str, str | None], columns: Collection[str]
) -> None:
    """Binds a query without running it. A missing column gets the nearest of `columns` offered."""
    try:
        engine.columns(select)
    except RFairError as error:
        raise blamed(error, options, columns) from error


def blamed(
    error: RFairError, options: Mapping[str, str | None], columns: Collection[str]
) -> RFairError:
    given = {option: text for option, text in options.items() if text is not None}
    if missing := _MISSING.search(str(error)):
        name = missing[1] or missing[2]
        option = next((o for o, text in given.items() if name.lower() in text.lower()), "An option")
        return RFairError(
            f"{option} names the column '{name}', which is not there. {suggest(name, columns)}"
        )
    listed = "; ".join(f"{option}: {text}" for option, text in given.items())
    return RFairError(f"{str(error).splitlines()[0]}\nIn {listed}")
