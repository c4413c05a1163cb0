"""The verbs of `Audit`, a class per topic."""
