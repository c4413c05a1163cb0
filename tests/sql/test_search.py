"""The metrics of search and recommender runs, in the macros."""

from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

from rfair_sql._base.quoting import call
from tests.search_oracle import Run, random_run

TARGET = {"a": 0.2, "b": 0.3, "c": 0.5}
RUN = random_run(0)


@pytest.fixture
def measure(db):
    """Calls a macro with frames for its tables, and gives its values by the other columns."""

    def measure(rows, group_by="team", *, macro="rfair_metrics", **options):
        for name, value in {"rows": rows, **options}.items():
            if isinstance(value, pd.DataFrame):
                db.register(f"the_{name}", value)
                options[name] = f"the_{name}"
        found = db.execute(
            "FROM " + call(macro, options.pop("rows"), group_by, **options)
        ).fetchall()
        keys = [tuple(part for part in row[:-1] if part is not None) for row in found]
        assert len(set(keys)) == len(keys)
        return {k if len(k) > 1 else k[0]: row[-1] for k, row in zip(keys, found, strict=True)}

    return measure


def options_of(run):
    return {"judgments": run.judgments(), "candidates": run.candidates()} | {
        name: getattr(run, name) for name in ("top_k", "target", "decay")
    }


def close(wanted):
    return {
        key: x if x is None else pytest.approx(x, rel=1e-9, abs=1e-12) for key, x in wanted.items()
    }


@pytest.mark.parametrize(
    ("seed", "membership", "top_k", "target"),
    [
        (1, "one", None, TARGET),
        (2, "one", 4, None),
        (3, "one", 25, TARGET),
        (4, "several", 20, None),
        (5, "several", None, TARGET),
        (6, "split", None, None),
        (7, "split", 6, TARGET),
    ],
)
def test_every_metric_equals_brute_force(measure, seed, membership, top_k, target):
    run = random_run(seed, membership=membership, top_k=top_k, target=target)
    options = options_of(run) | {"membership": None if membership == "one" else "weight"}
    wanted = run.metrics()
    assert measure(run.rows(), metric=list(wanted), stop=run.stop, **options) == close(wanted)
    whole = ("rND", "rKL", "ARP") if membership == "split" else ()
    wanted = {key: value for key, value in run.group_metrics().items() if key[0] not in whole}
    names = sorted({metric for metric, _ in wanted})
    assert measure(run.rows(), macro="rfair_group_metrics", metric=names, **options) == close(
        wanted
    )


def test_each_query_apart(measure):
    run = replace(RUN, target=TARGET)
    wanted = {(q, name): value for q in run.counted for name, value in run.of_query(q).items()}
    names = list(run.of_query("3"))
    found = measure(run.rows(), metric=names, stop=run.stop, per_query=True, **options_of(run))
    assert found == close(wanted)
    assert list(dict.fromkeys(query for query, _ in found)) == ["1", "3", "4", "5", "6"]


def test_each_ranking_apart_is_its_only_sample(measure):
    options = {"judgments": RUN.judgments(), "decay": RUN.decay, "stop": RUN.stop}
    assert measure(RUN.rows(), None, metric="EEL", per_ranking=True, **options) == close(
        {
            (f"{query}/{number}", "EEL"): replace(RUN, samples={query: [r]}).of_query(query)["EEL"]
            for query in "3456"
            for number, r in enumerate(RUN.samples[query])
        }
    )


def test_a_slice_is_measured_as_if_it_were_alone(measure):
    other = replace(RUN, samples={q: r for q, r in random_run(9).samples.items() if q != "4"})
    rows = {"first": RUN.rows(), None: other.rows()}
    both = pd.concat([part.assign(system=name) for name, part in rows.items()])
    options = options_of(RUN) | {"metric": ["EXP", "EXPU", "IAA", "nDCG", "GroupEEL", "Gini"]}
    options["judgments"] = RUN.judgments().eval("utility = utility / 2.5")
    found = measure(both, slice_by="system", ranking_id="concat(system, ranking_id)", **options)
    assert found == close(
        {
            (name or "unknown", *np.atleast_1d(key).tolist()): value
            for name, part in rows.items()
            for key, value in measure(part, **options).items()
        }
    )


