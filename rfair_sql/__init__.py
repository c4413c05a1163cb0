"""Measure, test and repair how fairly rankings expose groups of reviewers, in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rfair_sql._base.errors import RFairError, RFairWarning

if TYPE_CHECKING:
    from rfair_sql._audit.audit import Audit, connect, install, script
    from rfair_sql._generate.rankings import generate_rankings
    from rfair_sql._generate.reviews import generate_reviews
    from rfair_sql._report.findings import Findings
    from rfair_sql._report.reranking.result import Reranking
    from rfair_sql._report.text.answers import Answer

__version__ = "0.3.0"
__all__ = [
    "Answer",
    "Audit",
    "Findings",
    "RFairError",
    "RFairWarning",
    "Reranking",
    "connect",
    "generate_rankings",
    "generate_reviews",
    "install",
    "script",
]

# Imported on first use, so that `rfair --help` does not wait for DuckDB.
_HOMES = {
    "Answer": "_report.text.answers",
    "Audit": "_audit.audit",
    "Reranking": "_report.reranking.result",
    "Findings": "_report.findings",
    "script": "_audit.audit",
    "connect": "_audit.audit",
    "generate_rankings": "_generate.rankings",
    "generate_reviews": "_generate.reviews",
    "install": "_audit.audit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
