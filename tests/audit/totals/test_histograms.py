"""Histograms as scrapers save them."""

import json

import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from tests.audit.totals.scrapes import shop
from tests.support import assert_same_csv, invoke, real

PAGES, TOTALS = shop(items=12, length=30, page=20)
COUNTS = TOTALS.pivot_table("total", "item_id", "stars", "sum", 0).values.tolist()
WORDS = ["one", "two", "three", "four", "five"]
SHAPES = {
    "list": lambda counts: counts,
    "object": lambda counts: {str(stars): n for stars, n in enumerate(counts, 1) if n},
    "words": lambda counts: {f"{word}Star": n for word, n in zip(WORDS, counts, strict=True)},
    "named": lambda counts: {f"{stars} stars": str(n) for stars, n in enumerate(counts, 1)},
    "pairs": lambda counts: [[stars, n] for stars, n in enumerate(counts, 1)][::-1],
    "count first": lambda counts: [
        {"count": n, "percentage": n / 30, "rating": stars} for stars, n in enumerate(counts, 1)
    ],
    "json text": lambda counts: json.dumps(dict(enumerate(counts, 1))),
    "python text": lambda counts: str(dict(enumerate(counts, 1))),
}


def stored(audit):
    rows = audit.sql("SELECT item_id::INT, stars::INT, total::INT FROM rfair_totals WHERE total")
    assert audit.sql("SELECT DISTINCT review_count FROM rfair_totals").fetchall() == [(30,)]
    return sorted(rows.fetchall())


WANTED = sorted(map(tuple, TOTALS.values.tolist()))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("is_nested", [False, True])
def test_each_shape_gives_the_totals(audit, tmp_path, shape, is_nested):
    places = [
        {"item_id": item, "written": 30, "bars": SHAPES[shape](counts)}
        for item, counts in enumerate(COUNTS)
    ]
    options = {"histogram": "stars=bars", "review_count": "written"}
    if is_nested:
        for place, (_, rows) in zip(places, PAGES.groupby("item_id"), strict=True):
            place["reviews"] = rows.drop(columns="item_id").to_dict("records")
    (path := tmp_path / "places.json").write_text(json.dumps(places))
    if is_nested:
        audit.load(path, records="reviews", **options)
    else:
        audit.load(PAGES, items=path, **options)
    assert stored(audit) == WANTED


def test_five_columns_and_json_in_the_cells_of_a_csv(audit, tmp_path):
    items = pd.DataFrame(COUNTS, columns=WORDS).rename_axis("item_id")
    items = items.assign(review_count=30, bars=[SHAPES["json text"](each) for each in COUNTS])
    items.to_csv(tmp_path / "items.csv")
    for histogram in "stars=[one, two, three, four, five]", "stars = bars":
        audit.load(PAGES, items=tmp_path / "items.csv", histogram=histogram)
        assert stored(audit) == WANTED


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"histogram": "bars"}, "takes a column of the reviews"),
        ({"histogram": "stars=bars", "review_count": None}, "needs review_count"),
        ({"histogram": "stars=list_reverse(bars)"}, "from the highest value down"),
        ({"histogram": "stars=written"}, "neither a list nor an object"),
        ({"histogram": "stars=['many']"}, 'counts "many" for 1'),
        ({"histogram": "stars=bras"}, "bras.*bars"),
        ({"histogram": "stars=[n / 0.3 FOR n IN bars]"}, "are shares"),
        ({"histogram": "stars=bars", "totals": TOTALS}, "Give one of them"),
        ({"histogram": "stars=bars", "review_count": "position"}, "review_count varies"),
    ],
)
def test_a_mistake_is_named(audit, options, message):
    items = pd.DataFrame({"item_id": range(12), "bars": COUNTS, "written": 30})
    with pytest.raises(RFairError, match=message):
        audit.load(PAGES, items=items, **{"review_count": "written"} | options)


def test_totals_are_stored_and_go_with_their_data(tmp_path):
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        audit.load(PAGES, totals=TOTALS)
    with rfair_sql.connect(tmp_path / "a.duckdb") as audit:
        assert audit.summary("stars").df().reviews.sum() == 360
        audit.load(PAGES)
        assert audit.summary("stars").df().reviews.sum() == 240


def test_review_count_alone_shows_a_cut(audit):
    reviews = pd.DataFrame({"item_id": 1, "position": range(1, 61), "side": [0, 1] * 30, "all": 90})
    for options, verdict in ({}, "no evidence"), ({"review_count": '"all"'}, "incomplete"):
        audit.load(reviews, **options)
        assert set(audit.summary("side").df().verdict) == {verdict}


def test_the_three_shapes_of_the_shared_scrape_agree():
    flags = ["audit", real("data/scrapes/histograms.json"), "--records=reviews", "--item-id=item"]
    flags += ["--order-by=date desc", "--group-by=stars", "--review-count=written", "--format=csv"]
    shapes = "per_rating", "distribution", "five"
    first, *others = (invoke(*flags, f"--histogram=stars={name}") for name in shapes)
    for other in others:
        assert_same_csv(other, first)
