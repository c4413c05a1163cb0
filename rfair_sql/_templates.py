"""Renders the Jinja templates in `sql/`."""

import os
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import jinja2

from rfair_sql._quoting import identifier, literal

_PACKAGE = Path(__file__).parent
_LINTER_NOTE = re.compile(r" -- noqa:.*")


def shipped(folder: str) -> Path:
    """`sql/` or `datasets/`: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


@cache
def _environment() -> jinja2.Environment:
    # Compiling the templates takes as long as a small audit, so they are kept with the .pyc files.
    kept = _PACKAGE / "__pycache__"
    environment = jinja2.Environment(
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(kept))
        if os.access(kept, os.W_OK)
        else None,
        loader=jinja2.FileSystemLoader(shipped("sql")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(identifier=identifier, literal=literal)
    return environment


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(**values).strip()


@cache
def macros() -> dict[str, str]:
    """The definition of each macro by name, every one after those that it calls.

    A macro is a file named after it, `rfair_*.sql` or `_rfair_*.sql`, anywhere under `sql/`.
    """
    root = shipped("sql")
    texts = {
        path.stem: _LINTER_NOTE.sub("", render(path.relative_to(root).as_posix()))
        for path in sorted(root.rglob("*rfair_*.sql"))
    }
    calls = {name: sorted(_macros_named(text, texts) - {name}) for name, text in texts.items()}
    return {name: texts[name] for name in TopologicalSorter(calls).static_order()}


def _macros_named(sql: str, known: dict[str, str]) -> set[str]:
    code = re.sub(r"(?m)^\s*--.*$", "", sql)
    return set(re.findall(r"\b(_?rfair_\w+)\(", code)) & known.keys()
