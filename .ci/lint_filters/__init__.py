"""Stand-ins for the templates' filters, so that SQLFluff can render them without real values."""

SQLFLUFF_JINJA_FILTERS = {"identifier": lambda _: "some_name", "literal": lambda _: "'some text'"}
