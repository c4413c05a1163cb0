"""The `rfair` command. Its modules import DuckDB only once a command runs, so help is quick."""

import logging
import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from rfair_sql import __version__
from rfair_sql._base.errors import RFairError, RFairWarning
from rfair_sql._base.messages import NOTES, say
from rfair_sql._cli.commands import (
    ask,
    audit,
    demo,
    discover,
    generate,
    label,
    macros,
    metrics,
    rerank,
)
from rfair_sql._cli.pipes import outlast_readers
from rfair_sql._cli.sections import SectionedCommand
from rfair_sql._cli.stopping import stop_promptly, was_stopped

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("demo", short_help="Audit a small synthetic platform. Start here.")(demo.demo)
for command, purpose in {
    audit.audit: "Measure how fairly exposure falls on groups of reviewers.",
    discover.discover: "Search for a gap that nobody named.",
    ask.explain: "Test whether covariates account for a gap.",
    ask.compare: "Test whether lifts differ between slices.",
    ask.perceived: "Measure the rating that readers take away.",
    label.sample: "Draw reviews to label.",
    label.estimate: "Estimate lifts from a labelled sample.",
    metrics.metrics: "Measure flat rankings and search runs.",
    rerank.rerank: "Reorder reviews to close a gap.",
}.items():
    app.command(cls=SectionedCommand, short_help=purpose)(command)
app.add_typer(generate.app, name="generate")
app.command("sql")(macros.sql)
app.command("install")(macros.install)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rfair {__version__}")
        raise typer.Exit


@app.callback()
def _rfair(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Measure whose reviews get read, test whether a gap is more than chance, and close it.

    Start with `rfair demo`. Exit status: 0 on success, 1 when a gate fails, 2 on bad input.
    """
    NOTES.setLevel(logging.INFO)
    NOTES.handlers = [logging.StreamHandler(sys.stderr)]


def _run() -> None:
    try:
        app()
    except (Exception, KeyboardInterrupt):
        if was_stopped.is_set():
            sys.exit(128 + signal.SIGINT)
        raise


def main() -> None:
    stop_promptly()
    outlast_readers()
    warnings.simplefilter("always", RFairWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    try:
        _run()
    except RFairError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except SystemExit as ending:
        if ending.code == 128 + signal.SIGINT:
            say("Interrupted. Nothing was left half-written.")
        raise
    except OSError as error:
        where = f": {os.fsdecode(error.filename)}" if error.filename else ""
        say(f"Error: {error.strerror or error}{where}")
        sys.exit(2)
