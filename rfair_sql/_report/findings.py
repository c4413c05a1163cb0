"""A summary with its sentences. The terminal, the gate and the report all take it from here."""

from collections.abc import Mapping, Sequence

from duckdb import DuckDBPyRelation

from rfair_sql._base.words import harmless
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import digest, fetching, orders
from rfair_sql._report.page.html import Section
from rfair_sql._report.text import answers, cautions, gates, sentences
from rfair_sql._report.text.printing import printer
from rfair_sql._report.text.tables import at_depth, summary_tables

_QUESTIONS = {"given": "explanation", "baseline": "comparison", "value": "perception"}


class Findings:
    """What a summary shows, in words. It is valid until `close`."""

    table: DuckDBPyRelation
    """The summary or, if other orders were compared, the table of `compare_orders`."""
    headline: str
    """The widest disparity and where it is, or that there is none, with the depth."""
    disparities: list[str]
    """A sentence for each group that is over- or under-exposed: a whole log's, then the widest."""
    untested: list[str]
    """A sentence for each grouping of which no group could be tested."""
    unproven: list[str]
    """Why parity is not shown: `untested`, cut lists, and intervals beyond 1 ± `min_effect`."""
    notes: list[str]
    """What a reader must know to trust the numbers."""

    def __init__(
        self,
        measurement: Measurement,
        compare_order: str | Sequence[str] = (),
        *,
        compared: str | None = None,
    ) -> None:
        """`compared` is the table of the other orders, if that has been made."""
        families = fetching.families(measurement)
        self._families, self._leading = families, families[0]
        self._digest = digest.digest(families)
        self._found = sentences.disparities(self._digest.rows)
        settings: Mapping[str, object] = measurement.settings
        self._sections: dict[str, Section] = {
            stage: answers.answer(
                self._leading.under(alpha=measurement.settings["alpha"]), stage, alone=False
            )._section()
            for option, stage in _QUESTIONS.items()
            if settings[option] is not None
        }
        self._orders = [compare_order] if isinstance(compare_order, str) else list(compare_order)
        self._compared, table = compared, measurement.table("summary")
        if compare_order:
            self._compared = table = compared or orders.compared(measurement, compare_order)
            self._sections["orders"] = orders.section(measurement, table, self._digest)
        self.table = measurement.engine.keep(f"FROM {table}")
        self._depth = self._digest.rows[0]["depth"]
        self.headline = at_depth(sentences.headline(self._digest.rows), self._depth)
        self.disparities = [at_depth(each.claim, self._depth) for each in self._found]
        self.untested = gates.untested(families)
        wide = gates.unproven(self._digest.rows, measurement.settings["min_effect"])
        self.unproven = [*self.untested, *cautions.on_cut_lists(measurement), *wide]
        self.notes = cautions.on_findings(families)

    def show(self, *, format: str = "table") -> None:
        """Prints a table for each grouping and query, and what they say. Also as "markdown"."""
        found, remarks = self._points(most=8)
        points = [f"{each.claim} {each.support}" for each in found] + remarks
        tally = at_depth(sentences.tally(self._digest.rows), self._depth)
        tables = summary_tables(self._digest.shown, compact=True)
        notes = [*self.notes, *self._digest.omissions]
        printer(format).print_summary(tables, tally, points, notes, self._sections.values())

    def __repr__(self) -> str:
        others = [each.claim for each in self._found[1:]]
        return "\n".join(map(harmless, [self.headline, *others, *self.notes]))

    def _points(self, *, most: int) -> tuple[list[sentences.Finding], list[str]]:
        """The widest disparities, and sentences on all the other groups."""
        remarks = sentences.left_out(self._found, most) + sentences.remarks(self._digest.rows)
        return self._found[:most], remarks
