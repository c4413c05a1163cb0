"""The verbs that show results. Their `options` are those of `summary`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._measurement import GroupBy, Queries
from rfair_sql._options import Settings
from rfair_sql._report import digest, orders
from rfair_sql._report.drawing import Charts, Options
from rfair_sql._session import Session


class PresentVerbs(Session):
    @property
    def charts(self) -> Charts:
        """Altair charts: `lift`, `boxes`, `queries`, `positions` and `activity`."""
        return Charts(self)

    def compare_orders(
        self,
        group_by: GroupBy | None,
        order_by: str | Sequence[str],
        queries: Queries | None = None,
        **options: Unpack[Options],
    ) -> DuckDBPyRelation:
        """The summary under each order of reviews, beside the utility that the order delivers.

        The audit keeps the order that it was loaded with.
        """
        with (
            self._measure(group_by, Settings(**options), queries) as measurement,
            orders.compared(measurement, order_by) as comparison,
        ):
            return self._engine.keep(f"FROM {comparison}")

    def report(
        self,
        path: str | os.PathLike[str],
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        *,
        compare_order: str | Sequence[str] = (),
        title: str | None = None,
        **options: Unpack[Options],
    ) -> Path:
        """Writes findings, charts and assumptions to one self-contained HTML file."""
        from rfair_sql._report import document

        with self._measure(group_by, Settings(**options), queries, thorough=True) as measurement:
            document.check_report(measurement, path)
            summary = digest.digest(measurement)
            sections = []
            if compare_order:
                with orders.compared(measurement, compare_order) as comparison:
                    sections = [orders.section(measurement, comparison, summary)]
            document.write_report(
                measurement, path, summary=summary, sections=sections, title=title
            )
        return Path(path).expanduser()
