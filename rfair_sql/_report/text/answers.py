"""The tables of `explain`, `compare` and `perceived`, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rfair_sql._base import words
from rfair_sql._base.steps import Spelling
from rfair_sql._db import templates
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching, next_steps, outside
from rfair_sql._report.page.html import Section, fragment
from rfair_sql._report.text import cautions, compared, explained, gates
from rfair_sql._report.text.printing import printer
from rfair_sql._report.text.tables import (
    DISPARITIES,
    Cells,
    Row,
    Table,
    at_depth,
    interval,
    once,
    split,
    table_of,
    tables_of,
)

_MOST_ROWS = 60
_MOST_SENTENCES = 4
_CHANGES = ("higher", "lower")
_TOO_FEW = "verdict = 'too few'"
_INCOMPLETE = "verdict = 'incomplete'"
_AWAY = f"verdict IN {_CHANGES} AND abs(exposure_lift - 1) > abs(baseline_lift - 1)"


@dataclass(frozen=True, repr=False)
class Answer:
    """What a table of `explain`, `compare` or `perceived` says."""

    sentences: list[str]
    disparities: list[str]
    """One for each gap that is left unexplained, or each group that has moved away from parity."""
    _title: str
    _tables: list[Table]
    untested: list[str] = field(default_factory=list)
    """A sentence for each grouping of which no group could be tested."""
    _steps: next_steps.Offer | None = None

    @property
    def next_step(self) -> str | None:
        """After `explain` or `compare`, the call to make next, on an `Audit` named `audit`."""
        return self._steps.spelt().text if self._steps else None

    def show(self, *, format: str = "table") -> None:
        """Prints the sentences, the table, rounded, and the next step. Also as "markdown"."""
        printer(format).print_section(self._section())
        if self._steps:
            printer(format).print_next_step(*self._steps.spelt())

    def _repr_html_(self) -> str:
        return fragment(self._section(), next_step=self._steps.spelt() if self._steps else None)

    def __repr__(self) -> str:
        return "\n".join(map(words.harmless, self.sentences))

    def _section(self) -> Section:
        return Section(self._title, [*self.sentences, *self._tables])


def answer(
    measurement: Measurement, stage: str, spelling: Spelling | None = None, *, alone: bool = True
) -> Answer:
    """One that stands `alone` has the depth, the cautions and the next step, as findings do."""
    write, first = STAGES[stage]
    table, is_grouped = measurement.table(stage), stage != "perception"
    if stage == "explanation":
        table = _possible(measurement, table)
    rows = _firmest(measurement, table, first, is_grouped=is_grouped)
    found = write(measurement, table, rows)
    if (count := _count(measurement, table, "true")) > _MOST_ROWS:
        found.sentences.append(
            f"The table has {count:,} rows. These are the {_MOST_ROWS} with the firmest evidence."
        )
    if is_grouped:
        found.untested.extend(gates.untested([measurement], stage))
        found.sentences.extend(found.untested)
    depth = fetching.depth(measurement)
    found.disparities[:] = [at_depth(each, depth) for each in found.disparities]
    if not alone:
        return found
    found.sentences[:1] = [at_depth(each, depth) for each in found.sentences[:1]]
    found.sentences.extend(outside.notes(measurement))
    found.sentences.extend(cautions.on_cut_lists(measurement))
    found.sentences.extend(cautions.on_inferred(measurement))
    found.sentences.extend(cautions.on_reviewers(measurement))
    if not is_grouped:
        return found
    gaps = [row for row in rows if row["is_flagged"]]
    if stage == "explanation":  # A gap that is explained is still there to close.
        told = explained.gaps(rows, measurement.settings["min_effect"])
        gaps += filter(explained.is_accounted_for, told)
    is_tested = len(found.untested) < len(measurement.groups)
    steps = next_steps.after_answer(measurement, next(iter(gaps), None), is_tested=is_tested)
    return replace(found, _steps=next_steps.Offer.of(measurement, steps, spelling))


def _possible(measurement: Measurement, table: str) -> str:
    lifts, is_sliced = measurement.table("lifts"), measurement.settings["slice_by"] is not None
    return measurement.scratch.table(
        templates.render("report/possible.sql", explanation=table, lifts=lifts, is_sliced=is_sliced)
    )


def _firmest(measurement: Measurement, table: str, first: str, *, is_grouped: bool) -> list[Row]:
    family = "group_by, query" + ", slice" * (measurement.settings["slice_by"] is not None)
    is_mirrored = f"count(*) OVER (PARTITION BY {family}) = 2" if is_grouped else "false"
    select = (
        f"SELECT *, ({first}) IS TRUE AS is_flagged, {is_mirrored} AS is_mirrored FROM {table} "
        f"ORDER BY is_flagged DESC, p_value NULLS LAST, rowid LIMIT {_MOST_ROWS}"
    )
    return fetching.described(measurement, fetching.records(measurement, select))


def _explanation(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    given = words.listed(list(measurement.request.covariates))
    left = [explained.sentence(row, given) for row in rows if row["is_flagged"]]
    untold = _count(measurement, table, "unexplained IS NULL")
    small = _count(measurement, table, f"unexplained IS NOT NULL AND {_TOO_FEW}")
    incomplete = _count(measurement, table, _INCOMPLETE)
    gaps = explained.gaps(rows, measurement.settings["min_effect"])[:_MOST_SENTENCES]
    sentences = [explained.sentence(row, given) for row in gaps]
    if not (sentences or incomplete):
        sentences = explained.nothing_to_explain(rows, given)
    sentences += _on_incomplete(incomplete)
    sentences += _on_too_few(small)
    sentences += [
        f"Nothing can be said in {words.counted(untold, 'row')}: there, the group or the order "
        f"follows from {given} alone, or does not vary within a list."
    ] * bool(untold)
    sentences += [
        "What is left is no proof of a cause. A covariate that is measured coarsely or with noise "
        "always leaves a remainder."
    ] * bool(left)
    cells: Cells = {
        "Lift by reviews": lambda row: words.decimal(row["review_lift"]),
        **_estimate("unexplained"),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    return Answer(sentences, left, f"Is the gap explained by {given}?", tables_of(rows, cells))


def _comparison(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    settings, min_effect = measurement.settings, measurement.settings["min_effect"]
    baseline = f"{settings['slice_by']} is {words.quoted(words.label_of(settings['baseline']))}"
    changed = sorted(
        (row for row in rows if row["verdict"] in (*_CHANGES, "mix")),
        key=lambda row: (row["is_unknown"], not row["is_flagged"], row["verdict"] == "mix"),
    )
    incomplete = _count(measurement, table, _INCOMPLETE)
    is_tested = len(gates.untested([measurement], "comparison")) < len(measurement.groups)
    sentences = [compared.sentence(row, min_effect) for row in once(changed)[:_MOST_SENTENCES]]
    if is_tested and not (sentences or incomplete):
        room = measurement.engine.value(
            f"SELECT max(greatest(-difference_low, difference_high)) FROM {table} "
            f"WHERE NOT {_TOO_FEW}"
        )
        sentences = [compared.no_change(room, min_effect)]
    sentences += _on_incomplete(incomplete)
    sentences += _on_too_few(_count(measurement, table, _TOO_FEW))
    cells: Cells = {
        "Baseline": lambda row: words.decimal(row["baseline_lift"]),
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        **_estimate("difference"),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
        "Within items": lambda row: words.decimal(row["within_items"], 3),
    }
    away = [compared.sentence(row, min_effect) for row in changed if row["is_flagged"]]
    return Answer(sentences, away, f"Compared with lists where {baseline}", tables_of(rows, cells))


def _perception(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    whole = "all its written reviews" if measurement.request.has_totals else "its reviews in hand"
    sentences = [
        f"On average{row['place']}, a list's mean of {row['value']} is "
        f"{words.decimal(row['perceived'])} as readers see it, and {words.decimal(row['mean'])} "
        f"over {whole}. The gap of {words.decimal(row['gap'])} {_gap_interval(row)}."
        for row in rows[:_MOST_SENTENCES]
        if row["gap"] is not None
    ] or ["No review with a value gets any attention."]
    cells: Cells = {
        "Items": lambda row: f"{row['items']:,}",
        "Mean": lambda row: words.decimal(row["mean"]),
        "Perceived": lambda row: words.decimal(row["perceived"]),
        **_estimate("gap"),
        "p": lambda row: words.p_value(row["p_value"]),
    }
    tables = [
        table_of(part, cells, words.capitalised(part[0]["under"].strip()))
        for part in split(rows, "query").values()
    ]
    return Answer(sentences, [], "What readers take away", tables)


def _count(measurement: Measurement, table: str, condition: str) -> int:
    """Over the whole table, of which only some rows are shown."""
    return int(measurement.engine.value(f"SELECT count(*) FROM {table} WHERE {condition}"))


def _on_incomplete(count: int) -> list[str]:
    rows = words.counted(count, "row")
    return [f"The verdict is incomplete in {rows}: cut lists cannot rule out a gap."] * bool(count)


def _on_too_few(count: int) -> list[str]:
    return [f"There are too few reviews to judge {words.counted(count, 'row')}."] * bool(count)


def _gap_interval(row: Row) -> str:
    if row["p_value"] is None:
        return "cannot be tested"
    low, high = words.decimal(row["gap_low"]), words.decimal(row["gap_high"])
    return f"has a 95% interval from {low} to {high}"


def _estimate(column: str) -> Cells:
    return {
        column.capitalize(): lambda row: words.decimal(row[column], 3),
        "95% interval": lambda row: interval(row[f"{column}_low"], row[f"{column}_high"], 3),
    }


# How each stage's table is put in words, and which of its rows come first.
STAGES = {
    "explanation": (_explanation, f"verdict IN {DISPARITIES}"),
    "comparison": (_comparison, _AWAY),
    "perception": (_perception, "false"),
}
