"""The study, on a made-up dump in Yelp's shape."""

import json
import math
import random
import runpy

import pandas as pd
import pytest

from tests.support import ROOT

# Of each three businesses, the study leaves the last out: for its city, cuisine or missing price.
LEFT_OUT = [{"city": "Goleta"}, {"categories": "Thai"}, {"attributes": None}]


def dump(folder):
    r = random.Random(0)
    businesses = [
        {"business_id": f"b{n}", "city": "Santa Barbara", "categories": "Pizza, Italian"}
        | {"attributes": {"RestaurantsPriceRange2": str(1 + n % 4)}, "stars": 1 + n % 9 / 2}
        | {"review_count": 20, "latitude": 34.42083 + n / 1000, "longitude": -119.698189}
        | (LEFT_OUT[n // 3] if n % 3 == 2 else {})
        for n in range(9)
    ]
    users = [
        {"user_id": f"u{n}", "review_count": [3, 30][n % 2], "fans": n % 3, "average_stars": 3.0}
        | {"yelping_since": f"{2008 + n % 12}-01-01"}
        for n in range(40)
    ]
    reviews = [
        {"business_id": each["business_id"], "user_id": f"u{n}", "stars": 4.0}
        | {"useful": r.randint(0, 5), "date": f"2021-03-{28 - place:02} 10:00:00"}
        for each in businesses
        for place, n in enumerate(r.sample(range(40), 20))
    ]
    folder.mkdir()
    for name, rows in {"business": businesses, "user": users, "review": reviews}.items():
        (folder / f"yelp_{name}.json").write_text("\n".join(map(json.dumps, rows)))
    return pd.DataFrame(reviews)


def test_one_command_gives_the_figures_and_the_query_level(tmp_path, capsys):
    reviews = dump(tmp_path / "yelp")
    runpy.run_path(ROOT / "examples/paper_study.py")["main"](tmp_path / "yelp", tmp_path / "out")
    assert "return 6 restaurants" in capsys.readouterr().out
    figures = sorted((tmp_path / "out").glob("figure*.pdf"))
    assert [each.read_bytes()[:4] for each in figures] == [b"%PDF"] * 4

    def attention(position):
        return 1 / math.log2(1 + position)

    total = 0
    for place, item in enumerate(["b0", "b1", "b3", "b4", "b6", "b7"], 1):
        page = reviews[reviews.business_id == item].head(15).reset_index()
        own = page[page.user_id.str[1:].astype(int) % 2 == 0]
        ratio = sum(map(attention, own.index + 1)) / sum(map(attention, range(1, len(own) + 1)))
        total += attention(place) * ratio / (own.useful + 1).mean()
    table = pd.read_csv(tmp_path / "out/query_level.csv")
    assert (table.group_by.nunique(), table["query"].nunique()) == (4, 5)
    (value,) = table.query(
        "group_by == 'activity' and group_name == '1-5' and query.str.startswith('distance')"
    ).treat_ratio
    assert value == pytest.approx(total / sum(map(attention, range(1, 7))))
