"""`discover`, against brute force."""

import itertools
import shlex

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from tests import verdict_oracle as brute
from tests.sql.platforms import TOP_K, in_bursts, run, weighed
from tests.support import assert_same_table, expected, invoke, read_table, real, shell

FIGURES = ["exposure_lift", "lift_low", "lift_high", "p_value"]


def buried(seed=0, size=600):
    """Only gold in the north is pushed down. Reviewers repeat, also within an item."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": random.integers(0, 30, size), "week": 0})
    reviews["reviewer_id"] = random.integers(0, size // 2, size)
    reviews["tier"] = np.where(reviews.reviewer_id % 3, "plain", "gold")
    reviews["city"] = np.where(reviews.item_id % 2, "north", "south")
    reviews["stars"] = random.integers(1, 4, size)
    score = random.normal(size=size) - 3 * (reviews.tier == "gold") * (reviews.item_id % 2 - 0.5)
    places = score.groupby(reviews.item_id).rank(ascending=False).astype(int)
    return reviews.assign(position=places)


def in_its_lists(rows, members):
    return rows.assign(g=members)[members.groupby(rows.list).transform("any")]


def assert_brute_force(table, reviews, attributes, **options):
    rows = weighed(reviews)
    count = sum(
        (rows.groupby(list(names)).size() >= 20).sum()
        for size in (1, 2)
        for names in itertools.combinations(attributes, size)
    )
    assert set(table.searched) == {count}
    for lead in table.itertuples():
        parts = [part.split(" = ") for part in lead.subgroup.split(", ")]
        holds = [rows[name].astype(str) == value for name, value in parts]
        members = pd.concat(holds, axis=1).all(axis=1)
        low, high, p_value = brute.summary(rows.assign(g=members), **options)
        assert (lead.lift_low, lead.lift_high, lead.p_value) == pytest.approx((low, high, p_value))
        for wider in holds if len(holds) > 1 and count * p_value < 1 else []:
            sides = in_its_lists(rows, members), in_its_lists(rows, wider & ~members)
            p_value = max(p_value, brute.difference(*sides, **options)[3])
        assert lead.p_adjusted == pytest.approx(min(1, count * p_value))


def test_a_combination_is_found_where_no_attribute_shows_it(db):
    attributes = ["tier", "city", "stars"]
    table = run(db, "rfair_discover", buried(), attributes, top_k=TOP_K, keep_repeats=True)
    assert_brute_force(table, buried(), attributes)
    found = table[table.verdict.str.endswith("exposed")]
    assert "tier = gold, city = north" in set(found.subgroup)
    assert found.subgroup.str.contains("tier = .*, city").all()


def test_bursts_widen_the_tests_of_leads_and_of_their_contrasts(db):
    reviews = in_bursts(1, [60] * 8).assign(kind=lambda rows: rows.index // 7 % 2)
    is_top = reviews.position <= 3
    reviews = reviews.assign(side=reviews.side.mask(is_top, "x"), kind=reviews.kind.mask(is_top, 1))
    table = run(db, "rfair_discover", reviews, ["side", "kind"], top_k=TOP_K, keep_repeats=True)
    assert (table.subgroup.str.contains(",") & (table.p_value * table.searched < 1)).any()
    rows = weighed(reviews).assign(g=reviews.side == "x")
    assert brute.design_effect(rows, brute.terms(rows)[3], rows.g) > 1.5
    assert_brute_force(table, reviews, ["side", "kind"], is_timed=True)


def test_every_condition_works_as_a_grouping(audit, db):
    reviews = buried(size=900).drop(columns=["tier", "city", "stars", "week"])
    labels = ["it's", 'a "b" AS c', "x, y --", "Gold", "gold ", None, "", "é\\%"]
    reviews["odd name"] = [labels[each % 8] for each in reviews.reviewer_id]
    reviews["ratio"] = (1 / (3 + reviews.index)).where(reviews.index % 9 > 0)
    reviews["day"] = pd.Timestamp("2025-01-01") + pd.to_timedelta(reviews.index * 7 % 900, "h")
    attributes = ["odd name", "ratio", "day", "item_id % 3 AS third"]
    audit.load(reviews, keep_repeats=True)
    table = audit.discover(attributes, depth=1, max_results=50).df()
    assert table.searched[0] == 6 + 5 + 4 + 3
    assert_same_table(
        run(db, "rfair_discover", reviews, attributes, depth=1, max_results=50, keep_repeats=True),
        table[["subgroup", "reviews", *FIGURES]],
    )
    conditions = list(table.condition)
    for summary in [
        audit.summary(conditions).df(),
        run(db, "rfair_summary", reviews, conditions, keep_repeats=True),
    ]:
        assert set(summary.group_name) == {"true", "false"}
        members = summary[summary.group_name == "true"].rename(columns={"group_by": "condition"})
        assert_same_table(members, table[["condition", "reviews", *FIGURES]])
    assert list(table.reviews[table.subgroup.str.contains("day")]) == [225] * 4


def test_only_the_commonest_values_are_kept(db):
    reviews = buried(size=900).assign(word=lambda rows: "w" + (rows.index % 25).astype(str))
    assert run(db, "rfair_discover", reviews, "word", keep_repeats=True).searched[0] == 20


def test_without_attributes_it_takes_few_values_and_no_ids_text_or_order(audit, caplog):
    reviews = buried().drop(columns="position")
    reviews = reviews.assign(
        votes=reviews.index % 7, text=["Good.", "Bad."] * 300, shopId=reviews.item_id % 4
    ).assign(length=reviews.index)
    items = pd.DataFrame({"item_id": range(30), "stars": [3.5, 4] * 15})
    audit.load(reviews, items=items, order_by="votes desc, length", keep_repeats=True)
    audit.add_group("popular", "votes > 3")
    audit.add_group("long", "reviews.stars > 1")
    with caplog.at_level("INFO"):
        answer = audit.in_words(audit.discover())
    taken = "long, tier, city, reviews.stars, items.stars"
    assert f"Attributes: {taken}." in caplog.text
    assert "by long, tier, city, reviews.stars and items.stars" in repr(answer)


def test_the_leads_are_told_drawn_and_followed_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    buried(size=1500).to_csv("r.csv", index=False)
    printed = invoke("discover", "r.csv", "--top-k=4", "--keep-repeats", "--chart=leads.svg")
    told = " ".join(printed.split())
    assert "Reviews with tier “gold” and city “north” get" in told
    assert "23 subgroups were searched" in told
    assert "tier = gold, city = north" in (tmp_path / "leads.svg").read_text(encoding="utf-8")
    assert "subgroup" in invoke(*shlex.split(printed.splitlines()[-1])[1:])
    with pytest.raises(RFairError, match="rfair discover"):
        invoke("audit", "r.csv")


@pytest.mark.parametrize(
    ("attributes", "options", "message"),
    [
        ([f"'v' || (reviewer_id + {n}) % 20" for n in range(6)], {"depth": 3}, "166,120 .* Narrow"),
        ([f"stars + {n}" for n in range(60)], {"depth": 3}, "limit is 100,000"),
        (["tier"], {"depth": 4}, "1, 2 or 3"),
        ([], {}, "no attribute"),
        (["teir"], {}, "teir.*tier"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(audit, attributes, options, message):
    audit.load(buried(), keep_repeats=True)
    with pytest.raises(RFairError, match=message):
        audit.discover(attributes, **options)


@pytest.mark.parametrize(
    ("name", "source", "attributes", "options"),
    [
        ("market_discover", "reviews", ["tier", "activity", "coin", "stars", "city"], {}),
        ("market_discover_weeks", "weeks", ["tier", "city", "week"], {"snapshot": "week"}),
    ],
)
def test_the_market_at_all_three_interfaces(audit, name, source, attributes, options):
    source = real(f"data/market/{source}.parquet")
    options = options | {side: source.with_stem(side) for side in ("reviewers", "items")}
    audit.load(source, **options)
    select = call("rfair_discover", source, attributes, top_k=8, **options)
    flags = [f"--{option}={value}" for option, value in options.items()]
    flags += [f"--attribute={each}" for each in attributes]
    wanted = expected(f"refined/{name}.csv")
    for table in [
        audit.discover(attributes, top_k=8).df(),
        shell(f"{rfair_sql.script()} FROM {select};"),
        read_table(invoke("discover", source, *flags, "--top-k=8", "--format=csv")),
    ]:
        assert_same_table(table, wanted, tolerance=1e-6)
        assert list(table.subgroup) == list(wanted.subgroup)
    if "snapshot" in options:
        deep = audit.discover(["tier", "city", "week >= 4"], depth=3, top_k=8).df()
        assert deep.subgroup[0] == "tier = gold, city = north, week >= 4 = true"
