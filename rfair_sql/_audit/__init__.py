"""The façade: `Audit` and its verbs, a file per topic. Signatures, and little else."""

from rfair_sql._dataset.expression import split_alias

__all__ = ["split_alias"]
