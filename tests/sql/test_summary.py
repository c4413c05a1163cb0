"""The summary against every possible shuffle, and against SciPy."""

import math
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from rfair_sql._base.quoting import literal
from rfair_sql._db import chain
from tests.oracle import log_attention

LISTS = {"a": "XYY", "b": "YXXY", "c": "XY", "d": ""}


def test_the_permutation_test_has_the_moments_of_all_permutations(db):
    reviews = [(item, p, g) for item, labels in LISTS.items() for p, g in enumerate(labels, 1)]
    db.register("r", pd.DataFrame(reviews, columns=["item_id", "position", "g"]))
    db.register("q", pd.DataFrame({"query": "q", "item_id": list(LISTS), "position": [1, 2, 3, 4]}))
    row = db.execute("FROM rfair_summary('r', 'g', 'q', top_k := 3, top_items := 3)").df().iloc[0]

    x, v = ([log_attention(p) * (p <= 3) for p in range(1, 5)] for _ in range(2))
    totals = np.array([sum(x[: len(labels)]) for labels in LISTS.values()])
    expected = totals * [labels.count("X") / max(len(labels), 1) for labels in LISTS.values()]
    share = expected.sum() / totals.sum()

    def gap(lists, weights):
        own = [sum(x[i] for i, g in enumerate(labels) if g == "X") for labels in lists]
        return np.dot(weights, own - share * totals)

    orders = product(*(set(permutations(labels)) for labels in LISTS.values()))
    gaps = np.array([gap(lists, weights) for lists in orders for weights in permutations(v)])

    def p_value(observed):
        z, a = abs(observed) / gaps.std(), np.sign(observed) * stats.skew(gaps)
        t = min(z, 6 / a * ((1 + a * z / 2) ** (1 / 3) - 1) + a / 6) if a > 1e-6 else z
        return math.erfc(t / math.sqrt(2))

    parity = share * np.dot(v, totals)
    assert row.expected_share == pytest.approx(share)
    assert row.exposure_lift == pytest.approx(1 + gap(LISTS.values(), v) / parity)
    assert row.exposure_lift == pytest.approx(row.review_lift * row.item_lift)
    # The permutation test's moments are exact. The test for reviewers can only be more cautious.
    options = {"group_by": "'g'", "queries": "'q'", "top_k": "3", "top_items": "3"}
    options |= {
        "source": "'r'",
        "groupings": "['g']",
        "positions_given": "TRUE",
        "with_wre": "FALSE",
    }
    options |= {name: literal(each) for name, each in chain.WITHOUT_TOTALS.items()}
    options |= {"carried": "[_rfair_carried('slice_by', NULL, FALSE)]", "wre_macro": "NULL"}
    options |= dict.fromkeys(
        [
            "has_snapshots",
            "is_sliced",
            "cuts_observed",
            "with_ties",
            "shares_ties",
            "only_shown",
            "with_whole_rows",
            "scales_exposure",
        ],
        "FALSE",
    )
    moments = db.execute(
        f"{chain.in_macro('permutation_test', [], options)} ORDER BY estimate"
    ).fetchall()
    assert moments[0][1:] == pytest.approx((gaps.var(), stats.skew(gaps)))
    assert row.p_value >= p_value(gap(LISTS.values(), v))
    edges = [p_value((edge - 1) * parity) for edge in (row.chance_low, row.chance_high)]
    assert max(edges) <= 0.05 + 1e-9


def test_erfc(db):
    z, found = np.array(
        db.execute("SELECT i / 10, _rfair_erfc(i / 10) FROM range(250) AS t (i)").fetchall()
    ).T
    np.testing.assert_allclose(found, special.erfc(z), rtol=1e-8)


def test_holm_spans_the_call_and_leaves_out_small_groups(db):
    db.execute("""
        CREATE TEMP TABLE r AS
        SELECT i // 10 AS item_id, 1 + i % 10 AS position, hash(i) % 4 AS blind,
            CASE WHEN i < 5 THEN 'rare' WHEN i % 10 < 2 THEN 'top' ELSE 'rest' END AS biased
        FROM range(1000) AS rows (i)
    """)
    options = "min_effect := 0.25, complete := true"
    table = db.execute(f"FROM rfair_summary('r', ['blind', 'biased'], {options})").df()
    family = table[table.reviews >= 20].sort_values("p_value")
    holm = np.minimum(1, np.maximum.accumulate(family.p_value * np.arange(len(family), 0, -1)))
    np.testing.assert_allclose(family.p_adjusted, holm)
    verdicts = dict(zip(table.group_name, table.verdict, strict=True))
    assert verdicts == dict.fromkeys("0123", "no evidence") | {
        "rare": "too few",
        "top": "over-exposed",
        "rest": "negligible",
    }


@pytest.mark.parametrize("arguments", ["'1'", "'position % 3', attention := '0.1'"])
def test_no_p_value_where_no_shuffle_could_matter(db, arguments):
    db.execute("""
        CREATE TEMP TABLE r AS SELECT i // 9 AS item_id, 1 + i % 9 AS position
            FROM range(333) AS t (i);
        CREATE TEMP TABLE q AS SELECT 'q' AS query, i AS item_id, i + 1 AS position
            FROM range(37) AS t (i);
    """)
    table = db.execute(
        f"FROM rfair_summary('r', {arguments}, queries := 'q', complete := true)"
    ).df()
    np.testing.assert_allclose(table.exposure_lift, 1)
    assert table[["p_value", "p_adjusted", "chance_low", "chance_high"]].isna().all(axis=None)
    assert set(table.verdict) == {"no evidence"}
