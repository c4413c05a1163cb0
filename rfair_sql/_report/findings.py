"""A summary with its sentences. The terminal, the gate and the report all take it from here."""

from collections.abc import Sequence

from duckdb import DuckDBPyRelation

from rfair_sql._base.words import harmless
from rfair_sql._measure.measurement import Measurement
from rfair_sql._report import digest, orders, sentences
from rfair_sql._report.page import Section


class Findings:
    """What a summary shows, in words. It is valid until `close`."""

    table: DuckDBPyRelation
    """The summary or, if other orders were compared, the table of `compare_orders`."""
    headline: str
    disparities: list[str]
    """A sentence for each group that is over- or under-exposed, the widest gap first."""
    notes: list[str]
    """What a reader must know to trust the figures."""

    def __init__(self, measurement: Measurement, compare_order: str | Sequence[str] = ()) -> None:
        self._digest = digest.digest(measurement)
        self._found = sentences.disparities(self._digest.rows)
        self._sections: list[Section] = []
        table = measurement.table("summary")
        if compare_order:
            table = orders.compared(measurement, compare_order)
            self._sections.append(orders.section(measurement, table, self._digest))
        self.table = measurement.engine.keep(f"FROM {table}")
        self.headline = sentences.headline(self._digest.rows)
        self.disparities = [each.claim for each in self._found]
        self.notes = self._digest.cautions

    def show(self) -> None:
        """Prints a table for each grouping and query, and what they say."""
        from rfair_sql._report import terminal

        found, remarks = self._points(most=8)
        points = [f"{each.claim} {each.support}" for each in found] + remarks
        terminal.print_summary(self._digest, self.headline, points, self._sections)

    def __repr__(self) -> str:
        return "\n".join(map(harmless, [self.headline, *self.disparities, *self.notes]))

    def _points(self, *, most: int) -> tuple[list[sentences.Finding], list[str]]:
        """The widest disparities, and sentences on all the other groups."""
        remarks = sentences.left_out(self._found, most) + sentences.remarks(self._digest.rows)
        return self._found[:most], remarks
