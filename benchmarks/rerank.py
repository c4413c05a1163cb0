"""Balanced re-ranking, from load to new rows, beside one hand-written query.

Run: python -m benchmarks.rerank
"""

from functools import partial
from pathlib import Path

from benchmarks.core import baseline, loaded
from benchmarks.data import dump
from benchmarks.harness import Case, compare


def balanced(folder: Path, *, keep: str, items: int | None = None) -> None:
    with loaded(folder, with_items=items is not None) as audit:
        if items:
            audit.add_query("stars desc", filter_by=f"source_row <= {items}")
        result = audit.rerank("group_name", keep=keep)
        if not result.reached or "CASE" not in str(result.order_by):
            raise RuntimeError(f"This run did not time a successful search:\n{result}")


def cases(folder: Path) -> dict[str, Case]:
    return {
        "Baseline query": partial(baseline, folder),
        "Every item, keeping the order": partial(balanced, folder, keep="order"),
        "Every item, keeping the utility": partial(balanced, folder, keep="utility"),
        "A query of 100 items, keeping the order": partial(
            balanced, folder, keep="order", items=100
        ),
        "A query of 100 items, keeping the utility": partial(
            balanced, folder, keep="utility", items=100
        ),
    }


def main() -> None:
    compare(cases(dump()), repeats=1)


if __name__ == "__main__":
    main()
