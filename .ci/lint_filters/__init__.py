"""What the templates get from Python. The filters are stand-ins, as SQLFluff has no real values."""

from rfair_sql._db.chain import Statement, in_macro
from rfair_sql._db.templates import GLOBALS


class _Unnested(Statement):
    """The same CTEs in one WITH. Nested, they are too deep for SQLFluff's parser."""

    def __str__(self) -> str:
        return f"WITH {self.ctes}\n\n" * bool(self.steps) + f"SELECT * FROM {self.call}"


globals().update(GLOBALS, chain=lambda *arguments: _Unnested(**vars(in_macro(*arguments))))

SQLFLUFF_JINJA_FILTERS = {"identifier": lambda _: "some_name", "literal": lambda _: "'some text'"}
