"""What a re-ranking changed, in the sentences and table that the terminal and the report share."""

import textwrap
from collections.abc import Mapping
from functools import partial

from rich.cells import cell_len

from rfair_sql._base import words
from rfair_sql._report.page import html
from rfair_sql._report.text.tables import Cells, Row, Table, depth_of, interval, table_of
from rfair_sql._rerank.result import Result, records

_WIDTH = 100
_MOST_ROWS = 60
_SERVING = (
    "To serve this order, save the policy with --policy-output, or print its SQL with --show-sql, "
    "for DuckDB or with --dialect postgres. In Python, they are policy and order_by."
)


def as_text(result: Result) -> str:
    parts = [
        _wrapped([scope(result), *verdict(result)]),
        *("\n".join(filter(None, [each.title, _aligned(each)])) for each in tables(result)),
        _wrapped(costs(result)),
    ]
    return "\n\n".join(parts + [_wrapped([_SERVING])] * bool(result.order_by))


def as_html(result: Result) -> str:
    parts: list[str | Table] = [*verdict(result), *tables(result), " ".join(costs(result))]
    return html.fragment(html.Section(scope(result), parts))


def scope(result: Result) -> str:
    lists, query = result._problem.lists, records(result.lifts)[0]["query"]
    reviews = words.counted(len(lists.groups), "review")
    names = result._problem.item_names
    items = words.counted(
        len({names[each] for each in lists.lengths.nonzero()[0].tolist()}), "item"
    )
    within = "" if query is None else f" of the query {words.quoted(query)}"
    how = "the given policy" if result._is_applied else f"the method {result.method}"
    return f"Re-ranked {reviews} in {items}{within}, by {how}."


def verdict(result: Result) -> list[str]:
    if result.method == "epsilon-greedy":
        opening = [f"It has no target, and makes {result._aim}."]
    elif result.method == "balanced" and result.policy is None:
        return [
            "Nothing was moved, and there is no policy: no group has a disparity beyond chance, "
            "and a policy fitted to chance would harm later reviews. To balance these reviews all "
            "the same, pass force (--force)."
        ]
    else:
        opening = [f"Target {'' if result.reached else 'NOT '}reached: {result._aim}."]
    return [*opening * bool(result._aim), *result.reasons, *_left_alone(result), *result.warnings]


def _left_alone(result: Result) -> list[str]:
    places = [
        row["group_by"] + (f" in the slice {words.quoted(row['slice'])}" if "slice" in row else "")
        for row in result._left_alone
        if row["verdict_before"] != "too few"
    ]
    few = sum(row["verdict_before"] == "too few" for row in result._left_alone)
    sentences = {
        f"Left alone, as it has no disparity: {words.listed(list(dict.fromkeys(places)))}.": places,
        f"{words.counted(few, 'group is', 'groups are')} too small to have a target.": few,
    }
    return [text for text, applies in sentences.items() if applies]


def tables(result: Result, aliases: Mapping[tuple[str, str], str] = {}) -> list[Table]:
    """The lifts and moves of each group, and its lifts at each depth."""
    shifts = {_key(row): row for row in records(result.shifts)}
    depths: dict[int | None, dict[object, Row]] = {}
    for row in records(result.depths):
        depths.setdefault(row["depth"], {})[_key(row)] = row
    rows = [
        renamed({"slice": None, "key": _key(row), **row, **shifts[_key(row)]}, result, aliases)
        for row in records(result.lifts)
    ]
    shown = sorted(rows, key=lambda row: -abs((row["lift_after"] or 1) - 1))[:_MOST_ROWS]
    cut = f". The {_MOST_ROWS} of {len(rows):,} rows furthest from parity" * (
        len(rows) > _MOST_ROWS
    )
    moves: Cells = {
        "Reviews": lambda row: f"{row['reviews']:,}",
        "Lift before": lambda row: words.decimal(row["lift_before"], 3),
        "Lift after": lambda row: words.decimal(row["lift_after"], 3),
        "Mean shift": lambda row: words.decimal(row["mean_shift"], 1),
        "Last tenth before": lambda row: words.percent(row["last_tenth_before"]),
        "Last tenth after": lambda row: words.percent(row["last_tenth_after"]),
    }
    lifts: Cells = {
        f"First {depth}" if depth else "Whole lists": partial(_with_interval, found)
        for depth, found in depths.items()
    }
    title = "Lift after, at each depth, with its 95% interval"
    return [
        table_of(shown, moves, f"Lifts ({depth_of(rows[0])}){cut}"),
        table_of(shown, lifts, title),
    ]


def renamed(row: Row, result: Result, aliases: Mapping[tuple[str, str], str]) -> Row:
    """The group under its alias, and after its grouping if there are several."""
    grouping = f"{row['group_by']}: " * (len(set(result._problem.group_by)) > 1)
    name = aliases.get((row["group_by"], row["group_name"]), row["group_name"])
    return {**row, "group_name": grouping + name}


def _key(row: Row) -> object:
    return row.get("slice"), row["group_by"], row["group_name"]


def _with_interval(lifts: Mapping[object, Row], row: Row) -> str:
    found = lifts[row["key"]]
    return (
        f"{words.decimal(found['lift_after'])} ({interval(found['lift_low'], found['lift_high'])})"
    )


def costs(result: Result) -> list[str]:
    sentences = ["No review moved."]
    if result.moved:
        sentences = [
            f"{words.counted(result.moved, 'review')} moved. Over all reviews, the mean shift is "
            f"{result.mean_shift:,.1f} places, and the largest {result.max_shift:,}."
        ]
    items = result.items.filter("position != previous_position")
    ((moved, farthest),) = items.aggregate(
        "count(*), max(abs(position - previous_position))"
    ).fetchall()
    if moved:
        sentences.append(f"{moved:,} items moved, by {words.counted(farthest, 'place')} at most.")
    if result.utility_kept is not None:
        sentences.append(
            f"Readers see {result.utility_kept:.1%} of the utility that they saw before."
        )
    if result._options.keep == "utility" and result.optimality_gap is not None:
        sentences.append(
            f"It is within {max(result.optimality_gap, 1e-5):.3%} of the dual bound, which no "
            "order of reviews within the tolerance can pass."
        )
    return sentences


def _wrapped(sentences: list[str]) -> str:
    return "\n".join(textwrap.fill(words.harmless(sentence), _WIDTH) for sentence in sentences)


def _aligned(table: Table) -> str:
    lines = [[words.harmless(cell) for cell in line] for line in (table.column_names, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in table.text_columns else room + cell

    return "\n".join("  ".join(padded(*each) for each in enumerate(line)) for line in lines)
