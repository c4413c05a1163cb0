import duckdb
import FairRankTune as peer
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy.stats import entropy

from rfair_sql._base.quoting import call
from rfair_sql._db.engine import Engine
from rfair_sql._db.templates import macros
from tests.flat_cases import COMBOS, GROUP_METRICS, cases, random_case
from tests.support import shell

W2 = 1 / np.log2(3)
CASE = random_case(1)


@pytest.fixture(scope="module")
def measure():
    """Calls a macro on frames, and gives its values by the other columns."""
    with duckdb.connect() as connection:
        Engine(connection).create_macros(temporary=False)

        def measure(macro, rows, group_by="team", pool=None, **options):
            connection.register("rows", rows)
            if pool is not None:
                connection.register("pool", pool)
                options["candidates"] = "pool"
            found = connection.sql("FROM " + call(macro, "rows", group_by, **options)).fetchall()
            return {row[:-1]: row[-1] for row in found}

        yield measure


def table(*texts):
    """Rankings from text such as `A1 A2 B1`, where the capital is the group."""
    return pd.DataFrame(
        {"ranking_id": ranking, "position": position, "candidate_id": name, "team": name[0]}
        for ranking, text in enumerate(texts, 1)
        for position, name in enumerate(text.split(), 1)
    )


def peer_combos(case):
    with np.errstate(divide="ignore"):
        values = {(m, c): case.call(peer, m, c)[0] for m in GROUP_METRICS for c in COMBOS}
    return {key: value if np.isfinite(value) else np.nan for key, value in values.items()}


def assert_same(ours, theirs):
    ours = {key: np.nan if value is None else value for key, value in ours.items()}
    assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-12, nan_ok=True)


def alone(case, ranking):
    frames = {name: getattr(case, name)[[ranking]] for name in ("rankings", "relevance", "clicks")}
    return type(case)(**{**vars(case), **frames})


@settings(max_examples=6)
@given(cases())
def test_all_58_values_of_each_ranking_equal_the_peers(measure, case):
    found = measure(
        "rfair_metrics", case.long_table(), p=case.p, decay=case.decay, per_ranking=True
    )
    assert len(found) == 58 * case.rankings.shape[1]
    for ranking in case.rankings:
        one = alone(case, ranking)
        ours = {key[1:]: value for key, value in found.items() if key[0] == ranking}
        assert ours.pop(("NDKL", None)) == pytest.approx(one.call(peer, "NDKL"), abs=1e-5)
        wanted = {**peer_combos(one), ("IAA", None): one.call(peer, "IAA")}
        assert_same(ours, wanted)


@settings(max_examples=4)
@given(cases())
def test_pooled_sums_equal_the_peers(measure, case):
    found = measure("rfair_metrics", case.long_table(), p=case.p, decay=case.decay, pooling="sum")
    wanted = peer_combos(case)
    assert_same({key: found[key] for key in wanted}, wanted)


def test_pooling_is_the_mean_by_default(measure):
    rows, options = CASE.long_table(), {"p": CASE.p, "decay": CASE.decay}
    assert measure("rfair_group_metrics", rows, **options) == pytest.approx(
        {
            (metric, group): total / (1 if metric in ("EXPU", "EXPRU", "ERBR") else 3)
            for metric in GROUP_METRICS
            for group, total in CASE.call(peer, metric, "LTwo")[1].items()
        }
    )
    surplus = (1 / np.log2(1 + rows.position) - rows.utility).groupby(rows.candidate_id).mean()
    ndkl = np.mean([alone(CASE, ranking).call(peer, "NDKL") for ranking in range(3)])
    assert measure("rfair_metrics", rows, metric=["ndkl", "iaa"]) == pytest.approx(
        {("NDKL", None): ndkl, ("IAA", None): surplus.abs().sum()}, abs=1e-5
    )


def test_top_k_cuts_the_rankings_but_not_the_pool(measure):
    rows = table("A1 A2 B1 B2 C1").assign(utility=0.5)
    found = measure("rfair_group_metrics", rows, top_k=3, metric=["EXP", "EXPU", "ARP"])
    assert list(found.values()) == pytest.approx(
        [(1 + W2) / 2, 0.25, 0, 1 + W2, 1, None, 1, 0, None]
    )


def test_the_pool_gives_groups_and_counts_those_never_shown(measure):
    pool = pd.DataFrame({"candidate_id": ["A1", "A1", "A2", "B1", "C1"], "team": list("AAABC")})
    rows = table("A1 B1", "A2").drop(columns="team").assign(utility=0.5)
    found = measure("rfair_group_metrics", rows, pool=pool, metric="EXP")
    assert list(found.values()) == pytest.approx([0.5, W2 / 2, 0])
    found = measure("rfair_metrics", rows, pool=pool, metric=["EXP", "EXPU"], per_ranking=True)
    assert found[1, "EXP", "MinMaxRatio"] == 0
    assert found[2, "EXP", "MaxMinDiff"] == 0.5
    assert found[1, "EXP", "MaxMinRatio"] is found[1, "EXPU", "MaxAbsDiff"] is None


