"""The tables of `explain`, `compare` and `perceived`, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rfair_sql._base import words
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report import fetching
from rfair_sql._report.page.html import Section
from rfair_sql._report.text import cautions, gates
from rfair_sql._report.text.printing import printer
from rfair_sql._report.text.tables import (
    DISPARITIES,
    Cells,
    Row,
    Table,
    at_depth,
    interval,
    split,
    table_of,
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
    """Those on a gap that is left unexplained, or on a group that has moved away from parity."""
    _title: str
    _tables: list[Table]
    untested: list[str] = field(default_factory=list)
    """A sentence for each grouping of which no group could be tested."""

    def show(self, *, format: str = "table") -> None:
        """Prints the table, rounded, and the sentences. Also as "markdown"."""
        printer(format).print_section(self._section())

    def __repr__(self) -> str:
        return "\n".join(map(words.harmless, self.sentences))

    def _section(self) -> Section:
        return Section(self._title, [*self.sentences, *self._tables])


def answer(measurement: Measurement, stage: str, *, alone: bool = True) -> Answer:
    """One that stands `alone` has the depth and the cautions that findings would give."""
    write, first = STAGES[stage]
    table, engine = measurement.table(stage), measurement.engine
    order = f"({first}) IS TRUE DESC, p_value NULLS LAST, rowid"
    select = f"SELECT *, {first} AS is_flagged FROM {table} ORDER BY {order} LIMIT {_MOST_ROWS}"
    rows = fetching.described(measurement, fetching.records(measurement, select))
    found = write(measurement, table, rows)
    if (count := engine.value(f"SELECT count(*) FROM {table}")) > _MOST_ROWS:
        found.sentences.append(
            f"The table has {count:,} rows. These are the {_MOST_ROWS} with the firmest evidence."
        )
    if stage != "perception":
        found.untested.extend(gates.untested([measurement], stage))
        found.sentences.extend(found.untested)
    depth = fetching.depth(measurement)
    found.disparities[:] = [at_depth(each, depth) for each in found.disparities]
    if alone:
        found.sentences[:1] = [at_depth(each, depth) for each in found.sentences[:1]]
        found.sentences.extend(cautions.on_cut_lists(measurement))
        found.sentences.extend(cautions.on_reviewers(measurement))
    return found


def _explanation(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    given = words.listed(list(measurement.request.covariates))
    left = [
        f"For {_group(row)}{row['place']}, the order of reviews gives a gap of "
        f"{words.signed_gap(row['review_lift'])}. A gap of {_points(row['unexplained'])} "
        f"({_points(row['unexplained_low'])} to {_points(row['unexplained_high'])}) is not "
        f"explained by {given}."
        for row in rows
        if row["is_flagged"]
    ]
    untold = _count(measurement, table, "unexplained IS NULL")
    small = _count(measurement, table, f"unexplained IS NOT NULL AND {_TOO_FEW}")
    judged = _count(measurement, table, f"unexplained IS NOT NULL AND NOT {_TOO_FEW}")
    incomplete = _count(measurement, table, _INCOMPLETE)
    sentences = left[:_MOST_SENTENCES] or [
        f"There is no evidence of a sizeable gap beyond what is explained by {given}. The "
        "intervals show how much could be left."
    ] * bool(judged and not incomplete)
    sentences += _on_incomplete(incomplete)
    sentences += _on_too_few(small)
    sentences += [
        f"Nothing can be said in {words.counted(untold, 'row')}: there, the group or the order "
        f"follows from {given} alone, or does not vary within a list."
    ] * bool(untold)
    sentences += ["A gap that is not explained is no proof of a cause."] * bool(left)
    cells: Cells = {
        "Lift by reviews": lambda row: words.decimal(row["review_lift"]),
        **_estimate("unexplained"),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    return Answer(sentences, left, f"Is the gap explained by {given}?", _tables(rows, cells))


def _comparison(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    settings = measurement.settings
    baseline = f"{settings['slice_by']} is {words.quoted(words.label_of(settings['baseline']))}"
    changed = [row for row in rows if row["verdict"] in _CHANGES]
    told = [
        f"For {_group(row)}, the lift is {words.decimal(row['exposure_lift'])}{row['place']}, "
        f"against {words.decimal(row['baseline_lift'])} in the baseline: {row['verdict']} by "
        f"{_ends(row)}, and {_way(row, settings['min_effect'])} parity."
        for row in changed
    ]
    incomplete = _count(measurement, table, _INCOMPLETE)
    is_tested = len(gates.untested([measurement], "comparison")) < len(measurement.groups)
    sentences = told[:_MOST_SENTENCES] or [
        "There is no evidence that a lift differs from its baseline by more than "
        f"{settings['min_effect']:g}. The intervals show how much it could."
    ] * (is_tested and not incomplete)
    sentences += _on_incomplete(incomplete)
    sentences += _on_too_few(_count(measurement, table, _TOO_FEW))
    cells: Cells = {
        "Baseline": lambda row: words.decimal(row["baseline_lift"]),
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        **_estimate("difference"),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    away = [text for text, row in zip(told, changed, strict=True) if row["is_flagged"]]
    return Answer(sentences, away, f"Compared with lists where {baseline}", _tables(rows, cells))


def _perception(measurement: Measurement, table: str, rows: Sequence[Row]) -> Answer:
    sentences = [
        f"On average{row['place']}, a list's mean of {row['value']} is "
        f"{words.decimal(row['perceived'])} as readers see it, and {words.decimal(row['mean'])} "
        f"over its reviews in hand. The gap of {words.decimal(row['gap'])} {_gap_interval(row)}."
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


def _tables(rows: Sequence[Row], cells: Cells) -> list[Table]:
    titled = [{**row, "title": f"By {row['grouping']}{row['under']}"} for row in rows]
    return [table_of(part, cells, title) for title, part in sorted(split(titled, "title").items())]


def _group(row: Row) -> str:
    return f"reviews where {row['grouping']} is {words.quoted(row['group_name'])}"


def _points(part: float) -> str:
    return words.signed_gap(1 + part)


def _way(row: Row, min_effect: float) -> str:
    """Of two gaps on opposite sides of parity, the test does not say which is the wider."""
    low, high = sorted((row["exposure_lift"], row["baseline_lift"]))
    if low < 1 - min_effect and high > 1 + min_effect:
        return "on the other side of"
    return "further from" if row["is_flagged"] else "nearer to"


def _ends(row: Row) -> str:
    sign = 1 if row["difference"] > 0 else -1
    low, high = sorted(sign * row[end] for end in ("difference_low", "difference_high"))
    return f"{abs(row['difference']):.2f} (95% interval {low:.2f} to {high:.2f})"


# How each stage's table is put in words, and which of its rows come first.
STAGES = {
    "explanation": (_explanation, f"verdict IN {DISPARITIES}"),
    "comparison": (_comparison, _AWAY),
    "perception": (_perception, "false"),
}
