"""One policy gives the same positions in DuckDB, PostgreSQL and the manual's Python."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from rfair_sql import RFairError, RFairWarning
from tests.sql.platforms import run
from tests.support import ROOT, invoke, read_table

GROUPINGS = ["tier", "is busy"]


def shop(seed=0, size=3000):
    """In two cities of three, the order favours one tier and the busy."""
    random = np.random.default_rng(seed)
    reviews = pd.DataFrame({"review_id": range(size), "item_id": random.integers(0, 90, size)})
    reviews["tier"] = random.choice(["d'or", 'Élan "x"', "a\\b"], size)
    reviews["is busy"] = random.random(size) < np.where(reviews.tier == "d'or", 0.6, 0.3)
    reviews["city"] = np.array(["São Paulo", "L'Aquila", "fair"])[reviews.item_id % 3]
    boost = 1.0 * (reviews.tier == "d'or") + reviews["is busy"]
    reviews["score"] = random.normal(size=size) + boost * (reviews.city != "fair")
    reviews["utility"] = (reviews.score + random.normal(size=size)).mask(reviews.index % 50 == 0)
    places = reviews.groupby("item_id").score.rank(ascending=False).astype(int)
    return reviews.assign(position=places)


def positions(rows, column="position"):
    return dict(zip(rows.review_id, rows[column], strict=True))


def in_the_manuals_python(reviews, policy):
    page, names = (ROOT / "docs/reranking.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"(?s)```python\n(import hashlib.*?)```", page)[1], names)
    reviews = reviews.assign(**{"is busy": reviews["is busy"].astype(str).str.lower()})
    reviews, found = reviews.astype(object).where(reviews.notna(), None), {}
    for _, rows in reviews.groupby("item_id"):
        own = rows.to_dict("records")
        rules = [rule for rule in policy if rule.get("slice", own[0]["city"]) == own[0]["city"]]
        served = sorted(own, key=lambda review, rules=rules: names["sort_key"](review, rules))
        found |= {review["review_id"]: place for place, review in enumerate(served, 1)}
    return found


@pytest.mark.parametrize("keep", ["order", "utility"])
@pytest.mark.parametrize(("group_by", "slice_by"), [("tier", None), (GROUPINGS, "city")])
def test_every_way_of_serving_gives_the_same_positions(
    audit, db, postgres, keep, group_by, slice_by
):
    audit.load(reviews := shop())
    result = audit.rerank(group_by, slice_by=slice_by, keep=keep, tolerance=0.03)
    assert result.reached
    wanted, policy = positions(result.rows.df()), result.policy.to_arrow_table()
    assert result.moved > 1000
    assert in_the_manuals_python(reviews, policy.to_pylist()) == wanted
    db.register("p", policy)
    assert positions(run(db, "rfair_rerank", reviews, group_by, "p", slice_by=slice_by)) == wanted

    for_postgres = audit.rerank(policy=result.policy, dialect="postgres")
    assert positions(for_postgres.rows.df()) == wanted
    # A spelling that the policy has never seen.
    reviews["tier"] = reviews.tier.mask(reviews.index % 7 == 0, reviews.tier.str.upper() + " ")
    select = "SELECT review_id, row_number() OVER (PARTITION BY item_id ORDER BY {}) AS n FROM r"
    db.register("r", reviews)
    assert positions(db.execute(select.format(result.order_by)).df(), "n") == wanted
    printed = postgres(
        'CREATE TEMP TABLE r (review_id int, item_id bigint, tier text, "is busy" boolean, '
        "city text, score float8, utility float8, position int);\n"
        f"COPY r FROM STDIN WITH (FORMAT csv, HEADER);\n{reviews.to_csv(index=False)}\\.\n"
        + select.format(for_postgres.order_by)
    )
    assert positions(pd.read_csv(io.StringIO(printed)), "n") == wanted


def test_a_policy_needs_only_the_data_and_its_file(audit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop().drop(columns="position").rename(columns={"item_id": "shop"}).to_csv("r.csv", index=False)
    flags = ["--item-id=shop", "--order-by=score desc", "--group-by=tier = 'd''or' AS gold"]
    flags += ["--slice-by=city", "--top-k=5", "--tolerance=0.05", "--policy-output=p.csv"]
    fitted = read_table(invoke("rerank", "r.csv", *flags, "--format=csv"))
    applied = read_table(invoke("rerank", "r.csv", "--policy=p.csv", "--format=csv"))
    assert positions(applied) == positions(fitted)
    rule = pd.read_csv("p.csv").iloc[0]
    assert (rule.expression, rule.top_k) == ("tier = 'd''or'", 5)
    assert pd.Timestamp(rule.fitted_on) > pd.Timestamp("2026")

    audit.load(shop().assign(position=lambda rows: rows.review_id + 1))
    result = audit.rerank(policy="p.csv")
    assert positions(result.rows.df()) == positions(fitted)
    assert set(result.lifts.df().top_k) == {"5"}
    audit.load(shop(), order_by="review_id")
    with pytest.warns(RFairWarning, match="fitted to the order"):
        audit.rerank(policy="p.csv")


def test_a_policy_may_not_bring_a_subquery(audit):
    audit.load(shop())
    policy = audit.rerank("tier").policy.df().assign(expression="(FROM read_text('notes.txt'))")
    with pytest.raises(RFairError, match="subquery"):
        audit.rerank(policy=policy)


def test_what_postgres_would_order_otherwise_is_refused(audit):
    audit.load(shop().astype({"item_id": float}))
    with pytest.raises(RFairError, match="item_id of the type DOUBLE"):
        audit.rerank("tier", dialect="postgres")
