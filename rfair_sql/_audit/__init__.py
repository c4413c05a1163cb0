"""The façade: `Audit` and its methods, a file per topic. Signatures, and little else."""

from rfair_sql._audit.commands import (
    connect_unsaved,
    files_read,
    findings_and_report,
    loading_of,
    print_account,
    print_as_story,
    reranked_sql,
    spell_next_steps,
    split_alias,
)
from rfair_sql._db.database import is_writable, remove_if_empty

__all__ = [
    "connect_unsaved",
    "files_read",
    "findings_and_report",
    "is_writable",
    "loading_of",
    "print_account",
    "print_as_story",
    "remove_if_empty",
    "reranked_sql",
    "spell_next_steps",
    "split_alias",
]
