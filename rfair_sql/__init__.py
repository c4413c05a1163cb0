"""Measure, test and repair how fairly rankings expose groups of reviewers, in DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rfair_sql._errors import RFairError, RFairWarning

if TYPE_CHECKING:
    from rfair_sql._audit import Audit, connect, install

__version__ = "0.1.0"
__all__ = ["Audit", "RFairError", "RFairWarning", "connect", "install"]

# Imported on first use, so that `rfair --help` does not wait for DuckDB.
_HOMES = {"Audit": "_audit", "connect": "_audit", "install": "_audit"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
