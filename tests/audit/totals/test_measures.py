"""First pages with totals, against the whole platform and against brute force."""

import numpy as np
import pandas as pd
import pytest

import rfair_sql
from rfair_sql import RFairError, RFairWarning
from rfair_sql._base.quoting import call
from tests import verdict_oracle as brute
from tests.audit.totals.scrapes import scraped, shop, with_strangers
from tests.sql.platforms import TOP_K, made_up, run, weighed
from tests.support import assert_same_table, expected, invoke, read_table, real, shell

BAD = "stars <= 2 AS bad"
LIFTS = ["group_name", "exposure_lift", "lift_low", "lift_high", "p_value"]


@pytest.mark.parametrize("seed", range(2))
def test_exact_totals_give_what_the_whole_platform_does(audit, seed):
    reviews, log = made_up(seed, weeks=1 + seed % 2)
    reviews["reviewer_id"] = reviews.reviewer_id.fillna(99)
    queries, options = ([], {}) if seed < 1 else (log, {"pooled": seed == 3})
    options |= {"top_k": TOP_K, "min_reviews": 1}
    loading = {"snapshot": "week", "keep_repeats": True, "complete": True}
    pages, totals = scraped(reviews, TOP_K + seed)
    audit.load(pages, totals=totals, **loading)
    found = audit.summary("side", queries, **options).df()
    audit.load(with_strangers(reviews, TOP_K + seed), **loading)
    assert_same_table(found, audit.summary("side", queries, **options).df())


@pytest.mark.parametrize("seed", [5, 6])
def test_compare_and_perceived_count_hidden_reviews_like_held_ones(audit, seed):
    reviews, _ = made_up(seed, weeks=3)
    reviews["stars"] = reviews.stars.mask((reviews.week == 2) & (reviews.position <= TOP_K), 5)

    def tables():
        compared = audit.compare("stars", "week", 0, top_k=TOP_K).df()
        return compared, audit.perceived("stars", top_k=TOP_K, slice_by="week").df()

    loading = {"snapshot": "week", "keep_repeats": True, "complete": True}
    pages, totals = scraped(reviews, TOP_K, "stars")
    audit.load(pages, totals=totals, **loading)
    found = tables()
    audit.load(with_strangers(reviews, TOP_K), **loading)
    for actual, wanted in zip(found, tables(), strict=True):
        assert_same_table(actual, wanted, tolerance=1e-7)


def test_the_profile_counts_against_the_totals(audit):
    pages, totals = shop(push=100)
    audit.load(pages, totals=totals)
    rows = audit.profile(BAD).filter("group_name = 'true'").df()
    share = totals[totals.stars <= 2].total.sum() / 60
    assert list(rows.shown) == [0] * 4
    assert list(rows.expected) == pytest.approx([share * depth for depth in (1, 3, 10, 12)])
    assert set(zip(rows.exposure_lift, rows.verdict, strict=True)) == {(0, "under-exposed")}


def written_counts(members, ratings, written, odds):
    """By bisection, if a non-member's odds among written reviews are so many times the others'."""
    f, low, high = min(1, written / ratings), 0.0, 1.0
    for _ in range(60):
        rest = (low + high) / 2
        in_all = f * rest + (1 - f) * rest / (rest + odds * (1 - rest))
        low, high = (rest, high) if in_all < 1 - members / ratings else (low, rest)
    others = int(rest * written + 0.500001)
    return others, written - others


def test_doubtful_totals_span_every_reading(db):
    reviews, log = made_up(2)
    reviews = reviews.assign(side=reviews.side.replace("z", "y"), reviewer_id=reviews.index)
    pages, totals = scraped(reviews, 8)
    totals["review_count"] = totals.groupby("item_id").total.transform("sum")
    totals["total"] *= np.where(totals.side == "x", 2, 1)
    db.register("t", totals)
    options = {"log": log, "pooled": True, "query_weight": "frequency", "top_k": TOP_K}
    row = run(db, "rfair_summary", pages, "side", totals="t", **options).iloc[1]
    readings = []
    for is_on_top in (False, True):
        for odds in (1, 3, 1 / 3):
            hidden = []
            for item, own in totals.groupby("item_id"):
                members, written = own.total[own.side == "y"].sum(), own.review_count.iloc[0]
                counts = written_counts(members, own.total.sum(), written, odds)
                for side, count in zip("xy", counts, strict=True):
                    held = ((pages.item_id == item) & (pages.side == side)).sum()
                    hidden += [(item, 0, side, 99)] * (count if is_on_top else max(0, count - held))
            hidden = pd.DataFrame(hidden, columns=["item_id", "week", "side", "position"])
            rows = weighed(pd.concat([pages, hidden], ignore_index=True), log)
            rows = rows.assign(g=rows.side == "y")
            readings.append((brute.terms(rows)[0], *brute.summary(rows)))
    lifts, lows, highs, p_values = np.array(readings).T
    p_value = max(p_values) if len(set(lifts > 1)) == 1 else 1
    assert list(row[LIFTS[1:]]) == pytest.approx([lifts[0], min(lows), max(highs), p_value])


