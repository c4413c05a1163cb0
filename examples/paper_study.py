"""Repeats the R-Fairness paper's study of Yelp: python examples/paper_study.py DUMP [FOLDER]

DUMP is the Yelp Open Dataset, as a folder or as the archive that was downloaded.
`docs/researcher.md` says what is written, and where it differs from the paper.
"""

import sys
from pathlib import Path

import rfair_sql

RESTAURANTS = "city = 'Santa Barbara' AND categories ILIKE '%italian%' AND price IS NOT NULL"
CITY_CENTRE = (34.42083, -119.698189)
QUERIES = ["distance asc", "stars desc", "review_count desc", "price asc", "price desc"]
# The authors' code draws figure 7 with this divisor.
QUERY_LEVEL = {"top_k": 15, "normalize": "exposure"}


def main(dump: str, folder: str = "paper-study") -> None:
    out = Path(folder)
    out.mkdir(exist_ok=True)
    with rfair_sql.connect() as audit:
        audit.load(dump, preset="yelp")
        charts = audit.charts
        charts.activity().save(out / "figure4.pdf")
        charts.boxes(measure=["exp_avg", "exp_ratio", "treat_ratio"]).save(out / "figure5.pdf")
        charts.boxes(measure="wre", top_k=100).save(out / "figure5-wre.pdf")

        for query in QUERIES:
            audit.add_query(query, filter_by=RESTAURANTS, near=CITY_CENTRE)
        [(count,)] = audit.sql("SELECT count(*) FROM rfair_query_stars_desc").fetchall()
        print(f"The queries return {count} restaurants. The paper's return 71.\n")
        charts.queries("activity", measure="treat_ratio", **QUERY_LEVEL).save(out / "figure7.pdf")
        audit.write(audit.query_fairness(**QUERY_LEVEL), out / "query_level.csv")
        audit.report(out / "report.html", title="The R-Fairness study of Yelp")
        print(audit.findings().headline)
    print(f"\nThe figures, the table and the report are in {out}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except rfair_sql.RFairError as error:
        sys.exit(f"Error: {error}")
