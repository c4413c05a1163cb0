"""The spellings of a label are one group, under the commonest."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import fairranktune
from rfair_sql._base.quoting import call
from tests.defaults.interfaces import REFUSAL, in_macro
from tests.support import assert_same_table, with_macros

RARER = {
    "gold": ["Gold", "gold ", " GOLD", "\uff47old", "gold\xa0", "go\u200bld", "gold."],
    "Café noir": ["Cafe\u0301 noir", "CAFÉ\xa0NOIR", "café  noir"],
    "unknown": ["", "  ", "Unknown", None],
}


def clean_reviews():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"item_id": np.arange(1200) // 20, "reviewer_id": np.arange(1200) % 150})
    rows["tier"] = np.array(list(RARER))[random.integers(3, size=150)[rows.reviewer_id]]
    score = random.random(1200) + 0.3 * (rows.tier == "gold")
    rows["position"] = score.groupby(rows.item_id).rank(ascending=False).astype(int)
    return rows.assign(
        review=rows.index, utility=random.random(1200), stars=rows.index % 5, arm=rows.item_id % 2
    )


def misspelt(rows, every=3):
    """Some reviewers have a rarer spelling."""
    tiers = [
        RARER[tier][who // every % len(RARER[tier])] if who % every == 0 else tier
        for tier, who in zip(rows.tier, rows.reviewer_id, strict=True)
    ]
    return rows.assign(tier=tiers)


CLEAN = clean_reviews()
MESSY = misspelt(CLEAN)


def one_list(labels):
    return pd.DataFrame({"item_id": 1, "position": range(1, len(labels) + 1), "tier": labels})


def macro(name, reviews, *arguments, tables=None, **options):
    with with_macros() as connection:
        for table, frame in ({"reviews": reviews} | (tables or {})).items():
            connection.register(table, frame)
        return connection.sql(f"FROM {call(name, 'reviews', *arguments, **options)}").df()


@pytest.fixture
def load():
    with rfair_sql.connect() as audit:

        def load(reviews, **options):
            audit.load(reviews, **options)
            return audit

        yield load


def test_spellings_are_one_group_and_count_once_for_max_groups(summary):
    assert_same_table(summary(MESSY, "tier", max_groups=3), summary(CLEAN, "tier"))


def test_the_spellings_of_a_reviewers_table_are_counted_by_reviews(summary):
    reviewers = MESSY[["reviewer_id", "tier"]].drop_duplicates()
    idle = pd.DataFrame({"reviewer_id": range(1000, 1500), "tier": "GOLD"})
    reviews, reviewers = CLEAN.drop(columns="tier"), pd.concat([reviewers, idle])
    assert_same_table(
        summary(reviews, "tier", reviewers=reviewers, with_interval=True),
        summary(CLEAN, "tier", with_interval=True),
    )


@pytest.mark.parametrize("step", [1, -1])
@in_macro
def test_the_name_does_not_depend_on_the_order_of_rows(summary, step):
    labels = ["a ", "a", "b", "B", "c", "C", "c", "Unknown", "Unknown", "ΟΔΟΣ", "οδος", "οδος"]
    table = summary(one_list(labels[::step]), "tier")
    found = dict(zip(table.group_name, table.reviews, strict=True))
    assert found == {"a": 2, "B": 2, "c": 3, "unknown": 2, "οδος": 3}


@in_macro
def test_labels_that_differ_stay_apart(summary):
    labels = ["A+", "A-", "A", "1.5", "15", "1", "1.", "é", "e", "a b", "ab", "ab...", ".", "-"]
    assert sorted(summary(one_list(labels), "tier").group_name) == sorted(labels)


def signed(values, kind="float64"):
    """As floats, in which every third zero is -0.0."""
    is_flipped = (values == 0) & (np.arange(len(values)) % 3 == 0)
    return np.where(is_flipped, -0.0, values).astype(kind)


@pytest.mark.parametrize(
    ("summary", "kind", "options"),
    [("python", "float32", {"slice_by": "arm"}), ("python", "float64", {"snapshot": "arm"})],
    indirect=["summary"],
)
def test_the_sign_of_a_zero_parts_no_label_or_key(summary, kind, options):
    plain = CLEAN.astype(dict.fromkeys(["item_id", "reviewer_id", "stars", "arm"], kind))
    rows = plain.assign(**{name: signed(plain[name], kind) for name in plain.select_dtypes(kind)})
    assert_same_table(summary(rows, "stars", **options), summary(plain, "stars", **options))


@in_macro
def test_only_zero_and_nan_lose_their_sign(summary):
    labels = ["0", "-0", "nan", "-nan", "-0.5", "-10", "10", "-inf", "inf"]
    assert set(summary(one_list(labels), "tier::DOUBLE").group_name) == set(labels) - {"-0", "-nan"}


def test_the_sign_of_a_zero_changes_no_new_order(load):
    plain = CLEAN.assign(tier=(CLEAN.tier != "gold") * 1.0, item_id=CLEAN.item_id * 1.0)
    rows = plain.assign(tier=signed(plain.tier), item_id=signed(plain.item_id))
    fitted = load(rows).rerank("tier", top_k=5)
    assert set(fitted.policy.df().group_name) == {"0", "1"}
    for reviews in plain, rows:
        served = duckdb.from_df(reviews).order(f"item_id, {fitted.order_by}")
        assert list(served.df().review) == list(fitted.rows.df().review)


def test_ids_are_never_folded(summary):
    ids = CLEAN.assign(
        item_id=[f"{'aA'[n % 2]}{n // 2}" for n in CLEAN.item_id],
        reviewer_id=[f"{'uU'[n % 2]}{n // 2}" for n in CLEAN.reviewer_id],
    )
    assert_same_table(summary(ids, "tier"), summary(CLEAN, "tier"))


def test_each_grouping_has_its_own_spelling():
    rows = one_list(["x", "x", "X"]).assign(other=["X", "X", "x"])
    table = macro("rfair_item_fairness", rows, ["tier", 'other AS "it\'s {0}"'])
    assert table[["group_by", "group_name"]].values.tolist() == [["it's {0}", "X"], ["tier", "x"]]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("item_fairness", {"group_by": "tier"}),
        ("wre_pairs", {"group_by": "tier"}),
        ("exposures", {"group_by": "tier"}),
        ("explain", {"group_by": "tier", "given": "stars"}),
        ("explain", {"group_by": "stars", "given": ["tier", "utility"]}),
        ("compare", {"group_by": "tier", "slice_by": "arm", "baseline": 0}),
    ],
)
def test_every_measure(load, name, arguments):
    expected = macro(f"rfair_{name}", CLEAN, **arguments)
    assert_same_table(macro(f"rfair_{name}", MESSY, **arguments), expected)
    assert_same_table(getattr(load(MESSY), name)(**arguments).df(), expected)


def test_check_has_nothing_to_say_of_spellings():
    problems = macro("rfair_check", MESSY, "tier", max_groups=3).problem
    assert list(problems) == list(macro("rfair_check", CLEAN, "tier").problem)


@pytest.mark.parametrize("has_candidates", [False, True])
def test_flat_metrics_and_their_target(load, has_candidates):
    options = {"candidate_id": "review", "metric": ["EXP", "Skew"]}

    def in_macro(rows, target):
        pool = {"candidates": "pool"} if has_candidates else {}
        given = options | pool | {"ranking_id": "item_id", "target": target}
        return macro("rfair_group_metrics", rows, "tier", tables={"pool": rows}, **given)

    expected = in_macro(CLEAN, {"gold": 0.5, "Café noir": 0.25, "unknown": 0.25})
    target = {"GOLD": 0.25, "Gold": 0.25, "café noir": 0.25, "Unknown": 0.25}
    assert_same_table(in_macro(MESSY, target), expected)
    pool = {"candidates": MESSY} if has_candidates else {}
    found = load(MESSY).group_metrics("tier", target=target, **options, **pool)
    assert_same_table(found.df(), expected)


def test_the_drop_in_keeps_the_callers_labels_apart():
    groups = {1: "gold", 2: "Gold", 3: ""}
    _, by_group = fairranktune.Metrics.EXP(pd.DataFrame([1, 2, 3]), groups, "MinMaxRatio")
    assert set(by_group) == set(groups.values())


@pytest.mark.parametrize(
    ("options", "respelt"),
    [
        ({}, {}),
        ({"method": "fa-ir", "protected": "Café noir"}, {"protected": "CAFÉ NOIR"}),
        (
            {"method": "detconstsort", "target": {"gold": 0.2, "Café noir": 0.5, "unknown": 0.3}},
            {"target": {"Gold": 0.2, "café noir": 0.5, "": 0.3}},
        ),
    ],
)
def test_reranking(load, options, respelt):
    grouping, columns = "concat(tier) AS kind", ["review", "position", "kind"]
    expected = load(CLEAN).rerank(grouping, **options).rows.df()[columns]
    assert_same_table(
        load(MESSY).rerank(grouping, **options | respelt).rows.df()[columns], expected
    )


def test_no_spelling_of_unknown_can_be_protected(load):
    with pytest.raises(REFUSAL, match="protected cannot be"):
        load(MESSY).rerank("tier", method="fa-ir", protected="Unknown")


@pytest.mark.parametrize("keep", ["order", "utility"])
def test_a_policy_gives_one_order_however_new_reviews_are_spelt(load, keep):
    fitted = load(CLEAN).rerank("tier", keep=keep, top_k=5)
    policy, expected = fitted.policy.df(), list(fitted.rows.df().review)
    assert fitted.moved
    new = misspelt(CLEAN, every=1)
    assert list(load(new).rerank("tier", policy=policy).rows.df().review) == expected
    applied = macro("rfair_rerank", new, "tier", "policy", tables={"policy": policy})
    assert list(applied.review) == expected
    with duckdb.connect() as plain:
        served = plain.sql(f"SELECT review FROM new ORDER BY item_id, {fitted.order_by}")
        assert list(served.df().review) == expected


def test_a_policy_that_tells_spellings_apart_is_refused(load):
    policy = pd.DataFrame({"group_name": ["gold", "Gold"], "factor": [1.0, 2.0]})
    policy = policy.assign(group_by="tier", keep="order", cap=5, seed=0, draw=1)
    message = '"gold" and "Gold", which are spellings of one group'
    with pytest.raises(REFUSAL, match=message):
        load(MESSY).rerank("tier", policy=policy)
    with pytest.raises(REFUSAL, match=message):
        macro("rfair_rerank", MESSY, "tier", "policy", tables={"policy": policy})
