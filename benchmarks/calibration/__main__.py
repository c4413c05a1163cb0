"""Prints the manual's rates of false verdicts: python -m benchmarks.calibration [TABLE [RUNS]]"""

import sys
import warnings
from importlib import import_module

import rfair_sql

RUNS = {"platforms": 400, "traps": 400, "scrapes": 100, "samples": 100, "policies": 400}

warnings.simplefilter("ignore", rfair_sql.RFairWarning)
for name in sys.argv[1:2] or RUNS:
    runs = int(sys.argv[2]) if sys.argv[2:] else RUNS[name]
    import_module(f"benchmarks.calibration.{name}").print_table(runs)
    print()
