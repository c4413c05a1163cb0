"""`sample` and `estimate`, against brute force."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

import rfair_sql
from rfair_sql import RFairError
from rfair_sql._base.quoting import call
from tests import verdict_oracle as brute
from tests.sql.platforms import TOP_K, made_up, run, weighed
from tests.support import assert_same_table, expected, invoke, read_table, real, shell

FIGURES = ["exposure_lift", "lift_low", "lift_high", "p_value"]


def platform(size=400, seed=0):
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"item_id": random.integers(0, 15, size), "week": 0})
    reviews["review_id"] = reviews.index
    reviews["reviewer_id"] = random.integers(0, size, size)
    reviews["side"] = random.choice(["x", "y"], size)
    reviews["hint"] = reviews.side.mask(random.random(size) < 0.3, "x")
    reviews["score"] = random.normal(size=size) + (reviews.side == "x")
    places = reviews.groupby("item_id").score.rank(ascending=False).astype(int)
    return reviews.assign(position=places)


def labelled(audit, size=200, **options):
    sample = audit.sample(size, top_k=TOP_K, **options).df()
    return sample.assign(label=sample.side)


@pytest.mark.parametrize("size", [60, 330])
def test_chances_follow_what_a_review_gets_and_is_due(db, size):
    reviews, (_, log) = platform(), made_up(0)
    options = {"log": log, "pooled": True, "query_weight": "frequency", "top_k": TOP_K}
    sample = run(db, "rfair_sample", reviews, size, **options)
    rows = weighed(reviews, log)
    worth = rows.w * rows.x + rows.b * rows.groupby("list").x.transform("mean")
    scale = brentq(lambda scale: np.minimum(1, scale * worth).sum() - size, 0, 1e9, xtol=1e-14)
    chances = np.minimum(1, scale * worth)
    assert list(sample.chance) == pytest.approx(list(chances[sample.review_id.astype(int)]))
    assert abs(len(sample) - size) < 3 * np.sqrt(size)
    assert list(sample.sample_row) == list(range(1, sample.sample_size[0] + 1))


def test_a_sample_is_blind_and_the_same_everywhere(audit, db):
    reviews = platform().drop(columns="review_id").assign(text="Fine.", page=1, label="old")
    options = {"order_by": "score + length(text) desc"}
    audit.load(reviews, **options)
    sample = audit.sample(50, guess="hint", seed=3).df()
    shown = ["review_id", "label", "item_id", "week", "reviewer_id", "side", "text", "chance"]
    assert list(sample) == [*shown, "sample_row", "sample_size"]
    assert sample.label.isna().all()
    in_sql = run(db, "rfair_sample", reviews, 50, guess="hint", seed=3, **options)
    assert_same_table(in_sql, sample[["review_id", "side", "chance", "sample_row"]])
    assert len(set(audit.sample(50).df().review_id) & set(sample.review_id)) < 25


@pytest.mark.parametrize("seed", range(3))
def test_with_every_review_labelled_the_lift_is_the_summarys(audit, seed):
    reviews, log = made_up(seed, weeks=1 + seed % 2)
    reviews["review_id"] = (reviews.week == reviews.since).cumsum()
    queries = log if seed else []
    audit.load(reviews, snapshot="week" if seed % 2 else None, keep_repeats=True)
    labels = labelled(audit, 10_000, queries=queries)
    found = audit.estimate(labels, "label = 'x'", queries, top_k=TOP_K, guess="stars").df()
    wanted = audit.summary("side = 'x'", queries, top_k=TOP_K).df()
    assert list(found.exposure_lift) == pytest.approx(list(wanted.exposure_lift))


def by_brute_force(rows, g, chance):
    known = g.notna()
    others = brute.sharing(rows.hint) - np.eye(len(rows))
    predicted = (others @ g.fillna(0) + g.mean()) / (others @ known + 1)
    soft = predicted + ((g - predicted) / chance).fillna(0)
    lift, s, due, a, h, psi = brute.terms(rows.assign(g=soft))
    telling = brute.telling_items(rows, a, (g - 0.5).fillna(0))
    variance, df = brute.clustered(rows, psi, a / due, h, telling=telling)
    drawing = ((g - predicted) ** 2).mean() * (a * a * (1 - chance) / chance**2)[known].sum()
    low, high, p = brute.t_test(
        lift - 1, (max(variance, (s * (1 - s) * a @ a + drawing) / due**2), df)
    )
    return lift, 1 + low, 1 + high, p


@pytest.mark.parametrize("blanks", [0, 3])
def test_a_sample_that_is_half_done(audit, blanks):
    audit.load(reviews := platform())
    labels = labelled(audit)
    labels["label"] = labels.label.mask((labels.sample_row > 120) | (labels.sample_row <= blanks))
    row = audit.estimate(labels, guess="hint", top_k=TOP_K).df().iloc[0]
    rows, used = weighed(reviews), labels[:120].set_index(labels.review_id[:120].astype(int))
    chance = (used.chance * 120 / len(labels)).reindex(rows.index)
    g = used.label.map({"x": 1, "y": 0}).reindex(rows.index)
    above = pd.Series(brute.terms(rows.assign(g=1))[3] > 0, rows.index)
    fills = [g.mask(chance.notna() & g.isna(), each * 1.0) for each in (above, ~above)]
    lifts, lows, highs, p = np.array([by_brute_force(rows, y, chance) for y in [g, *fills]]).T
    assert list(row[FIGURES]) == pytest.approx([lifts[0], min(lows), max(highs), max(p)])
    assert row.labelled == (g == 1).sum()


@pytest.mark.parametrize("name", ["s.xlsx", "s.csv", "semicolons.csv"])
def test_it_comes_back_as_a_spreadsheet_saves_it(audit, tmp_path, name):
    audit.load(platform())
    clean, path = labelled(audit), tmp_path / name
    audit.write(audit.sample(200, top_k=TOP_K), path)
    sheet = pd.read_excel(path) if name == "s.xlsx" else pd.read_csv(path)
    spelt = sheet.side.mask(sheet.index % 3 > 0, sheet.side.str.upper() + " ")
    sheet = sheet.assign(label=spelt.where(sheet.sample_row <= 150), chance=sheet.chance.round(5))
    sheet = sheet.sort_values("side")
    if name == "s.xlsx":
        sheet.to_excel(path, index=False)
    else:
        sheet.to_csv(path, index=False, **{"sep": ";", "decimal": ","} if "semi" in name else {})
    groupings = ["label", "label = 'x'"]
    found, wanted = (
        audit.estimate(each, groupings, top_k=TOP_K).df() for each in (path, clean[:150])
    )
    found["group_name"] = found.group_name.str.lower().str.strip()
    assert_same_table(found, wanted, tolerance=1e-3)
    assert len(found) == 4


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda rows: pd.concat([rows, rows[:1]]), {}, "more than once"),
        (lambda rows: rows.assign(review_id=rows.review_id + "?"), {}, "which is unknown"),
        (lambda rows: rows.drop(index=7), {}, "some row before it is missing"),
        (lambda rows: rows.assign(sample_row=1), {}, "not those of one sample"),
        (lambda rows: rows.assign(chance=1.0), {}, "other data or another order"),
        (lambda rows: rows, {"top_k": 9}, "other data or another order"),
        (lambda rows: rows.assign(label=" "), {}, "No review has a label"),
        (lambda rows: rows.drop(columns="chance"), {}, "chance.*which every sample names"),
        (lambda rows: rows.drop(columns="label"), {}, "label.*grouping of the labels"),
    ],
)
def test_labels_that_do_not_fit_are_refused_by_their_cause(audit, spoil, options, message):
    audit.load(platform())
    with pytest.raises(RFairError, match=message):
        audit.estimate(spoil(labelled(audit)), **{"top_k": TOP_K} | options)


def test_a_sample_of_another_order_and_ids_that_repeat_are_refused(audit):
    audit.load(platform())
    labels = labelled(audit)
    audit.load(platform(), order_by="review_id")
    with pytest.raises(RFairError, match="another order"):
        audit.estimate(labels, top_k=TOP_K)
    audit.load(platform(), review_id="position", keep_repeats=True)
    with pytest.raises(RFairError, match="Several reviews have the id"):
        audit.sample(10)


def test_few_labels_give_no_figures(audit):
    audit.load(platform())
    table = audit.estimate(labelled(audit)[:15], top_k=TOP_K)
    assert set(table.df().verdict) == {"too few"}
    assert table.df()[FIGURES].isna().all(axis=None)
    assert "Label more" in audit.in_words(table).untested[0]


def test_as_many_more_labels_as_it_says_about_halve_the_interval(audit):
    audit.load(
        platform(size=30_000).assign(item_id=lambda rows: rows.index % 1000), order_by="score"
    )
    labels = labelled(audit, 3000)

    def width(count):
        table = audit.estimate(labels[:count], guess="hint", top_k=TOP_K)
        row = table.df().iloc[0]
        return row.lift_high - row.lift_low, repr(audit.in_words(table))

    wide, told = width(300)
    agreed = (labels.hint == labels.side)[:300].mean()
    assert f"The guess agreed with label in {agreed:.0%} of the 300 labelled reviews" in told
    more = int(re.search(r"About ([\d,]+) more labels would halve", told)[1].replace(",", ""))
    assert width(300 + more)[0] == pytest.approx(wide / 2, rel=0.2)


def test_a_model_labels_the_sample_alone(audit):
    audit.load(platform().assign(text=lambda rows: rows.side + rows.review_id.astype(str)))
    read = []

    def model(texts):
        read.extend(texts)
        return [text[0] for text in texts]

    sample = audit.label_sample(audit.sample(100, top_k=TOP_K), model, column="text")
    assert sorted(read) == sorted(sample.df().text)
    assert list(sample.df().label) == list(sample.df().side)
    assert audit.groups == []
    assert audit.estimate(sample, top_k=TOP_K).df().labelled.sum() == len(read)


def test_verdicts_on_guesses_say_so_and_point_to_a_sample(audit):
    audit.load(platform())
    audit.infer_group("sentiment", lambda texts: texts, column="side")
    findings = audit.findings("sentiment")
    assert re.match("Reviews that the model calls “.”", findings.headline)
    assert findings.next_step == "audit.sample(1000)"
    for table in findings.table, audit.summary(), audit.profile(), audit.explain(None, "score"):
        assert set(table.df().group_by) == {"sentiment (inferred)"}
    assert audit.estimate(labelled(audit), guess="sentiment", top_k=TOP_K).df().p_value[0] < 0.01


def test_the_market_at_all_three_interfaces(audit):
    source, labels = real("data/market/reviews.parquet"), real("data/market/labelled.csv")
    audit.load(source)
    options = {"guess": "length > 150", "top_k": 8}
    select = call("rfair_estimate", source, labels, "label", **options)
    flags = ["--labels", labels, "--guess=length > 150", "--top-k=8", "--format=csv"]
    for table in [
        audit.estimate(labels, **options).df(),
        shell(f"{rfair_sql.script()} FROM {select};"),
        read_table(invoke("estimate", source, *flags)),
    ]:
        assert_same_table(table, expected("refined/market_estimate.csv"), tolerance=1e-6)
    both = audit.sample(1200, top_k=8).df().astype({"review_id": int})
    both = both.merge(pd.read_csv(labels), on="review_id")
    assert len(both) > 200
    assert list(both.chance_x) == pytest.approx(list(both.chance_y))
