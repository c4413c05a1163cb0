"""The drop-in beside FairRankTune 0.0.7: `python -m benchmarks.flat [linear|quadratic|small]`."""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import FairRankTune
import numpy as np

import rfair_sql.fairranktune as drop_in

_SHARES = np.array([0.125, 0.25, 0.625])
_QUADRATIC = ("ARP", "NDKL", "DETCONSTSORT", "EPSILONGREEDY")


def _arguments(items: int) -> dict[str, tuple[Any, ...]]:
    ranking, groups, scores = drop_in.ScoredGenFromGroups(_SHARES, items, 0.7, 1, "uniform", 0)
    combo = "MinMaxRatio"
    return {
        "EXP": (ranking, groups, combo),
        "EXPU": (ranking, groups, scores, combo),
        "EXPRU": (ranking, groups, scores, scores / 2, combo),
        "AWRF": (ranking, groups, 0.1, combo),
        "ERBE": (ranking, groups, 0.9, combo),
        "ERBP": (ranking, groups, 0.9, combo),
        "ERBR": (ranking, groups, scores, 0.9, combo),
        "IAA": (ranking, scores),
        "GenFromGroups": (_SHARES, items, 0.7, 1, 0),
        "GenFromItems": (groups, 0.7, 1, 0),
        "ScoredGenFromGroups": (_SHARES, items, 0.7, 1, "uniform", 0),
        "ScoredGenFromItems": (groups, 0.7, 1, "uniform", 0),
        "ARP": (ranking, groups, combo),
        "NDKL": (ranking, groups),
        "DETCONSTSORT": (ranking, groups, scores, dict(enumerate(_SHARES)), items),
        "EPSILONGREEDY": (ranking, groups, scores, 0.3, 0),
    }


def _seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _compare(items: int, wanted: Callable[[str], bool]) -> None:
    """FairRankTune's one call, beside the median of five warm calls of the drop-in."""
    for name, arguments in _arguments(items).items():
        if wanted(name):
            ours = partial(getattr(drop_in, name), *arguments)
            ours()
            fast = statistics.median(_seconds(ours) for _ in range(5))
            slow = _seconds(partial(getattr(FairRankTune, name), *arguments))
            row = f"{name} | {items:,} | {slow * 1e3:,.0f} | {fast * 1e3:,.0f} | {slow / fast:.1f}"
            print(f"| {row} |", flush=True)


def main() -> None:
    parts = {
        "linear": partial(_compare, 1_000_000, lambda name: name not in _QUADRATIC),
        "quadratic": partial(_compare, 30_000, lambda name: name in _QUADRATIC),
        "small": partial(_compare, 1_000, lambda _: True),
    }
    print("| Call | Items | FairRankTune, ms | Drop-in, ms | Speed-up |\n|---|--:|--:|--:|--:|")
    for part in sys.argv[1:] or parts:
        parts[part]()


if __name__ == "__main__":
    main()
