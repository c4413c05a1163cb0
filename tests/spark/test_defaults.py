"""The gates, cut lists, spellings and unmatched tables, as on one machine."""

import pandas as pd
import pytest

from rfair_sql import RFairError
from tests.defaults.lists import command, ranked, saved, varied
from tests.defaults.test_keys import OTHERS, REVIEWS
from tests.support import read_table


@pytest.mark.parametrize(
    ("lengths", "published", "flags", "verdict", "status"),
    [
        (varied(65), 500, ["--require-parity", "--min-effect=0.5"], "incomplete", 1),
    ],
)
def test_cut_lists_and_gates(spark, tmp_path, lengths, published, flags, verdict, status):
    items = pd.DataFrame({"item_id": range(len(lengths)), "review_count": published})
    files = [saved(tmp_path, ranked(lengths)), "--items", saved(tmp_path, items, "items")]
    for engine in [], ["--engine=spark", "--master", spark.sparkContext.master]:
        done = command("audit", *files, "--group-by=side", "--format=csv", *flags, *engine)
        assert (set(read_table(done.stdout).verdict), done.exit_code) == ({verdict}, status)


@pytest.fixture
def summary(spark):
    from rfair_sql.spark import summary

    def of_frames(reviews, group_by, **tables):
        frames = {role: spark.createDataFrame(table) for role, table in tables.items()}
        return summary(spark.createDataFrame(reviews), group_by, **frames).toPandas()

    return of_frames


def test_the_commonest_spelling_is_that_of_all_tasks(summary):
    """One long list has the commonest, and so one task has none of it."""
    short = [(item, 1, "Gold") for item in range(1, 9)] + [(item, 2, " ") for item in range(1, 9)]
    long = [(0, position, "gold") for position in range(1, 10)]
    table = summary(pd.DataFrame(short + long, columns=["item_id", "position", "tier"]), "tier")
    assert table.set_index("group_name").reviews.to_dict() == {"gold": 17, "unknown": 8}


def test_the_sign_of_a_zero_parts_no_group_item_or_copy(summary):
    rows = [(0.0, "a", 1, 0.0), (-0.0, "a", 1, -0.0), (-0.0, "b", 2, -0.0), (0.0, "c", 3, 1.0)]
    reviews = pd.DataFrame(rows, columns=["item_id", "reviewer_id", "position", "tier"])
    table = summary(reviews, "tier")
    assert table.set_index("group_name").reviews.to_dict() == {"0": 2, "1": 1}


@pytest.mark.parametrize("role", OTHERS)
def test_a_table_that_matches_no_review_is_refused(summary, role):
    table, own, other = OTHERS[role]
    with pytest.raises(RFairError, match=f'row in the {role}.*"{own}".*"{other}"'):
        summary(REVIEWS, "position", **{role: table})


def test_one_late_match_outside_the_query_is_enough(summary):
    reviews = pd.DataFrame({"reviewer_id": range(5000), "position": range(1, 5001)})
    table = summary(
        reviews.assign(item_id=(reviews.reviewer_id >= 2).astype(int)),
        "tier",
        reviewers=pd.DataFrame({"reviewer_id": [4999], "tier": "gold"}),
        queries=pd.DataFrame({"query": "q", "item_id": [0], "position": 1}),
    )
    assert table.set_index("group_name").reviews.to_dict() == {"unknown": 2}
