"""Opens the audit that a command works on."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import rfair_sql
from rfair_sql._base.errors import RFairError
from rfair_sql._cli.option_groups import given
from rfair_sql._cli.options import Database, Inputs
from rfair_sql._options.loading import LoadOptions

if TYPE_CHECKING:
    from rfair_sql import Audit


@contextmanager
def opened(inputs: Inputs, database: Database, *, adds_inferred: bool = True) -> Iterator["Audit"]:
    """An audit with the data loaded. If the block fails, --db stays as it was.

    Labels are costly, so once inference has begun, they and the data that they label are kept.
    Without `adds_inferred`, --infer is left to the block.
    """
    from rfair_sql._audit import connect_unsaved, is_writable, remove_if_empty

    db, reviews, inferring = database.db, inputs.reviews, inputs.inferring
    is_new = db is not None and not db.expanduser().exists()
    if not reviews and (db is None or is_new):
        raise RFairError("Name a file of reviews, or a --db that holds some. Try: rfair demo")
    if not reviews and set(given(LoadOptions, inputs.options)) - {"--ties"}:
        raise RFairError("Options such as --order-by apply to a file of reviews. Name it again.")
    is_read_only = db is not None and not is_new and not is_writable(db)
    if is_read_only and reviews:
        raise RFairError(f"{db} cannot be written to, so it takes no new reviews. Name another.")
    try:
        with (
            connect_unsaved(db, database.limits)
            if db and is_read_only
            else rfair_sql.connect(db, **database.limits)
        ) as audit:
            with audit.transaction() if db or inferring.infer else nullcontext():
                if reviews:
                    audit.load(reviews[0] if len(reviews) == 1 else reviews, **inputs.options)
                if not inferring.infer:
                    yield audit
                    return
                if adds_inferred:
                    inferring.add_to(audit, is_saved=db is not None and not is_read_only)
            with audit.transaction() if db and adds_inferred else nullcontext():
                yield audit
    except BaseException:
        if db and is_new:
            remove_if_empty(db)
        raise


def add_groups(audit: "Audit", group_by: list[str] | None) -> list[str]:
    """Registers each --group-by, and returns the names; with none, those of every added group."""
    from rfair_sql._audit import split_alias

    names: list[str] = []
    for text in group_by or []:
        name, expression = split_alias(audit, text)
        if name != text or text.lower() not in map(str.lower, audit.groups):
            audit.add_group(name, expression, replace=name not in names)
        names.append(name)
    if not (names := names or audit.groups):
        raise RFairError(
            'Say whom to compare, as in --group-by stars or "stars > 3 AS happy". With no suspect, '
            "run rfair discover on the same files, which searches for one."
        )
    return names
