"""The same as in `sql/flat/steps.jinja`."""

P = 0.1
DECAY = 0.9
