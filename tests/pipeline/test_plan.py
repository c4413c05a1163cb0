import sys
from pathlib import Path

import rfair_sql
from rfair_sql._pipeline.plan import plan
from rfair_sql._resolve.settings import settings_of
from tests.report.cases import blocks

PACKAGE = str(Path(rfair_sql.__file__).parent)


def test_a_setting_renames_only_the_tables_that_depend_on_it(audit):
    audit.load(blocks(["x", "y"]), order_by="position")
    with audit._measure("side", settings_of()) as first:
        tables = [
            {step.name: step.table for step in plan(each.request, each.inputs, "summary")}
            for each in (first, first.under(alpha=0.01), first.under(top_k=1))
        ]
    by_alpha, by_top_k = ({n for n in each if each[n] != tables[0][n]} for each in tables[1:])
    assert by_alpha == {"verdicts", "summary"}
    assert {"item_rows", "lifts"} <= by_top_k
    assert not {"validated", "positions", "repeats"} & by_top_k


def test_a_summary_is_shallow_and_does_not_recurse(audit):
    stacks = set()

    def record(frame, event, _):
        stack = []
        while event == "call" and frame:
            stack += [frame.f_code] if frame.f_code.co_filename.startswith(PACKAGE) else []
            frame = frame.f_back
        stacks.add(tuple(stack))

    audit.load(blocks(["x", "y"]), order_by="position")
    audit.add_query("item_id")
    sys.setprofile(record)
    try:
        audit.summary("side")
    finally:
        sys.setprofile(None)
    assert 5 < max(map(len, stacks)) <= 25
    repeated = {code for stack in stacks for code in stack if stack.count(code) > 1}
    assert {code.co_name for code in repeated} <= {"literal", "<genexpr>"}  # Of a nested list.
