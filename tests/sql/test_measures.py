"""The macros and the UDF against brute force."""

import math
import random

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rfair_sql._base.quoting import call
from rfair_sql._db import udfs
from rfair_sql._db.udfs import compiled, vectorised, wre
from tests import oracle
from tests.support import assert_same_table

ATTENTIONS = {
    "1 / log2(1 + position)": oracle.log_attention,
    "0.5::DOUBLE ** position": lambda position: 0.5**position,
    "(position <= 3)::INT": lambda position: float(position <= 3),
}
UTILITIES = {
    "votes": lambda r: float(r.choice([1, 1, 1, 2, 2, 3, 9])),
    "distinct": lambda r: r.random(),
    "constant": lambda r: 0.1,
    "negative": lambda r: float(r.randint(-3, 2)),
    "NULL": lambda r: r.choice([None, None, 1.0, 2.5]),
    "huge": lambda r: r.random() * 1e300,
    "offset": lambda r: 1e15 + r.randint(0, 3),
    "outliers": lambda r: r.choice([0.0, 1.0, 2.0, 1e15]),
    "nearly constant": lambda r: 1.0 + (r.random() < 0.1),
}


@pytest.fixture(autouse=True)
def _through_the_udf(monkeypatch):
    """The façade uses the UDF however small the data, and its tree for lists of over 11."""
    monkeypatch.setattr(udfs, "_MOST_FOR_SQL", 0)
    monkeypatch.setattr(vectorised, "LONGEST_PAIRED", 11)
    monkeypatch.setattr(compiled, "LONGEST_PAIRED", 11)


def made_lists(seed, sizes):
    """Every kind of utility at every size, with 1 to 4 groups, and gaps in some lists."""
    r, reviews = random.Random(seed), []
    for kind, utility in UTILITIES.items():
        for number, size in enumerate(sizes):
            groups = r.choice(["a", "ab", "abcd", "aaaaaaab"])
            positions = r.sample(range(1, size * r.choice([1, 1, 2]) + 1), size)
            reviews += [(f"{kind} {number}", p, r.choice(groups), utility(r)) for p in positions]
    return reviews


def as_table(reviews):
    columns = map(list, zip(*reviews, strict=True))
    types = {
        "item_id": pa.string(),
        "position": pa.int64(),
        "g": pa.string(),
        "utility": pa.float64(),
    }
    return pa.table(dict(zip(types, columns, strict=True)), schema=pa.schema(types))


@pytest.mark.parametrize("top_k", [None, 4])
@pytest.mark.parametrize("attention", ATTENTIONS)
def test_item_level_at_both_interfaces(db, audit, attention, top_k):
    reviews = made_lists(len(attention), [1, 2, 2, 3, 4, 4, 7, 12, 25, 60])
    wanted = oracle.item_fairness(reviews, attention=ATTENTIONS[attention], top_k=top_k)
    db.register("reviews", as_table(reviews))
    audit.load(as_table(reviews))
    options = {"attention": attention, "top_k": top_k}
    assert_same_table(
        db.execute("FROM " + call("rfair_item_fairness", "reviews", "g", **options)).df(), wanted
    )
    assert_same_table(audit.item_fairness("g", **options).df(), wanted)


def test_pairs_at_both_interfaces(db, audit):
    reviews = made_lists(1, [1, 2, 5, 20])
    wanted = oracle.wre_pairs(reviews, top_k=15)
    db.register("reviews", as_table(reviews))
    audit.load(as_table(reviews))
    assert_same_table(db.execute("FROM rfair_wre_pairs('reviews', 'g', top_k := 15)").df(), wanted)
    assert_same_table(audit.wre_pairs("g", top_k=15).df(), wanted)


def scored(reviews, attention):
    frame = as_table(reviews).to_pandas().dropna().rename(columns={"g": "group_name"})
    return frame.assign(
        group_by="g", snapshot=True, exposure=frame.position.map(attention).astype(float)
    )


@pytest.mark.parametrize("attention", ATTENTIONS.values(), ids=ATTENTIONS)
@pytest.mark.parametrize("longest_joined", [0, 12])
def test_running_sums_and_joins_agree_with_brute_force(db, attention, longest_joined):
    reviews = made_lists(7, [2, 2, 3, 3, 4, 5, 12, 13, 33, 64])
    db.register("scored", scored(reviews, attention))
    wanted = oracle.item_fairness(reviews, attention=attention)[["item_id", "group_name", "wre"]]
    actual = db.execute(f"FROM _rfair_wre('scored', longest_joined := {longest_joined})").df()
    assert_same_table(actual, wanted.dropna())


@pytest.mark.parametrize("loops", [vectorised, compiled], ids=["NumPy", "Numba"])
@pytest.mark.parametrize("attention", ATTENTIONS.values(), ids=ATTENTIONS)
def test_both_kinds_of_loops_agree_with_brute_force(audit, monkeypatch, loops, attention):
    monkeypatch.setattr(wre, "_loops_for", lambda _: loops)
    reviews = made_lists(7, [1, 2, 2, 3, 3, 4, 5, 12, 13, 33, 64])
    audit._engine.connection.register("scored", scored(reviews, attention))
    wanted = oracle.item_fairness(reviews, attention=attention)[["item_id", "group_name", "wre"]]
    assert_same_table(audit.sql("FROM _rfair_python_wre('scored')").df(), wanted.dropna())


