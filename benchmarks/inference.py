"""How well a sentiment model agrees with star ratings, and how fast it labels.

python -m benchmarks.inference REVIEWS.csv [--model NAME] [--endpoint URL]

The file needs the columns `text` and `stars`. The time includes loading the model.
"""

import argparse
import time

import pandas as pd

import rfair_sql


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reviews")
    parser.add_argument("--model")
    parser.add_argument("--endpoint")
    parser.add_argument("--sample", type=int, default=500)
    asked = parser.parse_args()
    reviews = pd.read_csv(asked.reviews, usecols=["text", "stars"]).dropna()
    with rfair_sql.connect() as audit:
        audit.load(reviews.sample(asked.sample, random_state=0), item_id=1, order_by="stars")
        audit.add_group("rated", "if(stars > 3, 'positive', if(stars = 3, 'neutral', 'negative'))")
        start = time.perf_counter()
        audit.infer_group(
            "inferred", "sentiment", column="text", model=asked.model, endpoint=asked.endpoint
        )
        seconds = time.perf_counter() - start
        table = audit.sql("SELECT rated, inferred, length(text) AS length FROM rfair_ranked").df()
    print(pd.crosstab(table["rated"], table["inferred"]))
    print(f"Agreement: {(table['rated'] == table['inferred']).mean():.1%}")
    print(f"Mean length: {table['length'].mean():.0f} characters")
    print(f"Time: {seconds:.0f} s, {len(table) / seconds:.1f} reviews a second")


if __name__ == "__main__":
    main()
