"""Times cases side by side, each run in a fresh process, and prints them as a Markdown table."""

import multiprocessing
import re
import resource
import statistics
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

DATA = Path(__file__).parent / "data"

# A case must be picklable: a module-level function, or a partial of one. One that has set-up to
# leave out times itself and returns the seconds.
Case = Callable[[], float | None]


def compare(cases: Mapping[str, Case], *, repeats: int = 3) -> dict[str, float]:
    """Prints each case's median time, its ratio to the first case's, and its peak memory."""
    runs: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(repeats):  # Interleaved, so that a slow spell of the machine hits every case.
        for name, case in cases.items():
            with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
                runs[name].append(pool.submit(_measure, case).result())
    medians = {name: statistics.median(seconds for seconds, _ in runs[name]) for name in cases}
    reference = next(iter(medians.values()))
    print("| Work | Seconds | Ratio | Peak GB |\n|---|--:|--:|--:|")
    for name, seconds in medians.items():
        peak = max(gigabytes for _, gigabytes in runs[name])
        print(f"| {name} | {seconds:.2f} | {seconds / reference:.2f} | {peak:.1f} |", flush=True)
    return medians


def _measure(case: Case) -> tuple[float, float]:
    for library in ("duckdb", "pandas", "pyarrow"):  # Start-up has a benchmark of its own.
        import_module(library)
    start = time.perf_counter()
    own_time = case()
    seconds = time.perf_counter() - start if own_time is None else own_time
    return seconds, _peak_kilobytes() / 1e6 * 1.024


def _peak_kilobytes() -> int:
    # getrusage would count the parent's peak too, which a process inherits on Linux.
    (own,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return max(int(own), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
