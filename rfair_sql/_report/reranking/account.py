"""What a re-ranking changed, in the sentences and table that the terminal and the report share."""

import textwrap

from rich.cells import cell_len

from rfair_sql._base import words
from rfair_sql._report.tables import Table
from rfair_sql._rerank.result import Result, records

_WIDTH = 100


def as_text(result: Result) -> str:
    parts = [
        _wrapped([scope(result), *verdict(result)]),
        _aligned(lift_table(result)),
        _wrapped(costs(result)),
    ]
    if result.order_by:
        lines = map(words.harmless, result.order_by.split("\n"))
        parts.append("ORDER BY\n" + textwrap.indent("\n".join(lines), "    "))
    return "\n\n".join(parts)


def scope(result: Result) -> str:
    lists, query = result._problem.lists, records(result.lifts)[0]["query"]
    reviews = words.counted(len(lists.groups), "review")
    items = words.counted(int((lists.lengths > 0).sum()), "item")
    within = "" if query is None else f" of the query {words.quoted(query)}"
    return f"Re-ranked {reviews} in {items}{within}, by the method {result.method}."


def verdict(result: Result) -> list[str]:
    if result.method == "epsilon-greedy":
        return [f"It has no target, and makes {result._aim}."]
    return [f"Target {'' if result.reached else 'NOT '}reached: {result._aim}.", *result.reasons]


def lift_table(result: Result) -> Table:
    rows = sorted(records(result.lifts), key=lambda row: words.natural_key(row["group_name"]))
    headings = ["Group", "Reviews", "Lift before", "Lift after"]
    body = [
        [
            row["group_name"],
            f"{row['reviews']:,}",
            words.decimal(row["lift_before"], 3),
            words.decimal(row["lift_after"], 3),
        ]
        for row in rows
    ]
    if result.bonuses:
        headings.append("Bonus")
        body = [[*cells, words.decimal(result.bonuses[cells[0]], 4)] for cells in body]
    return Table(headings, body)


def costs(result: Result) -> list[str]:
    sentences = ["No review moved."]
    if result.moved:
        mean = result.mean_shift * len(result._problem.positions) / result.moved
        sentences = [
            f"{words.counted(result.moved, 'review')} moved, by {mean:,.1f} places on average "
            f"and {result.max_shift:,} at most."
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
    if result.optimality_gap is not None:
        sentences.append(
            f"It is within {max(result.optimality_gap, 1e-5):.3%} of the dual bound, which no "
            "order of reviews within the tolerance can pass."
        )
    return sentences


def _wrapped(sentences: list[str]) -> str:
    return "\n".join(textwrap.fill(words.harmless(sentence), _WIDTH) for sentence in sentences)


def _aligned(table: Table) -> str:
    lines = [[words.harmless(cell) for cell in line] for line in (table.headings, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, cell: str) -> str:
        room = " " * (widths[column] - cell_len(cell))
        return cell + room if column in table.text_columns else room + cell

    return "\n".join("  ".join(padded(*each) for each in enumerate(line)) for line in lines)
