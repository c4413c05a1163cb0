"""The options of the metrics of flat rankings."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from rfair_sql._options.declaring import Option
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import ListOptions, SliceOptions

_METRICS = (
    "By default, those of EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL and IAA that the "
    "data allows. Also nDCG, EED, EER, EEL, GroupEED, GroupEER, GroupEEL, TrecAWRF, Gini, "
    "Coverage, Entropy, MinSkew and MaxSkew, and for each group Skew, rND and rKL."
)
_COMBOS = "MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo or Variance"


class FlatOptions(ListOptions, total=False):
    metric: Annotated[
        str | Sequence[str] | None,
        Option(_METRICS, "NAME", repeats=True),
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
    decay: Annotated[
        float, Option("The patience in ERBE, ERBP, ERBR and expected exposure.", "X", 0.9)
    ]
    pooling: Annotated[
        str, Option("How rankings are combined.", default="mean", choices=("mean", "sum"))
    ]
    target: Annotated[
        Mapping[Any, float] | None,
        Option("The groups' shares for NDKL, TrecAWRF and Skew, as in a=0.3,b=0.7.", "SHARES"),
    ]
    query_id: Annotated[
        str | None,
        Option("What a ranking answers, if not the column query_id.", "SQL", per_review="optional"),
    ]
    judgments: Annotated[
        Source | None, Option("Qrels, or a table of query_id, candidate_id and utility.", "PATH")
    ]
    membership: Annotated[
        str | None, Option("The weight of a row of candidates, who may have several groups.", "SQL")
    ]
    stop: Annotated[
        float, Option("Expected exposure's chance to stop at a relevant candidate.", "X", 0.0)
    ]


class GroupMetricOptions(FlatOptions, SliceOptions, total=False):
    per_ranking: Annotated[bool, Option("Measure each ranking apart.", default=False)]
    per_query: Annotated[bool, Option("Measure each query apart.", default=False)]


class RunOptions(FlatOptions, total=False):
    combo: Annotated[
        str | Sequence[str] | None, Option(f"{_COMBOS}. By default, all.", "NAME", repeats=True)
    ]


class MetricOptions(GroupMetricOptions, RunOptions, total=False):
    pass
