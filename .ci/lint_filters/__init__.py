"""What the templates get from Python. The filters are stand-ins, as SQLFluff has no real values."""

from rfair_sql._db.chain import Statement
from rfair_sql._db.templates import GLOBALS


def _unnested(self: Statement) -> str:
    """The same CTEs in one WITH. Nested, they are too deep for SQLFluff's parser."""
    return f"WITH {self.ctes}\n\n" * bool(self.steps) + f"SELECT * FROM {self.call}"


Statement.__str__ = _unnested
globals().update(GLOBALS)

SQLFLUFF_JINJA_FILTERS = {"identifier": lambda _: "some_name", "literal": lambda _: "'some text'"}
