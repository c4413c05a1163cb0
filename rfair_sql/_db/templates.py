"""Renders the Jinja templates in `sql/`."""

import hashlib
import os
import re
from functools import cache
from graphlib import TopologicalSorter

import jinja2

from rfair_sql import __version__
from rfair_sql._base.inputs import PARQUET_NAMES
from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.shipped import PACKAGE, shipped
from rfair_sql._db import chain
from rfair_sql._options.in_sql import parameters, per_review
from rfair_sql._options.loading import REVIEWER_COLUMNS
from rfair_sql._options.measuring import ATTENTION, DEPTHS, PAPER_STAGES, TOP_ITEMS, TOP_K
from rfair_sql._options.sql_help import rows_of

_LINTER_NOTE = re.compile(r" -- noqa:.*")


def _help_rows() -> str:
    rows = []
    for path in sorted(shipped("sql").glob("api/rfair_*.sql")):
        is_own = path.stem == "rfair_help"
        text = path.read_text(encoding="utf-8") if is_own else _rendered(f"api/{path.name}", {})
        rows += [f"({', '.join(map(literal, row))})" for row in rows_of(path.stem, text)]
    return ",\n    ".join(rows)


GLOBALS = {
    "REVIEWER_COLUMNS": REVIEWER_COLUMNS,
    "ATTENTION": ATTENTION,
    "DEPTHS": DEPTHS,
    "PAPER_STAGES": PAPER_STAGES,
    "PARQUET_NAMES": PARQUET_NAMES,
    "TOP_ITEMS": TOP_ITEMS,
    "TOP_K": TOP_K,
    "WITHOUT_TOTALS": {name: literal(each) for name, each in chain.WITHOUT_TOTALS.items()},
    "chain": chain.in_macro,
    "help_rows": _help_rows,
    "parameters": parameters,
    "per_review": per_review,
}


@cache
def _environment() -> jinja2.Environment:
    # Compiling templates takes as long as a small audit, so they are cached with the .pyc files.
    folder = PACKAGE / "__pycache__"
    environment = jinja2.Environment(
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(folder))
        if os.access(folder, os.W_OK)
        else None,
        loader=jinja2.FileSystemLoader(shipped("sql")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(identifier=identifier, literal=literal)
    environment.globals.update(GLOBALS)
    return environment


def render(template: str, /, **values: object) -> str:
    """A file of `sql/templates/`."""
    return _rendered(f"templates/{template}", values)


def script() -> str:
    """The macros as a SQL script, for the DuckDB shell."""
    return "\n\n".join([f"-- The macros of rfair-sql {__version__}", *macros().values()]) + "\n"


@cache
def digest() -> str:
    return hashlib.sha256(script().encode()).hexdigest()[:16]


@cache
def macros() -> dict[str, str]:
    """The definition of each macro by name, every one after those that it calls.

    A macro is a file named after it, `rfair_*.sql` or `_rfair_*.sql`, anywhere under `sql/`.
    """
    root = shipped("sql")
    texts = {
        path.stem: _LINTER_NOTE.sub("", _rendered(path.relative_to(root).as_posix(), {}))
        for path in sorted(root.rglob("*rfair_*.sql"))
    }
    calls = {name: sorted(_macros_named(text, texts) - {name}) for name, text in texts.items()}
    return {name: texts[name] for name in TopologicalSorter(calls).static_order()}


def macros_for(sql: str) -> list[str]:
    """The definitions of the macros that some SQL calls, and of those that they call."""
    needed = _macros_named(sql, macros())
    for name, text in reversed(macros().items()):
        if name in needed:
            needed |= _macros_named(text, macros())
    return [text for name, text in macros().items() if name in needed]


def _rendered(path: str, values: dict[str, object]) -> str:
    return _environment().get_template(path).render(**values).strip()


def _macros_named(sql: str, known: dict[str, str]) -> set[str]:
    code = re.sub(r"(?m)^\s*--.*$", "", sql)
    return set(re.findall(r"\b(_?rfair_\w+)\(", code)) & known.keys()
