"""Measure, test and repair how fairly rankings expose groups of reviewers, in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rfair_sql._errors import RFairError, RFairWarning

if TYPE_CHECKING:
    from rfair_sql._audit import Audit, connect, install
    from rfair_sql._generate.rankings import generate_rankings
    from rfair_sql._generate.reviews import generate_reviews
    from rfair_sql._rerank.result import Reranking

__version__ = "0.1.0"
__all__ = [
    "Audit",
    "RFairError",
    "RFairWarning",
    "Reranking",
    "connect",
    "generate_rankings",
    "generate_reviews",
    "install",
]

# Imported on first use, so that `rfair --help` does not wait for DuckDB.
_HOMES = {
    "Audit": "_audit",
    "Reranking": "_rerank.result",
    "connect": "_audit",
    "generate_rankings": "_generate.rankings",
    "generate_reviews": "_generate.reviews",
    "install": "_audit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
