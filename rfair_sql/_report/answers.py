"""The tables of `explain`, `compare` and `perceived`, in words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rfair_sql._base import words
from rfair_sql._measure.measurement import Measurement
from rfair_sql._report import cautions, views
from rfair_sql._report.page import Section
from rfair_sql._report.printing import printer
from rfair_sql._report.tables import DISPARITIES, Row, Table, interval, split, table_of

_MOST_ROWS = 60
_MOST_SENTENCES = 4
_CHANGES = ("higher", "lower")
_AWAY = f"verdict IN {_CHANGES} AND abs(exposure_lift - 1) > abs(baseline_lift - 1)"


@dataclass(frozen=True, repr=False)
class Answer:
    """What a table of `explain`, `compare` or `perceived` says."""

    sentences: list[str]
    disparities: list[str]
    """Those on a gap that is left unexplained, or on a group that has moved away from parity."""
    _title: str
    _tables: list[Table]

    def show(self, *, format: str = "table") -> None:
        """Prints the table, rounded, and the sentences. Also as "markdown"."""
        printer(format).print_section(self._section())

    def __repr__(self) -> str:
        return "\n".join(map(words.harmless, self.sentences))

    def _section(self) -> Section:
        return Section(self._title, [*self.sentences, *self._tables])


def answer(measurement: Measurement, stage: str, *, alone: bool = True) -> Answer:
    """One that stands `alone` has the cautions that findings would give."""
    write, first = STAGES[stage]
    table, engine = measurement.table(stage), measurement.engine
    order = f"({first}) IS TRUE DESC, p_value NULLS LAST, rowid"
    select = f"SELECT *, {first} AS is_flagged FROM {table} ORDER BY {order} LIMIT {_MOST_ROWS}"
    found = write(measurement, views.placed(measurement, engine.records(select)))
    if (count := engine.value(f"SELECT count(*) FROM {table}")) > _MOST_ROWS:
        found.sentences.append(
            f"The table has {count:,} rows. These are the {_MOST_ROWS} with the firmest evidence."
        )
    found.sentences.extend(cautions.on_reviewers(measurement) * alone)
    return found


def _explanation(measurement: Measurement, rows: Sequence[Row]) -> Answer:
    given = words.listed(list(measurement.covariates))
    left = [
        f"For {_group(row)}{row['place']}, the order of reviews gives a gap of "
        f"{words.signed_gap(row['review_lift'])}. A gap of {_points(row['unexplained'])} "
        f"({_points(row['unexplained_low'])} to {_points(row['unexplained_high'])}) is not "
        f"explained by {given}."
        for row in rows
        if row["is_flagged"]
    ]
    untold = sum(row["unexplained"] is None for row in rows)
    sentences = left[:_MOST_SENTENCES] or [
        f"There is no evidence of a sizeable gap beyond what is explained by {given}. The "
        "intervals show how much could be left."
    ] * (untold < len(rows))
    sentences += [
        f"Nothing can be said in {words.counted(untold, 'row')}: there, the group or the order "
        f"follows from {given} alone, or does not vary within a list."
    ] * bool(untold)
    sentences += ["A gap that is not explained is no proof of a cause."] * bool(left)
    cells: dict[str, Callable[[Row], str]] = {
        "Lift by reviews": lambda row: words.decimal(row["review_lift"]),
        "Unexplained": lambda row: words.decimal(row["unexplained"], 3),
        "95% interval": lambda row: interval(row["unexplained_low"], row["unexplained_high"], 3),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    return Answer(sentences, left, f"Is the gap explained by {given}?", _tables(rows, cells))


def _comparison(measurement: Measurement, rows: Sequence[Row]) -> Answer:
    settings = measurement.settings
    baseline = f"{settings['slice_by']} is {words.quoted(words.label_of(settings['baseline']))}"
    changed = [row for row in rows if row["verdict"] in _CHANGES]
    told = [
        f"For {_group(row)}, the lift is {words.decimal(row['exposure_lift'])}{row['place']}, "
        f"against {words.decimal(row['baseline_lift'])} in the baseline: {row['verdict']} by "
        f"{_ends(row)}, and {'further from' if row['is_flagged'] else 'nearer to'} parity."
        for row in changed
    ]
    sentences = told[:_MOST_SENTENCES] or [
        "There is no evidence that a lift differs from its baseline by more than "
        f"{settings['min_effect']:g}. The intervals show how much it could."
    ]
    cells: dict[str, Callable[[Row], str]] = {
        "Baseline": lambda row: words.decimal(row["baseline_lift"]),
        "Lift": lambda row: words.decimal(row["exposure_lift"]),
        "Difference": lambda row: words.decimal(row["difference"], 3),
        "95% interval": lambda row: interval(row["difference_low"], row["difference_high"], 3),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    away = [text for text, row in zip(told, changed, strict=True) if row["is_flagged"]]
    return Answer(sentences, away, f"Compared with lists where {baseline}", _tables(rows, cells))


def _perception(measurement: Measurement, rows: Sequence[Row]) -> Answer:
    sentences = [
        f"As readers see them{row['place']}, the reviews average {words.decimal(row['perceived'])} "
        f"in {row['value']}, where all of them average {words.decimal(row['mean'])}. The gap of "
        f"{words.decimal(row['gap'])} has a 95% interval from {words.decimal(row['gap_low'])} to "
        f"{words.decimal(row['gap_high'])}."
        for row in rows[:_MOST_SENTENCES]
        if row["gap"] is not None
    ] or ["No review with a value gets any attention."]
    cells: dict[str, Callable[[Row], str]] = {
        "Items": lambda row: f"{row['items']:,}",
        "Mean": lambda row: words.decimal(row["mean"]),
        "Perceived": lambda row: words.decimal(row["perceived"]),
        "Gap": lambda row: words.decimal(row["gap"], 3),
        "95% interval": lambda row: interval(row["gap_low"], row["gap_high"], 3),
        "p": lambda row: words.p_value(row["p_value"]),
    }
    tables = [
        table_of(part, cells, words.capitalised(part[0]["under"].strip()))
        for part in split(rows, "query").values()
    ]
    return Answer(sentences, [], "What readers take away", tables)


def _tables(rows: Sequence[Row], cells: dict[str, Callable[[Row], str]]) -> list[Table]:
    titled = [{**row, "title": f"By {row['grouping']}{row['under']}"} for row in rows]
    return [table_of(part, cells, title) for title, part in sorted(split(titled, "title").items())]


def _group(row: Row) -> str:
    return f"reviews where {row['grouping']} is {words.quoted(row['group_name'])}"


def _points(part: float) -> str:
    return words.signed_gap(1 + part)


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
