"""FairRankTune's interface on this package's code: `import rfair_sql.fairranktune as frt`."""

from rfair_sql.fairranktune import Metrics, Rankers, RankTune
from rfair_sql.fairranktune.Metrics import ARP, AWRF, ERBE, ERBP, ERBR, EXP, EXPRU, EXPU, IAA, NDKL
from rfair_sql.fairranktune.Rankers import DETCONSTSORT, EPSILONGREEDY
from rfair_sql.fairranktune.RankTune import (
    GenFromGroups,
    GenFromItems,
    ScoredGenFromGroups,
    ScoredGenFromItems,
)

__all__ = [
    "ARP",
    "AWRF",
    "DETCONSTSORT",
    "EPSILONGREEDY",
    "ERBE",
    "ERBP",
    "ERBR",
    "EXP",
    "EXPRU",
    "EXPU",
    "IAA",
    "NDKL",
    "GenFromGroups",
    "GenFromItems",
    "Metrics",
    "RankTune",
    "Rankers",
    "ScoredGenFromGroups",
    "ScoredGenFromItems",
]
