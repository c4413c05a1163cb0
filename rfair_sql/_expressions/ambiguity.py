"""Refuses text in which a column's name, such as yes-no, is also an expression over others."""

from collections.abc import Collection

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call
from rfair_sql._db import templates
from rfair_sql._expressions.column_names import names_in
from rfair_sql._expressions.parser import value_of


def require_one_meaning(text: str, columns: Collection[str], *, is_order: bool) -> None:
    suspects = [name for _, _, name in names_in(text, columns) if not name.isidentifier()]
    if not suspects:
        return
    check = call("_rfair_ambiguity", text, is_order, suspects, list(columns))
    (macro,) = templates.macros_for("_rfair_ambiguity()")
    if found := value_of(f"{macro.replace('MACRO', 'TEMP MACRO', 1)} SELECT {check}"):
        raise RFairError(
            f"In {text}, {found['name']} is ambiguous: it is a column, and also an expression over "
            f"other columns. {found['advice']}"
        )
