"""A gate that tested nothing has not passed."""

import re

import pandas as pd
import pytest

from tests.defaults.lists import command, in_shell, ranked, saved, varied
from tests.support import ROOT, read_table

BLIND = ranked(varied(60))
# The reviews, and the cause and the fix that the gate must name.
UNTESTABLE = {
    "no label": (BLIND.assign(side=None).astype({"side": "string"}), "“unknown”.*keys"),
    "one group": (BLIND.assign(side="x"), "“x”.*Check the grouping"),
    "one review a list": (ranked([1] * 200), "one review.*item_id"),
    "one group a list": (BLIND.assign(side=BLIND.item_id % 2), "one group.*item_id"),
    "small groups": (ranked([4, 6, 9]), "20 reviews.*min_reviews"),
}


def failing_in_dbt(path, group_by="'side'"):
    """The rows of the dbt example's data test, in the stock shell."""
    test = (ROOT / "examples/dbt/tests/no_group_is_over_or_under_exposed.sql").read_text()
    return in_shell(re.sub(r"{{.*}}", f"rfair_summary('{path}', {group_by})", test))


@pytest.mark.parametrize("case", UNTESTABLE)
def test_no_gate_passes_what_it_could_not_test(audit, tmp_path, case):
    reviews, reason = UNTESTABLE[case]
    path = saved(tmp_path, reviews)
    for gate, status in ("--fail-on-disparity", 2), ("--require-parity", 1):
        done = command("audit", path, "--group-by=side", "--format=csv", gate)
        assert done.exit_code == status
        assert re.search(f"(judge|not shown).*side.*{reason}", done.stderr)
        assert read_table(done.stdout).p_adjusted.isna().all()
    audit.load(path)
    findings = audit.findings("side")
    assert re.search(reason, findings.untested[0])
    assert findings.unproven[0] == findings.untested[0]
    assert "No evidence" not in findings.headline
    assert set(failing_in_dbt(path).group_by) == {"side"}


@pytest.mark.parametrize("options", [{}, {"pooled": True}, {"top_items": 7, "top_k": 3}])
def test_one_group_is_not_tested_under_a_query_either(audit, options):
    audit.load(BLIND.assign(side="x", reviewer_id=BLIND.index % 97))
    audit.add_query("item_id")
    assert audit.findings("side", **options).untested


def test_one_grouping_that_was_tested_does_not_cover_for_another(audit, tmp_path):
    path = saved(tmp_path, BLIND.assign(site="here"))
    done = command("audit", path, "--group-by=side", "--group-by=site", "--fail-on-disparity")
    assert done.exit_code == 2
    audit.load(path)
    findings = audit.findings(["side", "site"])
    assert ["site" in each for each in findings.untested] == [True]
    assert findings.untested[0] in findings.notes
    assert list(failing_in_dbt(path, "['side', 'site']").group_by) == ["site"]


def test_a_small_group_beside_tested_ones_fails_no_gate(audit, tmp_path):
    path = saved(tmp_path, BLIND.assign(side=BLIND.side.mask(BLIND.index < 3, "rare")))
    assert command("audit", path, "--group-by=side", "--fail-on-disparity").exit_code == 0
    audit.load(path)
    assert not audit.findings("side").untested
    assert failing_in_dbt(path).empty


def weeks(reviews):
    return pd.concat([reviews.assign(week=1), reviews.assign(week=2)])


@pytest.mark.parametrize("case", ["one group", "small groups", "blind"])
@pytest.mark.parametrize(
    "question",
    [["explain", "--given=stars"], ["compare", "--slice-by=week", "--baseline=1"]],
    ids=["explain", "compare"],
)
def test_the_gates_of_the_questions_need_a_test_too(tmp_path, question, case):
    """Two weeks that are alike have no p-value, and pass if their lifts could have differed."""
    reviews = BLIND if case == "blind" else UNTESTABLE[case][0]
    flags = ["--snapshot=week", "--group-by=side", "--min-reviews=40", "--fail-on-disparity"]
    done = command(*question, saved(tmp_path, weeks(reviews)), *flags)
    assert done.exit_code == (0 if case == "blind" else 2)
    assert ("Nothing was tested by side" in done.stderr) == (case != "blind")
    assert ("There is no evidence" in done.stdout) == (case == "blind")


def test_as_many_reviews_as_the_gate_asks_for_show_parity(tmp_path):
    def gate(reviews):
        return command("audit", saved(tmp_path, reviews), "--group-by=side", "--require-parity")

    done = gate(ranked(varied(26)))
    assert done.exit_code == 1
    counts = re.search(r"roughly ([\d,]+) .* are ([\d,]+)\.", done.stderr).groups()
    needed, held = (int(each.replace(",", "")) for each in counts)
    assert 2 < needed / held < 20
    assert gate(ranked(varied(26 * needed // held), seed=1)).exit_code == 0


def test_no_number_of_reviews_is_promised_for_a_real_gap(audit):
    audit.load(ranked(varied(200), boost=1))
    reasons = audit.findings("side").unproven
    assert len(reasons) == 2
    assert all("unlikely to help" in each and "roughly" not in each for each in reasons)
