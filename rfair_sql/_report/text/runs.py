"""The table of `compare_runs` as a paper prints it: a row a run, and a column a metric."""

from collections.abc import Sequence

from rfair_sql._base import words
from rfair_sql._report.text.tables import SIGNIFICANT, Best, Cells, Row, Table, interval, split

_ALPHA = 0.05
_PLACES = 4
_LEGEND = (
    f"{SIGNIFICANT} differs from the baseline: paired t-test, p below {_ALPHA} after Holm's "
    "correction."
)


def side_by_side(rows: Sequence[Row], baseline: str, *, has_bold: bool) -> tuple[Table, str] | None:
    """With its legend. None if the runs are measured over different queries."""
    runs, columns = list(split(rows, "slice")), {}
    for name, part in split([{**row, "name": _name(row)} for row in rows], "name").items():
        if len({(_number(row["baseline_value"]), row["queries"]) for row in part}) > 1:
            return None
        base = {"value": part[0]["baseline_value"], "p_adjusted": None}
        of_run = {row["slice"]: row for row in part}
        cells = [base, *(of_run.get(run, base | {"value": None}) for run in runs)]
        gains = [
            None if each["value"] is None else round(each["value"] * part[0]["direction"], 12)
            for each in cells
        ]
        best = max((gain for gain in gains if gain is not None), default=0)
        columns[name] = [
            _marked(each, is_best=gain == best, has_bold=has_bold)
            for each, gain in zip(cells, gains, strict=True)
        ]
    body = list(zip([baseline, *runs], *columns.values(), strict=True))
    legend = f"{'Bold' if has_bold else '*'} marks the best value. {_LEGEND}"
    return Table(["Run", *columns], body), legend


def differences(rows: Sequence[Row]) -> tuple[Table, str]:
    cells: Cells = {
        "Run": lambda row: row["slice"],
        "Metric": _name,
        "Value": lambda row: _marked(row, is_best=False, has_bold=False),
        "Baseline": lambda row: _number(row["baseline_value"]),
        "Difference": lambda row: _number(row["difference"]),
        "95% interval": lambda row: interval(
            row["difference_low"], row["difference_high"], _PLACES
        ),
        "Won/lost/all": lambda row: (
            f"{row['wins']}/{row['losses']}/{row['queries']}" if row["queries"] else words.MISSING
        ),
        "Adj. p": lambda row: words.p_value(row["p_adjusted"]),
    }
    body = [[cell(row) for cell in cells.values()] for row in rows]
    return Table(list(cells), body, (0, 1)), _LEGEND


def _name(row: Row) -> str:
    return f"{row['metric']} {row['combo'] or ''}".strip()


def _number(value: float | None) -> str:
    return words.decimal(value, _PLACES)


def _marked(row: Row, *, is_best: bool, has_bold: bool) -> str:
    is_significant = row["p_adjusted"] is not None and row["p_adjusted"] < _ALPHA
    text = _number(row["value"]) + SIGNIFICANT * is_significant
    return text if not is_best else Best(text) if has_bold else f"*{text}"
