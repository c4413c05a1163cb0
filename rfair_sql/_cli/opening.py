"""Opens the audit that a command works on."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.options import Database
from rfair_sql._errors import RFairError

if TYPE_CHECKING:
    from rfair_sql import Audit


@contextmanager
def opened(inputs: Inputs, database: Database, *, atomic: bool = True) -> Iterator["Audit"]:
    """An audit with the data loaded. If the block fails and is `atomic`, --db stays as it was.

    Labels are costly, so once inference has begun, they and the data that they label are kept.
    """
    from rfair_sql import connect

    db, inferring = database.db, inputs.inferring
    is_new = db is not None and not db.exists()
    if not inputs.reviews and (db is None or is_new):
        raise RFairError("Name a file of reviews, or a --db that holds some. Try: rfair demo")
    if not inputs.reviews and inputs != Inputs(reviews=inputs.reviews, inferring=inferring):
        raise RFairError("Options such as --order-by apply to a file of reviews. Name it again.")
    inferences = []
    try:
        with connect(
            db,
            memory_limit=database.memory_limit,
            threads=database.threads,
            temp_dir=database.temp_dir,
        ) as audit:
            change = audit._change if db and atomic else nullcontext
            with change():
                if inputs.reviews:
                    inputs.load(audit)
                if not (inferences := inferring.prepare(audit)):
                    yield audit
                    return
            inferring.run(audit, inferences, is_saved=db is not None)
            with change():
                yield audit
    except BaseException:
        if db and is_new and atomic and not inferences:
            db.unlink(missing_ok=True)
        raise


def add_groups(audit: "Audit", group_by: list[str] | None) -> list[str]:
    """Registers each --group-by, and returns the names; with none, those of every added group."""
    from rfair_sql._expressions import split_alias

    names = []
    for text in group_by or []:
        name, expression = split_alias(text)
        if name != text or audit._catalog.group(text) is None:
            audit.add_group(name, expression, replace=name not in names)
        names.append(name)
    names = names or [group.name for group in audit._catalog.groups]
    if not names:
        raise RFairError('Say whom to compare, as in --group-by stars or "stars > 3 AS happy".')
    return names


def input_paths(audit: "Audit", database: Database) -> list[str]:
    """The files that no output may replace."""
    return [*audit._catalog.dataset.paths, *([str(database.db)] if database.db else [])]
