"""nDCG of a synthetic run of 5 million lines, beside ir_measures: `python -m benchmarks.search`.

Each side starts from the two files, in a fresh process.
"""

import math
import warnings
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness import DATA, compare

_QUERIES, _DEPTH, _DOCUMENTS = 5_000, 1_000, 8_841_823
_RUN, _QRELS = DATA / "search.run", DATA / "search.qrels"


def _write_files() -> None:
    """Scores have four decimals, so some tie. A query has some 50 judgments, not all retrieved."""
    DATA.mkdir(exist_ok=True)
    with duckdb.connect() as connection:
        connection.execute(f"""CREATE TABLE drawn AS
            SELECT query, place, 'D' || (query * 104729 + place * 7919) % {_DOCUMENTS} AS document,
                round(20 * (hash(query, place) % 1000003) / 1000003, 4) AS score,
                hash(place, query, 'grade') % 100 AS draw
            FROM range({_QUERIES}) AS queries (query), range({_DEPTH + 200}) AS places (place)""")
        run = f"""SELECT query, 'Q0', document,
                row_number() OVER (PARTITION BY query ORDER BY score DESC, document DESC) AS rank,
                score, 'synthetic'
            FROM drawn WHERE place < {_DEPTH} ORDER BY query, rank"""
        qrels = "SELECT query, 0, document, draw FROM drawn WHERE draw < 4 ORDER BY query, place"
        for select, path in ((qrels, _QRELS), (run, _RUN)):
            connection.sql(select).to_csv(str(path), sep=" ", header=False)


def _theirs(score_file: Path) -> None:
    import ir_measures

    qrels, run = ir_measures.read_trec_qrels(str(_QRELS)), ir_measures.read_trec_run(str(_RUN))
    (value,) = ir_measures.calc_aggregate([ir_measures.nDCG], qrels, run).values()
    score_file.write_text(repr(value))


def _ours(score_file: Path) -> None:
    import rfair_sql

    with warnings.catch_warnings(action="ignore"), rfair_sql.connect() as audit:
        audit.load(_RUN, preset="trec")
        ((_, _, value),) = audit.metrics(metric="nDCG", judgments=_QRELS).fetchall()
    score_file.write_text(repr(value))


def main() -> None:
    if not _RUN.exists():
        _write_files()
    scores = [DATA / "search.theirs", DATA / "search.ours"]
    compare({"ir_measures": partial(_theirs, scores[0]), "rfair-sql": partial(_ours, scores[1])})
    theirs, ours = (float(path.read_text()) for path in scores)
    print(f"\nnDCG is {theirs:.12f} by ir_measures, and {ours:.12f} here.")
    if not math.isclose(theirs, ours, abs_tol=1e-9):
        raise SystemExit("They differ.")


if __name__ == "__main__":
    main()
