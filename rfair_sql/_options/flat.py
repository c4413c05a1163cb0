"""The options of the metrics of flat rankings."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from rfair_sql._options.declaring import Option
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import ListOptions

_METRICS = "EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL or IAA"
_COMBOS = "MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo or Variance"


class GroupMetricOptions(ListOptions, total=False):
    metric: Annotated[
        str | Sequence[str] | None,
        Option(f"{_METRICS}. By default, all that the data allows.", "NAME", repeats=True),
    ]
    candidate_id: Annotated[
        str | None,
        Option("What is ranked, if not the column candidate_id.", "SQL", per_review="optional"),
    ]
    clicks: Annotated[
        str | None,
        Option("EXPRU's click rate, if not the column clicks.", "SQL", per_review="optional"),
    ]
    candidates: Annotated[
        Source | None, Option("The whole pool, with each candidate's group.", "PATH")
    ]
    p: Annotated[float, Option("AWRF's attention at the top.", "X", 0.1)]
    decay: Annotated[float, Option("The patience in ERBE, ERBP and ERBR.", "X", 0.9)]
    pooling: Annotated[
        str, Option("How rankings are combined.", default="mean", choices=("mean", "sum"))
    ]
    per_ranking: Annotated[bool, Option("Measure each ranking apart.", default=False)]


class MetricOptions(GroupMetricOptions, total=False):
    combo: Annotated[
        str | Sequence[str] | None, Option(f"{_COMBOS}. By default, all.", "NAME", repeats=True)
    ]
    target: Annotated[
        Mapping[Any, float] | None, Option("NDKL's target, as in a=0.3,b=0.7.", "SHARES")
    ]
