"""Prints the rates of docs/verdicts.md."""

import sys
import warnings

import rfair_sql
from benchmarks.calibration import platforms, traps

warnings.simplefilter("ignore", rfair_sql.RFairWarning)
runs = int(sys.argv[1]) if sys.argv[1:] else 400
platforms.print_table(runs)
print()
traps.print_table(runs)
