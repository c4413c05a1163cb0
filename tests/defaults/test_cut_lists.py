"""First pages can show a gap, and cannot rule one out."""

import re

import pandas as pd
import pytest

import rfair_sql
from tests.defaults.lists import command, in_shell, ranked, saved, varied
from tests.support import invoke, read_table, real, shell

CUT, WHOLE = {"incomplete"}, {"no evidence"}


def first_pages(*, items=400):
    """Lists of 40 are cut to 10. Half of x's reviews were pushed to the end, and so are missing."""
    reviews = ranked([40] * items)
    is_pushed = (reviews.side == "x") & (reviews.index % 2 == 0)
    place = (reviews.position + 40 * is_pushed).groupby(reviews.item_id).rank().astype(int)
    return reviews.assign(position=place)[place <= 10]


@pytest.fixture
def verdicts(audit, tmp_path):
    """Those of the summary, which must be the same at all three interfaces."""

    def ask(reviews, *, items=None, complete=False):
        path, flags, options = saved(tmp_path, reviews), ["--complete"] * complete, ""
        if items is not None:
            items = saved(tmp_path, items, "items")
            flags, options = [*flags, f"--items={items}"], f", items := '{items}'"
        options += ", complete := true" * complete
        audit.load(path, items=items, complete=complete)
        found = set(audit.summary("side").df().verdict)
        printed = invoke("audit", path, "--group-by=side", "--format=csv", *flags)
        assert set(read_table(printed).verdict) == found
        assert set(in_shell(f"FROM rfair_summary('{path}', 'side'{options})").verdict) == found
        return found

    return ask


def test_first_pages_clear_nobody_unless_they_are_declared_whole(verdicts):
    assert verdicts(first_pages()) == CUT
    assert verdicts(first_pages(), complete=True) == WHOLE


def test_a_disparity_within_the_pages_stands(verdicts):
    assert verdicts(ranked([10] * 100, boost=1)) == {"over-exposed", "under-exposed"}


def test_a_small_gap_is_incomplete_too_and_a_small_group_is_still_too_few(audit):
    reviews = ranked([10] * 100, boost=1)
    audit.load(reviews.assign(side=reviews.side.mask(reviews.index < 3, "rare")))
    assert set(audit.summary("side", min_effect=0.5).df().verdict) == {"incomplete", "too few"}


@pytest.mark.parametrize(
    ("lengths", "is_cut"),
    [
        ([20] * 5, True),
        ([20] * 4, False),
        ([3] * 30, True),
        ([2] * 50, False),
        ([20] * 5 + list(range(30, 50)), True),
        ([20] * 5 + list(range(30, 51)), False),
        ([20] * 10 + [19, 21], True),
        ([20] * 10 + [19, 19, 21], False),
        ([10] * 8 + [20] * 8 + [30] * 8, True),
    ],
)
def test_each_bound_of_the_rule(audit, lengths, is_cut):
    audit.load(ranked(lengths))
    assert ("incomplete" in set(audit.summary("side", min_effect=1).df().verdict)) == is_cut


def test_snapshots_of_one_item_count_once_at_their_longest(audit):
    def is_cut(weeks):
        lists = [ranked(lengths).assign(week=week) for week, lengths in enumerate(weeks)]
        audit.load(pd.concat(lists), snapshot="week")
        return "incomplete" in set(audit.summary("side", min_effect=1).df().verdict)

    assert not is_cut([[20, 30]] * 10)
    assert is_cut([[length] * 6 for length in (18, 19, 20)])


def counts(published):
    return pd.DataFrame({"item_id": range(len(published)), "review_count": published})


@pytest.mark.parametrize(
    ("published", "wanted"),
    [
        (varied(65) + 1, WHOLE),
        (varied(65) + 2, CUT),
        ([*varied(65), 5000], WHOLE),
        ([None, float("nan"), *varied(65)[2:]], WHOLE),
        ([*[None] * 64, 30], CUT),
        (["1,200", "many", *map(str, varied(65)[2:])], CUT),
    ],
    ids=["a twelfth more", "a sixth more", "an item without reviews", "gaps", "one count", "text"],
)
def test_the_items_own_count_shows_a_cut(verdicts, published, wanted):
    assert verdicts(ranked(varied(65)), items=counts(published)) == wanted


def test_complete_overrules_the_count_and_a_reviewers_count_is_not_the_items(verdicts):
    reviews = ranked(varied(65))
    assert verdicts(reviews, items=counts([500] * 65), complete=True) == WHOLE
    items = pd.DataFrame({"item_id": range(65)})
    assert verdicts(reviews.assign(review_count=500 + reviews.index), items=items) == WHOLE