def test_arp_ignores_gaps_and_rankings_without_mixed_pairs(measure):
    rows = table("A1 B1 A2 A3", "A1 A2").eval("position = position * 3")
    found = measure("rfair_group_metrics", rows, metric="ARP")
    assert list(found.values()) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("target", [None, {"A": 0.2, "B": 0.3, "C": 0.5}])
def test_ndkl_of_the_top_against_a_target(measure, target):
    prefixes, weights = [[1, 0, 0], [1, 1, 0], [2, 1, 0]], [1, W2, 0.5]
    shares = list(target.values()) if target else [2, 3, 0]
    wanted = np.average([entropy(counts, shares) for counts in prefixes], weights=weights)
    found = measure("rfair_metrics", table("A1 B1 A2 B2 B3"), metric="NDKL", top_k=3, target=target)
    assert found == pytest.approx({("NDKL", None): wanted})


def test_ndkl_is_undefined_where_a_shown_group_has_no_share(measure):
    found = measure("rfair_metrics", table("A1 B1", "A1"), metric="NDKL", target={"A": 1, "B": 0})
    assert found == {("NDKL", None): None}


def test_a_review_audits_lists_with_the_cores_options(measure):
    reviews = pd.DataFrame(
        {"item_id": list("xxyy"), "day": [1, 2, 4, 3], "utility": 7, "team": ["A", None] * 2}
    )
    options = {"ranking_id": "item_id", "order_by": "day DESC", "attention": "1 / position"}
    found = measure("rfair_group_metrics", reviews, per_ranking=True, **options)
    assert {metric for _, metric, _ in found} == {"EXP", "AWRF", "ERBE", "ERBP", "ARP"}
    assert [found[item, "EXP", "unknown"] for item in "xy"] == [1, 0.5]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["A1 B1"], {"metric": "EXPO"}, r"metric.*'EXPO'.*EXP, EXPU"),
        (["A1 B1"], {"metric": "NDKL", "combo": "x"}, "combo cannot be"),
        (["A1 B1"], {"metric": []}, "metric cannot be ''"),
        (["A1 B1"], {"combo": "Mean"}, "combo cannot be 'Mean'"),
        (["A1 B1"], {"p": 1.5}, r"\bp .*0 to 1.*1\.5"),
        (["A1 B1"], {"decay": -1}, "decay must be"),
        (["A1 B1"], {"pooling": "max"}, "pooling cannot be"),
        (["A1 B1"], {"top_k": 0}, "top_k must be"),
        (["A1 B1"], {"metric": "IAA"}, r"IAA.*utility.*missing.*Pass utility"),
        (["A1 B1"], {"utility": "position"}, r"2\.0.*position 2.*ranking 1.*scale"),
        (["A1 B1"], {"utility": "0.5", "clicks": "-1"}, "EXPRU needs clicks"),
        (["A1 B1"], {"target": {"A": 0.5, "B": 0.6}}, "sum to 1"),
        (["A1 B1"], {"target": {"A": 0.5, "C": 0.5}}, "leaves out group 'B'"),
        (["A1 B1 A1"], {}, r"A1.*twice.*ranking 1.*one row"),
        (["A1", "B1"], {"candidate_id": "position"}, r"\b1 .*two groups.*A and B.*membership"),
        (["A1 B1"], {"pool": table("A1")}, r"B1.*ranking 1.*not.*candidates.*candidate_id"),
        (["A1"], {"pool": table("A1 B1"), "max_groups": 1}, "Too many groups"),
        (["A1", "B1"], {"ranking_id": "1"}, "Repeated position"),
        (["A1"], {"group_by": ["team", "position"]}, "one column or expression"),
    ],
)
def test_bad_input(measure, texts, options, message):
    with pytest.raises(duckdb.Error, match=message):
        measure("rfair_metrics", table(*texts), **options)


def test_an_empty_source(measure):
    with pytest.raises(duckdb.Error, match="Empty source"):
        measure("rfair_metrics", CASE.long_table()[:0])


def test_in_the_stock_shell(tmp_path):
    CASE.long_table().to_csv(path := tmp_path / "rankings.csv", index=False)
    query = call("rfair_metrics", path, "team", p=CASE.p, decay=CASE.decay, pooling="sum")
    found = shell("\n".join([*macros().values(), f"FROM {query};"]))
    assert list(found) == ["metric", "combo", "value"]
    assert list(found.value[:56]) == pytest.approx(list(peer_combos(CASE).values()))
