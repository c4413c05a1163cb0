"""A lift comes with its interval."""

import pytest

from tests.defaults.lists import in_shell, ranked, saved, varied
from tests.support import invoke, read_table


@pytest.mark.parametrize("is_wanted", [True, False])
def test_the_interval_is_there_unless_it_is_declined(audit, tmp_path, is_wanted):
    audit.load(path := saved(tmp_path, ranked(varied(20))))
    flags = [] if is_wanted else ["--no-interval"]
    option = "" if is_wanted else ", with_interval := false"
    for table in (
        audit.summary("side", **({} if is_wanted else {"with_interval": False})).df(),
        read_table(invoke("audit", path, "--group-by=side", "--format=csv", *flags)),
        in_shell(f"FROM rfair_summary('{path}', 'side'{option})"),
    ):
        assert list(table.filter(like="lift_")) == ["lift_low", "lift_high"] * is_wanted
