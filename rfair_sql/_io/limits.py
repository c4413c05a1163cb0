"""The sizes past which input is refused. docs/input.md states them."""

LINE_BYTES = 16 * 2**20
JSON_DEPTH = 100
COLUMNS = 2_000
ZIP_BYTES = 32 * 2**30
XLSX_BYTES = 2**30
XLSX_CELLS = 100_000_000
XLSX_SPARSE_CELLS = 30_000_000
WORDED_DATES = 50_000
