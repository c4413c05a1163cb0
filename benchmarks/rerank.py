"""Balanced re-ranking, from load to new rows, beside one hand-written query.

Run: python -m benchmarks.rerank
"""

import time
from functools import partial
from pathlib import Path

import rfair_sql
from benchmarks.core import baseline, loaded
from benchmarks.data import dump
from benchmarks.harness import Case, compare


def balanced(
    folder: Path, *, keep: str, items: int | None = None, memory_limit: str | None = None
) -> None:
    with loaded(folder, with_items=items is not None, memory_limit=memory_limit) as audit:
        if items:
            audit.add_query("stars desc", filter_by=f"source_row <= {items}")
        result = audit.rerank("group_name", keep=keep, top_k="all", top_items="all")
        if not result.reached or "CASE" not in str(result.order_by):
            raise RuntimeError(f"This run did not time a successful search:\n{result}")


def with_groups(count: int, keep: str) -> float:
    """Each group has 2,000 reviews, in lists of 40, and its own place in the order."""
    with rfair_sql.connect() as audit:
        audit.sql(f"""
            CREATE TABLE reviews AS SELECT number // 40 AS item_id, hash(number) % {count} AS side,
                hash(number, 1) / 2 ** 64 + 0.2 * side / {count} AS utility
            FROM range({2000 * count}) AS numbers (number)
        """)
        audit.load("reviews", order_by="utility desc")
        start = time.perf_counter()
        if not (result := audit.rerank("side", keep=keep, top_k=10, tolerance=0.02)).reached:
            raise RuntimeError(f"This run did not time a successful search: {result.reasons}")
        return time.perf_counter() - start


def cases(folder: Path) -> dict[str, Case]:
    return {
        "Baseline query": partial(baseline, folder),
        "Every item, keeping the order": partial(balanced, folder, keep="order"),
        "Every item, keeping the utility": partial(balanced, folder, keep="utility"),
        **{
            f"Every item under 1GB, keeping the {keep}": partial(
                balanced, folder, keep=keep, memory_limit="1GB"
            )
            for keep in ("order", "utility")
        },
        "A query of 100 items, keeping the order": partial(
            balanced, folder, keep="order", items=100
        ),
        "A query of 100 items, keeping the utility": partial(
            balanced, folder, keep="utility", items=100
        ),
    }


def main() -> None:
    compare(cases(dump()), repeats=1)
    for keep in ("order", "utility"):
        sizes: dict[str, Case] = {
            f"{count} groups, keeping the {keep}": partial(with_groups, count, keep)
            for count in (100, 200, 400, 800)
        }
        compare(sizes, repeats=1)


if __name__ == "__main__":
    main()
