"""An option has one default at all three interfaces."""

import inspect

import pytest
import typer.main

from rfair_sql import Audit, RFairError
from rfair_sql._audit.charts import Charts
from rfair_sql._cli import app
from rfair_sql._db import templates
from rfair_sql._options.declaring import declared
from rfair_sql._options.in_sql import parameters
from rfair_sql._options.measuring import SummaryOptions
from tests.surface import members


@pytest.mark.parametrize("name", declared(SummaryOptions))
def test_each_option_of_the_summary_is_at_every_interface(name):
    option = declared(SummaryOptions)[name]
    flags = {each.name: each for each in typer.main.get_command(app).commands["audit"].params}
    assert inspect.signature(Audit.summary).parameters[name].default == option.default
    assert flags[name].default == option.default
    shown = f"  [default: {option.fallback}]" * (option.fallback is not None)
    assert flags[name].help == option.help + " Repeatable." * option.repeats + shown
    assert parameters([name]) in templates.macros()["rfair_summary"]


def test_an_option_of_another_method_is_refused(audit):
    with pytest.raises(TypeError, match="no option 'alpha'"):
        audit.item_fairness(alpha=0.1)
    with pytest.raises(TypeError, match="Did you mean 'top_k'"):
        audit.charts.lift(topk=3)
    with pytest.raises(RFairError, match=r"top_k.*whole number.*1 or more"):
        audit.summary(top_k=0)


def test_help_shows_every_option_by_name():
    methods = [each for owner in (Audit, Charts) for each in members(owner).values()]
    for method in filter(inspect.isfunction, methods):
        assert "options" not in inspect.signature(method).parameters, method
