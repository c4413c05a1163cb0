"""What the command line needs beyond the public methods."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from rfair_sql._audit.audit import Audit, connect
from rfair_sql._base.inputs import Input
from rfair_sql._base.quoting import identifier, printable
from rfair_sql._base.steps import Spelling
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.database import overlay
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions import expression
from rfair_sql._options.loading import LimitOptions, StrPath
from rfair_sql._options.measuring import FindingsOptions, GroupBy
from rfair_sql._report.findings import Findings
from rfair_sql._report.text.printing import printer
from rfair_sql._report.text.tables import summary_tables
from rfair_sql._resolve.searches import Queries


@contextmanager
def connect_unsaved(path: StrPath, limits: LimitOptions) -> Iterator[Audit]:
    """An audit of a database that cannot be written to. New groups and queries last for the run."""
    spilling = limits | {"temp_dir": limits["temp_dir"] or tempfile.gettempdir()}
    with overlay(path) as connection, connect(connection, **spilling) as audit:
        yield audit


def split_alias(audit: Audit, text: str) -> tuple[str, str]:
    """The name and expression of `expression AS name`, unless the AS is part of a column name."""
    return expression.split_alias(text, Ranking(audit._engine, audit._catalog.dataset).every_column)


def files_read(audit: Audit, *sources: object) -> list[Input]:
    """From here on, the audit counts these sources among its inputs."""
    audit._sources.add(*sources)
    return audit._files_read()


def findings_and_report(
    audit: Audit,
    group_by: GroupBy | None = None,
    queries: Queries = None,
    *,
    compare_order: Sequence[str] = (),
    report: StrPath | None,
    title: str | None = None,
    is_read: bool = True,
    **options: Unpack[FindingsOptions],
) -> Findings:
    """The findings, and from the same ranking their report, if it has a path."""
    return audit._findings(
        group_by, queries, compare_order, options, report=report, title=title, is_read=is_read
    )


def spell_next_steps(audit: Audit, spelling: Spelling) -> None:
    audit._spelling = spelling


def reranked_sql(audit: Audit, order_by: str, dialect: str) -> str:
    """A query for the reviews in a policy's order. Like the rows, it shows no inferred label."""
    catalog = audit._catalog
    inferred = ", ".join(identifier(group.name) for group in catalog.groups if group.method)
    columns = f"* EXCLUDE ({inferred})" if inferred and dialect == "duckdb" else "*"
    lists = "item_id, snapshot" if catalog.dataset.layout.snapshot else "item_id"
    return printable(f"SELECT {columns} FROM rfair_ranked\nORDER BY {lists},\n{order_by};")


def loading_of(policy: str) -> dict[str, str]:
    """The options of `load` that a policy's file records."""
    from rfair_sql._rerank import policy_table, recorded

    with connect() as audit, Scratch(audit._engine) as scratch:
        table = policy_table.relation_of(scratch, policy)
        recorded.require_plain(fit := policy_table.recorded(audit._engine, table))
    texts = next(iter(fit.values()), {})
    found = {name: texts[name] for name in policy_table.LAYOUT if name in texts}
    return {name: sql for name, sql in found.items() if (name, sql) != ("order_by", "position")}


def print_as_story(findings: Findings) -> None:
    """The tables first, so that what was found stands last, above the next command."""
    terminal = printer("table")
    for table in summary_tables(findings._digest.shown, compact=True):
        terminal.print_text_table(table)
        print()
    terminal.print_sentences([findings.headline], style="bold")
    terminal.print_sentences(findings._in_brief(), bullet="- ")
    terminal.print_next_step(*findings._steps.spelt())


def print_account(account: str, format: str) -> None:
    printer(format).print_preformatted(account)
