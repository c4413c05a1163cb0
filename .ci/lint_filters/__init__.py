"""What the templates get from Python. The filters are stand-ins, as SQLFluff has no real values."""

from rfair_sql._db.templates import GLOBALS

globals().update(GLOBALS)

SQLFLUFF_JINJA_FILTERS = {"identifier": lambda _: "some_name", "literal": lambda _: "'some text'"}