def test_without_judgments_the_pool_is_the_querys_own_rows(measure):
    samples = {"q": [list("abcd"), list("bea")], "r": [list("cd")], "none": [list("ab")]}
    grades = {"q": dict(zip("abcde", [0, 2, 1, 1, 0], strict=True)), "r": {"c": 0, "d": 3}}
    grades["none"] = {"a": 0, "b": 0}
    weights = {name: {"xy"[name in "ac"]: 1} for name in "abcde"}
    run = Run(samples, grades, weights, top_k=3)
    rows = run.rows().merge(run.judgments()).merge(run.candidates())
    names = ["nDCG", "EED", "EEL", "GroupEER"]
    found = measure(rows, metric=names, top_k=3, decay=run.decay, stop=run.stop)
    assert found == close({name: run.metrics()[name] for name in names})
    found = measure(rows, metric="TrecAWRF", top_k=3, per_query=True)
    assert found["q", "TrecAWRF"] == pytest.approx(run.of_query("q")["TrecAWRF"])


def test_without_a_query_each_ranking_is_one(measure):
    rows = pd.DataFrame(
        {"ranking_id": [1, 1, 2, 2], "position": [1, 2] * 2, "utility": [1, 0, 0, 1]}
    )
    found = measure(rows, None, metric=["nDCG", "EED"], decay=0.5)
    assert found == close({"nDCG": (1 + 1 / np.log2(3)) / 2, "EED": 1.25})
    assert measure(rows.assign(utility=0), None, metric="nDCG") == {"nDCG": None}


def table(*texts, **columns):
    """Rankings of one query from text such as `A1 A2 B1`, where the capital is the group."""
    return pd.DataFrame(
        {"ranking_id": ranking, "position": position, "candidate_id": name, "team": name[0]}
        for ranking, text in enumerate(texts, 1)
        for position, name in enumerate(text.split(), 1)
    ).assign(**{"query_id": "q"} | columns)


def judged(text, **columns):
    return table(text, **{"utility": 1} | columns)[["query_id", "candidate_id", "utility"]]


def test_ndkl_of_one_group_from_a_mixed_pool(measure):
    found = measure(table("A1 A2"), metric="NDKL", candidates=table("A1 A2 B1 B2 B3 B4"))
    assert found == close({"NDKL": np.log(3)})


def test_relevance_that_is_never_shown_counts(measure):
    options = {"judgments": judged("A1 A2 B1"), "candidates": table("A1 A2 B1")}
    found = measure(table("A1", clicks=0.5), macro="rfair_group_metrics", decay=0.5, **options)
    assert [found[metric, "A"] for metric in ("EXPU", "EXPRU", "ERBR")] == [0.5, 0.25, 0.25]
    assert [found[metric, "B"] for metric in ("EXPU", "EXPRU", "ERBR")] == [0, 0, 0]


def test_the_usual_metrics_stay_the_ten_and_ignore_a_stray_query_id(measure):
    found = measure(table("A1 B1", utility=1, clicks=1, query_id=["x", None]))
    assert len(found) == 58


def test_the_advice_on_a_list_works(measure):
    tags = pd.DataFrame({"candidate_id": ["A1", "B1", "C1"], "tags": [["x", "y"], ["x"], []]})
    for pool in (None, tags):
        with pytest.raises(duckdb.Error, match=r"is a list.*membership := '1 / len\(tags\)'"):
            measure(table("A1 B1").merge(tags), "tags", candidates=pool)
    options = {"candidates": tags, "membership": "1 / len(tags)", "macro": "rfair_group_metrics"}
    found = measure(table("A1 B1 C1"), "unnest(tags)", **options)
    assert "ARP" not in {metric for metric, _ in found}
    assert [found["EXP", group] for group in ("x", "y", "unknown")] == pytest.approx(
        [(0.5 + 1 / np.log2(3)) / 1.5, 1, 0.5]
    )


def test_labels_in_brackets_are_no_lists(measure):
    found = measure(table("A1 B1", team=["[deleted]", "[0, 5]"]), macro="rfair_group_metrics")
    assert found["EXP", "[deleted]"] == 1


