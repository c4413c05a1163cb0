"""A summary with its sentences. The terminal, the gate and the report all take it from here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from duckdb import DuckDBPyRelation

from rfair_sql._base.steps import Spelling
from rfair_sql._base.words import harmless
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import depths, digest, fetching, next_steps, orders, outside
from rfair_sql._report.page.html import Section, fragment
from rfair_sql._report.text import answers, cautions, gates, remarks, sentences
from rfair_sql._report.text.printing import printer
from rfair_sql._report.text.tables import at_depth, summary_tables

_QUESTIONS = {"given": "explanation", "baseline": "comparison", "value": "perception"}


class Findings:
    """What a summary shows, in words. It is valid until `close`."""

    table: DuckDBPyRelation
    """The summary or, if other orders were compared, the table of `compare_orders`."""
    headline: str
    """The largest sound finding with its depth, or else how large a gap is still possible."""
    disparities: list[str]
    """A sentence for each group that is over- or under-exposed: a whole log's, then the widest."""
    untested: list[str]
    """A sentence for each grouping of which no group could be tested."""
    unproven: list[str]
    """Why parity is not shown: `untested`, cut lists, and intervals beyond 1 ± `min_effect`."""
    notes: list[str]
    """What a reader must know to trust the numbers."""
    next_step: str
    """The call to make next, on an `Audit` named `audit`."""

    def __init__(
        self,
        measurement: Measurement,
        compare_order: str | Sequence[str] = (),
        *,
        compared: str | None = None,
        spelling: Spelling | None = None,
        is_read: bool = True,
    ) -> None:
        """`compared` is the table of the other orders, if that has been made.

        `spelling` writes the next step, if that is not for Python. Unless a person reads the
        sentences, the search for a sharper depth is spared.
        """
        families = fetching.families(measurement)
        self._families, self._leading = families, families[0]
        self._digest = digest.digest(families)
        self._orders = [compare_order] if isinstance(compare_order, str) else list(compare_order)
        settings: dict[str, Any] = dict(measurement.settings)
        baseline_order = None
        if self._orders and (settings["baseline"] in self._orders or not settings["slice_by"]):
            baseline_order, settings["baseline"] = settings["baseline"], None
        self._sections: dict[str, Section] = {
            stage: answers.answer(
                self._leading.under(alpha=measurement.settings["alpha"]), stage, alone=False
            )._section()
            for option, stage in _QUESTIONS.items()
            if settings[option] is not None
        }
        self._compared, table = compared, measurement.table("summary")
        if compare_order:
            table = compared or orders.compared(measurement, compare_order, baseline_order)
            self._compared = table
            self._sections["orders"] = orders.section(measurement, table, self._digest)
        self.table = measurement.engine.keep(fetching.marked(measurement, f"FROM {table}"))
        rows = self._digest.rows
        self.disparities = [
            at_depth(sentences.claim(widest), widest["depth"])
            for widest, *_ in sentences.disparities(rows).values()
        ]
        self.untested = gates.untested(families)
        wide = gates.unproven(rows, measurement.settings["min_effect"])
        self.unproven = [*self.untested, *cautions.on_cut_lists(measurement), *wide]
        self.notes = cautions.on_findings(families)

        found = sentences.findings(rows, depths.sharpest(self._leading) if is_read else [])
        # Without a verdict of the summary, a gap in the reviews that lack a label is not told.
        found = [each for each in found if each.disparity or not each.row["is_unknown"]]
        self._lead = found[0] if found and not found[0].row["is_unknown"] else None
        self._others = found[1:] if self._lead else found
        self._claim = self._lead.claim if self._lead else remarks.headline(rows)
        if measurement.request.has_totals and outside.is_unreadable(measurement):
            self._claim = outside.UNREADABLE
            self.notes.remove(outside.UNREADABLE)
        is_counted = self._lead and self._lead.counts  # Counts say their own depth.
        self.headline = self._claim if is_counted else at_depth(self._claim, rows[0]["depth"])
        self._remarks = [
            *remarks.remarks(rows, found, self._claim),
            *map(remarks.on_bursts, digest.bursts(self._leading, self._digest)),
        ]
        if measurement.request.has_totals:
            self._speak_to_outsiders(found)
        self._spelling = spelling
        first = next(iter(found), None)
        steps = next_steps.after_findings(measurement, first, is_tested=bool(rows[0]["tests"]))
        self._steps = next_steps.Offer.of(measurement, steps, spelling)
        self.next_step = self._steps.spelt().text

    def show(self, *, format: str = "table") -> None:
        """Prints the findings, a table for each grouping and query, and the next step.

        Also as "markdown".
        """
        printer(format).print_summary(
            headline=self.headline,
            support=self._lead.support() if self._lead else "",
            points=self._further_sentences(),
            tables=summary_tables(self._digest.shown, compact=True),
            notes=[*self.notes, *self._digest.omissions],
            sections=self._sections.values(),
        )
        printer(format).print_next_step(*self._steps.spelt())

    def _repr_html_(self) -> str:
        from rfair_sql._report.page import opening

        lead = self._lead.support() if self._lead else ""
        notes = [f"Note: {each}" for each in [*self.notes, *self._digest.omissions]]
        chart = opening.figure(self._lead, self._digest.rows)
        parts = [each for each in (lead, chart, *self._further_sentences(), *notes) if each]
        told = Section(self.headline, parts)
        return fragment(told, *self._sections.values(), next_step=self._steps.spelt())

    def __repr__(self) -> str:
        lines = [self.headline, *self._in_brief(), f"Next: {self.next_step}"]
        return "\n".join(map(harmless, lines))

    def _speak_to_outsiders(self, found: Sequence[sentences.Finding]) -> None:
        leading, is_unreadable = self._leading, self._claim == outside.UNREADABLE
        told = [] if is_unreadable else outside.remarks(leading, found)
        if (section := self._sections.get("perception")) and not is_unreadable:
            told[1:1] = [part for part in section.parts[:1] if isinstance(part, str)]
            self._sections["perception"] = replace(section, parts=section.parts[1:])
        alone = outside.on_the_pages_alone(leading, found)
        self._remarks = [*told, *alone, *([] if is_unreadable else self._remarks)]
        # Allowing for doubtful totals costs power, and must not clear what the pages show.
        if not outside.are_exact(leading):
            self.disparities += alone

    def _in_brief(self) -> list[str]:
        """All that follows the headline, without the supporting figures."""
        return [*(each.claim for each in self._others), *self._remarks, *self.notes]

    def _further_sentences(self) -> list[str]:
        others, rest = self._points(most=7)
        return [f"{each.claim} {each.support()}".strip() for each in others] + rest

    def _points(self, *, most: int) -> tuple[list[sentences.Finding], list[str]]:
        """The findings after the headline, and sentences on all the other groups."""
        return self._others[:most], sentences.left_out(self._others, most) + self._remarks
