"""The options of the charts that are laid out for print."""

from collections.abc import Sequence
from typing import Annotated

from rfair_sql._options.declaring import Option
from rfair_sql._options.measuring import SummaryOptions


class FigureOptions(SummaryOptions, total=False):
    measure: Annotated[
        str | Sequence[str] | None,
        Option("exp_avg, exp_ratio, treat_ratio or wre. By default, all.", "NAME", repeats=True),
    ]
