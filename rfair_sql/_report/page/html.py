"""Turns sections of sentences, tables and charts into one page that needs nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from rfair_sql._base.words import harmless
from rfair_sql._report.text.tables import Table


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
    is_folded: bool = False


def render(*, edit: Callable[[str], str], **values: object) -> str:
    """`edit` sees every text that goes into the page."""
    return _environment().get_template("report.html").render(edit=edit, **values)


def fragment(*sections: Section, next_step: tuple[str, str] | None = None) -> str:
    """For a notebook, whose own styles apply. `next_step` is a purpose and its code."""
    template = _environment().get_template("fragment.html")
    return template.render(sections=sections, next_step=next_step)


def _drawn(chart: Any) -> list[Markup]:
    from rfair_sql._report.charts.theme import panel_svgs

    # Vega has escaped every label.
    return [Markup(panel) for panel in panel_svgs(chart)]


@jinja2.pass_context
def _as_text(context: jinja2.runtime.Context, value: object) -> object:
    edit = context.get("edit", str)
    return Markup(edit(value)) if isinstance(value, Markup) else harmless(edit(str(value)))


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