def test_a_count_that_a_preset_derives_is_not_used(tmp_path):
    """Amazon's rating_number counts ratings that have no text, which no list shows."""
    names = {"item_id": "parent_asin", "reviewer_id": "user_id", "position": "timestamp"}
    reviews = ranked(varied(65)).rename(columns=names | {"stars": "rating"}).assign(helpful_vote=0)
    items = pd.DataFrame({"parent_asin": range(65), "rating_number": 500})
    with rfair_sql.connect(path := tmp_path / "a.duckdb") as audit:
        audit.load(reviews, items=items, preset="amazon2023")
        audit.add_group("side")
        options = {"slice_by": "items.review_count > 0"}
        assert set(audit.summary("side", **options).df().verdict) == WHOLE
        select = audit.shell_sql("side", **options)
    assert set(shell(select, path).verdict) == WHOLE


@pytest.mark.parametrize(
    ("lengths", "options", "wanted"),
    [([12] * 65, {"complete": True}, WHOLE), (varied(65), {"items": counts([500] * 65)}, CUT)],
)
def test_what_load_was_told_holds_in_a_saved_database(tmp_path, lengths, options, wanted):
    with rfair_sql.connect(path := tmp_path / "a.duckdb") as audit:
        audit.load(ranked(lengths), **options)
        audit.add_group("side")
        selects = [audit.shell_sql(group) for group in ("side", "side = 'x' AS is_x")]
    for select in [*selects, "FROM rfair_summary('rfair_ranked', 'side');"]:
        assert set(shell(select, path).verdict) == wanted
    assert set(read_table(invoke("audit", "--db", path, "--format=csv")).verdict) == wanted


def test_only_the_gate_of_parity_fails_on_first_pages(tmp_path):
    arguments = ["audit", saved(tmp_path, first_pages()), "--group-by=side"]
    done = command(*arguments, "--require-parity")
    assert done.exit_code == 1
    assert re.search("not shown.*400 of 400 items.* 10 reviews.*--complete", done.stderr)
    assert command(*arguments, "--require-parity", "--complete").exit_code == 0
    assert command(*arguments, "--fail-on-disparity").exit_code == 0


def test_the_questions_clear_nobody_either(audit, tmp_path):
    audit.load(path := saved(tmp_path, first_pages(items=100)))
    explain = audit.explain("side", "stars"), "'stars'", ["--given=stars"]
    halves = ["--slice-by=item_id % 2", "--baseline=0"]
    compare = audit.compare("side", "item_id % 2", 0), "'item_id % 2', 0", halves
    for name, (table, arguments, flags) in {"explain": explain, "compare": compare}.items():
        assert set(table.df().verdict) == CUT
        assert set(in_shell(f"FROM rfair_{name}('{path}', 'side', {arguments})").verdict) == CUT
        said = invoke(name, path, "--group-by=side", *flags)
        assert "incomplete" in said
        assert "no evidence" not in said


def test_perceived_says_that_it_compares_with_the_reviews_in_hand(audit, tmp_path):
    audit.load(path := saved(tmp_path, first_pages(items=20)))
    assert re.search("(?s)in hand.*look cut", repr(audit.in_words(audit.perceived("stars"))))
    assert "look cut" in " ".join(invoke("perceived", path, "--value=stars").split())
    assert "in hand" in in_shell("FROM rfair_help() WHERE macro = 'rfair_perceived'").to_csv()


def test_findings_charts_and_report_say_incomplete(audit, tmp_path, capsys):
    audit.load(first_pages(items=100))
    findings = audit.findings("side", compare_order="stars, reviewer_id")
    findings.show()
    assert "look cut" in findings.headline
    assert not re.search("(?i)no evidence", capsys.readouterr().out)
    assert "? 1.0" in audit.charts.lift("side").to_json()
    assert "look cut" in audit.charts.slices("side", slice_by="item_id % 3").to_json()
    page = audit.report(tmp_path / "report.html", "side").read_text()
    assert "100 of 100 items" in page
    assert "? is incomplete" in page


@pytest.mark.parametrize(
    ("source", "options", "is_cut"),
    [
        ("yelp", {"preset": "yelp"}, True),
        ("yelp_pages/reviews.csv", {}, True),
        ("market/pages.parquet", {}, True),
        ("pages/whole_pages.csv", {}, True),
        ("amazon2014", {"preset": "amazon2014"}, False),
        ("amazon2018/Appliances_5.json.gz", {"preset": "amazon2018"}, False),
        ("amazon2018/Gift_Cards_5.json.gz", {"preset": "amazon2018"}, False),
        ("amazon2018/Magazine_Subscriptions_5.json.gz", {"preset": "amazon2018"}, False),
        ("icecream/reviews.csv", {"item_id": "key", "order_by": "date desc"}, False),
        ("market/reviews.parquet", {"order_by": "source_row"}, False),
    ],
)
def test_real_scrapes_look_cut_and_whole_dumps_do_not(audit, source, options, is_cut):
    audit.load(real(f"data/{source}"), **options)
    table = audit.summary("reviews.source_row % 2", min_effect=10, with_wre=False).df()
    assert (set(table.verdict) == CUT) == is_cut