POOL = table("A1 B1", weight=0.5)
NDCG = {"metric": "nDCG", "judgments": judged("A1")}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (table("A1", utility=1), {"attention": "(1 - 0.5*utility) / position"}, "only position"),
        (table("A1"), {"attention": "1 / position / is_shown"}, "is_shown"),
        (
            table("A1"),
            {"metric": "AWRF", "attention": "1 / position"},
            r"attention.*AWRF.*Leave it out",
        ),
        (table("A1"), {"metric": "AWRF", "target": {"A": 1}}, r"target.*AWRF.*Leave it out"),
        (table("A1"), {"stop": 0.5}, r"stop.*EXP, EXPU.*Leave it out"),
        (table("A1"), {"metric": "EXP", "judgments": judged("A1")}, "judgments has no part"),
        (table("A1"), NDCG | {"pooling": "sum"}, r"pooling.*nDCG.*Leave it out"),
        (table("A1"), NDCG | {"metric": "EEL", "stop": 2}, r"stop.*0 to 1.* 2\b"),
        (table("A1"), {"metric": "MAP"}, "metric cannot be 'MAP'"),
        (table("A1"), {"metric": "rND"}, r"rND.*each group.*group_metrics"),
        (table("A1"), {"metric": "Gini", "macro": "rfair_group_metrics"}, "Gini is one number"),
        (table("A1"), {"metric": "Coverage"}, "Pass candidates"),
        (table("A1"), {"metric": "TrecAWRF", "group_by": None}, "no grouping"),
        (table("A1"), {"per_query": True, "per_ranking": True}, "not both"),
        (table("A1"), {"membership": "1"}, r"membership.*Pass candidates"),
        (table("A1"), {"candidates": POOL, "membership": "-weight"}, "-0.5 for candidate A1"),
        (table("A1"), {"candidates": POOL, "membership": "weight", "metric": "ARP"}, "whole"),
        (table("A1"), {"candidates": table("A1 A1"), "membership": "position"}, "both 1.0 and 2.0"),
        (table("A1"), {"candidates": POOL.assign(candidate_id="A1")}, "or pass membership"),
        (table("A1", team="['a', 'b']"), {}, r"held as text.*unnest\(tags::VARCHAR\[\]\)"),
        (table("A1"), {"metric": "nDCG"}, r"missing.*position 1.*ranking 1.*judgments"),
        (
            table("A1", "A1", utility=[1, 2]),
            {"metric": "nDCG"},
            r"1\.0 and 2\.0.*query q.*judgments",
        ),
        (table("A1", "A1", utility=1, candidate_id=None), {"metric": "EED"}, "Pass candidate_id"),
        (table("A1", candidate_id=None), NDCG, "matched by candidate_id"),
        (table("A1 B1 A1"), NDCG, r"A1.*twice.*ranking 1.*1 and 3.*one row"),
        (table("A1", query_id="z"), NDCG, "share no query: .* such as z, .* such as q"),
        (table("A1 B1", query_id=["q", "r"]), NDCG, r"q and r.*ranking 1.*Check.*query_id"),
        (table("A1", "B1", query_id=["q", None]), NDCG, r"query_id.*missing.*ranking 2.*Fill"),
        (table("A1 B1"), {"slice_by": "team"}, r"slice_by.*A and B.*ranking 1.*concat"),
        (table("A1"), NDCG | {"judgments": judged("A1", utility=-1)}, "has q, A1 and -1.0"),
        (table("A1"), NDCG | {"judgments": judged("A1 A1", utility=[1, 2])}, "judged both"),
        (table("007"), NDCG | {"judgments": judged("A", candidate_id=7)}, "007 of the rankings"),
        (table("A", candidate_id=7), NDCG | {"judgments": judged("007")}, "007 of the judgments"),
        (table("A", candidate_id=1.1), NDCG | {"judgments": judged("1.10")}, "trailing zero"),
        (
            table("A1"),
            {"metric": "EXPU", "judgments": judged("A1 B1")},
            r"B1.*judged.*group.*Pass candidates",
        ),
    ],
)
def test_bad_input(measure, rows, options, message):
    with pytest.raises(duckdb.Error, match=message):
        measure(rows, **options)


def test_attention_may_look_a_position_up_in_a_table(db, measure):
    db.execute("CREATE TEMP TABLE seen AS FROM (VALUES (1, 0.8), (2, 0.2)) AS t (place, clicks)")
    model = "(SELECT clicks FROM seen WHERE place = position)"
    found = measure(table("A1 B1"), metric="EXP", combo="MinMaxRatio", attention=model)
    assert found == close({("EXP", "MinMaxRatio"): 0.25})
