"""The cost of a small run. Run: python -m benchmarks.start_up"""

from functools import partial

from benchmarks.core import RANKING, program
from benchmarks.harness import compare
from rfair_sql._base.shipped import shipped


def run(*command: object) -> None:
    program(str(command[0]), *command[1:])


def main() -> None:
    demo = shipped("datasets") / "demo"
    audit = [
        demo / "reviews.parquet",
        f"--reviewers={demo / 'reviewers.parquet'}",
        f"--order-by={RANKING['order_by']}",
        f"--utility={RANKING['utility']}",
        "--group-by=membership",
    ]
    imports = "import duckdb, pandas, pyarrow"
    compare(
        {
            "Importing DuckDB, pandas and PyArrow": partial(run, "python", "-c", imports),
            "rfair --help": partial(run, "rfair", "--help"),
            "rfair audit on the demo data": partial(run, "rfair", "audit", *audit),
        },
        repeats=7,
    )


if __name__ == "__main__":
    main()
