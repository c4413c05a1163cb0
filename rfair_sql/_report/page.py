"""Turns sections of sentences, tables and charts into one page that needs nothing else."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from rfair_sql._errors import RFairError
from rfair_sql._output import check_destination
from rfair_sql._report.tables import Table
from rfair_sql._report.words import harmless


@dataclass(frozen=True)
class Figure:
    """An Altair chart under a title, with a caption that says how to read it."""

    title: str
    caption: str
    chart: Any
    half_width: bool = False


@dataclass(frozen=True)
class Section:
    """A part of the report. Its parts, of which a text is a paragraph, are shown in order."""

    title: str
    parts: Sequence[str | Table | Figure]


def check_page(path: str | os.PathLike[str], inputs: Collection[str] = ()) -> None:
    check_destination(os.fspath(path), inputs)
    if not os.fspath(path).lower().endswith((".html", ".htm")):
        raise RFairError(
            f"A report is a web page, so end {path} in .html. A browser prints it to PDF."
        )


def render(**values: object) -> str:
    return _environment().get_template("report.html").render(**values)


def _drawn(chart: Any) -> list[Markup]:
    from rfair_sql._report.theme import panel_svgs

    # Vega has escaped every label.
    return [Markup(panel) for panel in panel_svgs(chart)]


def _as_text(value: object) -> object:
    return value if isinstance(value, Markup) else harmless(value)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["drawn"] = _drawn
    environment.tests["table"] = lambda part: isinstance(part, Table)
    return environment
