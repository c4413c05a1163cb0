"""How far each group moved, and whether that buries it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rfair_sql._base.words import percent, quoted
from rfair_sql._rerank.methods.balanced.stretching import BURIED, FEWEST_TO_BURY
from rfair_sql._rerank.problem import Outcome, Problem

_MOST_WARNINGS = 3
# A group that stood as low before was not buried by the new order.
_LEAST_RISE = 0.02


def by_group(problem: Problem, outcome: Outcome) -> Iterator[dict[str, Any]]:
    for part, order in problem.orders(outcome):
        lists = part.lists
        columns = {
            "reviews": lists.sizes,
            "mean_shift": lists.means(order, lists.shifts(order)),
            "last_tenth_before": lists.in_last_tenth(lists.as_now),
            "last_tenth_after": lists.in_last_tenth(order),
        }
        for code in np.flatnonzero(lists.sizes):
            keys = {} if part.name is None else {"slice": part.name}
            keys |= {"group_by": problem.group_by[code], "group_name": problem.group_names[code]}
            yield keys | {name: values[code].item() for name, values in columns.items()}


def burials(shifts: Sequence[Mapping[str, Any]]) -> list[str]:
    buried = [
        row
        for row in sorted(shifts, key=lambda row: -row["last_tenth_after"])
        if row["reviews"] >= FEWEST_TO_BURY
        and row["last_tenth_after"] > max(BURIED, row["last_tenth_before"] + _LEAST_RISE)
    ]
    return [
        f"The new order buries {quoted(row['group_name'])}"
        + (f" in the slice {quoted(row['slice'])}" if "slice" in row else "")
        + f": {percent(row['last_tenth_after'])} of its reviews stand in the last tenth of their "
        f"lists, against {percent(row['last_tenth_before'])} before."
        for row in buried[:_MOST_WARNINGS]
    ]