def test_lists_on_both_sides_of_the_real_switches(db, audit, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(udfs, "_MOST_FOR_SQL", 0)
    r = random.Random(3)
    reviews = [
        (f"item {size}", position, "b" if position % 97 == 5 else "a", float(r.randint(0, 40)))
        for size in (256, 500, 501, 1500, 1501)
        for position in range(1, size + 1)
    ]
    wanted = oracle.item_fairness(reviews)
    db.register("reviews", as_table(reviews))
    audit.load(as_table(reviews))
    assert_same_table(db.execute("FROM rfair_item_fairness('reviews', 'g')").df(), wanted)
    assert_same_table(audit.item_fairness("g").df(), wanted)
    monkeypatch.setattr(wre, "find_spec", lambda _: None)
    assert_same_table(audit.item_fairness("g AS h").df().assign(group_by="g"), wanted)


def test_one_review_against_a_very_long_list(db, audit):
    """Nearly all pairs lie inside the large group, so nearly everything cancels."""
    r = random.Random(5)
    reviews = [("long", p, "few" if p == 777 else "many", r.random()) for p in range(1, 10_001)]
    wanted = oracle.item_fairness(reviews)
    db.register("reviews", as_table(reviews))
    audit.load(as_table(reviews))
    assert_same_table(db.execute("FROM rfair_item_fairness('reviews', 'g')").df(), wanted)
    assert_same_table(audit.item_fairness("g").df(), wanted)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0.0, 2.0**-60, 0.25, 0.3, 1.0]),
            st.sampled_from([-1e15, -1.0, 0.0, 0.1, 1.0, 1e15, 1e15 + 1]) | st.floats(1e-9, 1e9),
            st.sampled_from("abc"),
        ),
        min_size=1,
        max_size=20,
    )
)
def test_udf_on_any_points(points):
    (cells,) = wre.wre_of_lists(*(pa.array([list(each)]) for each in zip(*points, strict=True)))
    actual = {cell["group_name"]: cell["wre"] for cell in cells.as_py()}
    for group in "abc":
        own, rest = (
            [(x, u) for x, u, g in points if (g == group) == side] for side in (True, False)
        )
        assert actual.get(group) == pytest.approx(oracle.wre(own, rest), abs=1e-9)


@pytest.mark.parametrize("normalize", ["count", "exposure"])
@pytest.mark.parametrize("top_items", [None, 9])
def test_query_level_at_both_interfaces(db, audit, normalize, top_items):
    reviews = [each for each in made_lists(2, [1, 3, 8]) if not each[0].startswith("huge")]
    items = sorted({item for item, *_ in reviews})[2:]
    items.insert(1, "never reviewed")
    log = pd.DataFrame({"query": "q", "item_id": items, "position": range(1, len(items) + 1)})
    options = {"normalize": normalize, "top_items": top_items}
    wanted = oracle.query_fairness(oracle.item_fairness(reviews, top_k=5), items, **options)
    db.register("reviews", as_table(reviews))
    db.register("log", log)
    audit.load(as_table(reviews))
    macro = call("rfair_query_fairness", "reviews", "g", "log", top_k=5, **options)
    assert_same_table(db.execute(f"FROM {macro}").df(), wanted)
    assert_same_table(audit.query_fairness("g", log, top_k=5, **options).df(), wanted)


def test_the_papers_worked_example(db):
    db.execute("""
        CREATE TEMP TABLE reviews AS
        SELECT 'B' || (1 + i // 4) AS item_id, 1 + i % 4 AS position, 'XYXYYYXX'[i + 1] AS side
        FROM range(8) AS rows (i);
        CREATE TEMP TABLE items AS FROM (VALUES ('B2', 3.5), ('B1', 4.5)) AS rows (item_id, stars);
        CREATE TEMP VIEW query AS FROM rfair_rank_items('items', 'stars DESC');
    """)
    of_y = "SELECT round(exp_avg, 4) FROM {} WHERE group_name = 'Y'"
    items = db.execute(of_y.format("rfair_item_fairness('reviews', 'side')")).fetchall()
    query = db.execute(of_y.format("rfair_query_fairness('reviews', 'side', 'query')")).fetchall()
    assert (items, query) == ([(0.5308,), (0.8155,)], [(0.5227,)])


def test_scalar_helpers(db):
    bins = db.sql(
        "SELECT rfair_bin(edge, [5, 20]) FROM unnest([5, 5.5, 20, 21, NULL, "
        "'nan'::DOUBLE]) AS t (edge)"
    )
    labels = ["up to 5", "over 5 to 20", "over 5 to 20", "over 20", None, None]
    assert [label for (label,) in bins.fetchall()] == labels
    assert db.execute("SELECT rfair_bin(3, [2.5, 10, 100]), rfair_exposure(3)").fetchall()[0] == (
        "over 2.5 to 10",
        0.5,
    )
    distances = (
        "SELECT rfair_distance_km(0, 0, 90, 0), rfair_distance_km(10, 20, -10, "
        "-160), rfair_distance_km(NULL, 0, 0, 0)"
    )
    half_way_round = math.pi * 6371.0088
    assert db.execute(distances).fetchall()[0] == pytest.approx(
        (half_way_round / 2, half_way_round, None)
    )