def test_a_billion_reviews_are_counted_and_not_made(audit):
    pages, totals = shop(push=1)
    audit.load(pages, totals=totals.assign(total=totals.total * 10**9))
    huge = audit.summary(BAD).df()
    assert huge.reviews.sum() == 40 * 60 * 10**9
    assert audit.perceived("stars").df().p_value[0] < 0.001
    audit.load(pages, totals=totals)
    assert list(huge.exposure_lift) == pytest.approx(list(audit.summary(BAD).df().exposure_lift))
    assert huge.verdict[1] == "under-exposed"


def test_labels_meet_however_they_are_spelt_and_may_read_the_items(audit):
    pages, totals = shop()
    items = pd.DataFrame({"item_id": range(40), "cut": [2, 3] * 20})
    audit.load(pages, totals=totals, items=items)
    wanted = audit.summary("CASE WHEN stars <= cut THEN 'bad' ELSE 'good' END").df()[LIFTS]
    pages, totals = (
        rows.assign(mood=np.where(rows.stars <= 2 + rows.item_id % 2, *labels))
        for rows, labels in [(pages, ("bad", "good")), (totals, ("Bad ", "GOOD"))]
    )
    audit.load(pages, totals=totals)
    assert_same_table(audit.summary("mood").df(), wanted)


def test_items_without_totals_are_left_out_and_counted(audit, db):
    pages, totals = shop()
    audit.load(pages[pages.item_id > 2], totals=totals[totals.item_id > 2])
    wanted = audit.summary(BAD).df()[LIFTS]
    with pytest.warns(RFairWarning, match="3 items have no totals"):
        audit.load(pages, totals=totals[totals.item_id > 2])
    db.register("t", totals[totals.item_id > 2])
    for found in audit.summary(BAD).df(), run(db, "rfair_summary", pages, BAD, totals="t"):
        assert_same_table(found, wanted.assign(items_without_totals=3))


FAULTS = {
    "item 0 hold -1": lambda t: t.assign(total=t.total.mask(t.index == 0, -1)),
    "hold no number": lambda t: t.assign(total=t.total.mask(t.index == 0)),
    "item 0 repeat a kind": lambda t: pd.concat([t, t[:1].assign(total=3)]),
    "No list has totals": lambda t: t.assign(item_id=t.item_id + 100),
    r"about 100, .* share \* rating_count / 100": lambda t: t.assign(
        total=t.total / 0.6, review_count=60
    ),
    "about 1, ": lambda t: t.assign(total=t.total / 60),
    'grouping stars is "1" on some page': lambda t: t[t.stars > 1],
    "total": lambda t: t.rename(columns={"total": "n"}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_bad_totals_are_refused_by_their_cause(audit, db, message):
    pages, totals = shop()
    totals = FAULTS[message](totals)
    with pytest.raises(RFairError, match=message):
        audit.load(pages, totals=totals)
        audit.summary("stars")
    db.register("t", totals)
    with pytest.raises(Exception, match=message):
        run(db, "rfair_summary", pages, "stars", totals="t")


def test_what_the_totals_cannot_answer_is_refused(audit, db):
    pages, totals = shop()
    audit.load(pages := pages.assign(long=pages.position % 2), totals=totals)
    refusals = {
        "grouping long reads long, and the totals count .* stars": lambda: audit.summary("long"),
        "value long reads long": lambda: audit.perceived("long"),
        "window function": lambda: audit.summary("stars > avg(stars) OVER ()"),
        "explain needs every review": lambda: audit.explain(BAD, "long"),
        "rerank needs every review": lambda: audit.rerank(BAD),
        "order needs every review": lambda: audit.compare_orders(BAD, "stars"),
        "single reviews needs every review": lambda: audit.exposures(BAD),
    }
    for message, method in refusals.items():
        with pytest.raises(RFairError, match=message):
            method()
    assert audit.item_fairness("long").df().reviews.sum() == len(pages)
    db.register("t", totals)
    with pytest.raises(Exception, match='"long", which a grouping of the totals names, is not'):
        run(db, "rfair_summary", pages, "long", totals="t")


def test_the_market_at_all_three_interfaces(audit):
    pages, totals, reviewers = (
        real(f"data/market/{name}.parquet") for name in ("pages", "totals", "reviewers")
    )
    audit.load(pages, totals=totals, reviewers=reviewers)
    for method, argument, flags, name in [
        ("summary", "stars <= 2 AS negative", ["audit", "--group-by"], "market_totals"),
        ("perceived", "stars", ["perceived", "--value"], "market_totals_perceived"),
    ]:
        select = call(f"rfair_{method}", pages, argument, totals=totals)
        for table in [
            getattr(audit, method)(argument).df(),
            shell(f"{rfair_sql.script()} FROM {select};"),
            read_table(invoke(*flags, argument, pages, "--totals", totals, "--format", "csv")),
        ]:
            table = table.assign(group_name=table.get("group_name", "")).astype({"group_name": str})
            assert_same_table(table, expected(f"refined/{name}.csv"), tolerance=1e-6)
