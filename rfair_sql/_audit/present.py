"""The methods that show results. Their `options` are those of `summary`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.charts import Charts
from rfair_sql._audit.session import Session
from rfair_sql._options.declaring import spelt_out
from rfair_sql._options.loading import StrPath
from rfair_sql._options.measuring import FindingsOptions, GroupBy, SummaryOptions
from rfair_sql._report import fetching, orders
from rfair_sql._report.findings import Findings
from rfair_sql._report.page.disclosure import check_report
from rfair_sql._resolve import totals
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import settings_of


class PresentMethods(Session):
    @property
    def charts(self) -> Charts:
        """Altair charts: `lift`, `slices`, `perceived`, `boxes` and others."""
        return Charts(self)

    @spelt_out
    def compare_orders(
        self,
        group_by: GroupBy | None,
        order_by: str | Sequence[str],
        queries: Queries = None,
        *,
        baseline: str | None = None,
        **options: Unpack[SummaryOptions],
    ) -> DuckDBPyRelation:
        """The summary under each order of reviews, beside the utility that the order delivers.

        Each change of lift is tested against `baseline`: one of the orders or, by default, the
        one that was loaded, which the audit keeps.
        """
        self._sources.add_sql(order_by)
        with self._measure(group_by, settings_of(SummaryOptions, options), queries) as measurement:
            select = f"FROM {orders.compared(measurement, order_by, baseline)}"
            return self._engine.keep(fetching.marked(measurement, select))

    @spelt_out
    def findings(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        *,
        compare_order: str | Sequence[str] = (),
        **options: Unpack[FindingsOptions],
    ) -> Findings:
        """The summary with what it shows in words.

        `given`, `baseline` and `value` add the answers of `explain`, `compare` and `perceived`.
        """
        return self._findings(group_by, queries, compare_order, options)

    @spelt_out
    def report(
        self,
        path: StrPath,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        *,
        compare_order: str | Sequence[str] = (),
        title: str | None = None,
        **options: Unpack[FindingsOptions],
    ) -> Path:
        """Writes findings, charts and assumptions to one self-contained HTML file."""
        self._findings(group_by, queries, compare_order, options, report=path, title=title)
        return Path(path).expanduser()

    def _findings(
        self,
        group_by: GroupBy | None,
        queries: Queries,
        compare_order: str | Sequence[str],
        options: FindingsOptions,
        *,
        report: StrPath | None = None,
        title: str | None = None,
        is_read: bool = True,
    ) -> Findings:
        """Ranks once, for the findings and for their report."""
        settings = settings_of(FindingsOptions, options)
        if is_read and not settings["value"]:
            settings["value"] = totals.rating(self._engine, self._catalog.dataset)
        self._sources.add_sql(compare_order)
        with self._measure(group_by, settings, queries) as measurement:
            if report is None:
                return Findings(
                    measurement, compare_order, spelling=self._spelling, is_read=is_read
                )
            from rfair_sql._report.page.document import write_report

            check_report(measurement, report, inputs := self._files_read())
            findings = Findings(measurement, compare_order, spelling=self._spelling)
            write_report(measurement, findings, report, inputs, title=title)
            return findings
