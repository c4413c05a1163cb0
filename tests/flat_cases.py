"""Random flat rankings, in FairRankTune's form and as a long table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from hypothesis import strategies as st

GROUP_METRICS = ["EXP", "EXPU", "EXPRU", "AWRF", "ERBE", "ERBP", "ERBR", "ARP"]
COMBOS = [
    "MinMaxRatio",
    "MaxMinRatio",
    "MaxMinDiff",
    "MaxAbsDiff",
    "MeanAbsDev",
    "LTwo",
    "Variance",
]


@dataclass
class Case:
    rankings: pd.DataFrame
    groups: dict
    relevance: pd.DataFrame
    clicks: pd.DataFrame
    p: float
    decay: float

    def call(self, module, metric, *combo):
        arguments = {
            "EXPU": (self.groups, self.relevance),
            "EXPRU": (self.groups, self.relevance, self.clicks),
            "AWRF": (self.groups, self.p),
            "ERBE": (self.groups, self.decay),
            "ERBP": (self.groups, self.decay),
            "ERBR": (self.groups, self.relevance, self.decay),
            "IAA": (self.relevance,),
        }.get(metric, (self.groups,))
        return getattr(module, metric)(self.rankings, *arguments, *combo)

    def long_table(self):
        rows = self.rankings.melt(var_name="ranking_id", value_name="candidate_id")
        return rows.assign(
            position=rows.groupby("ranking_id").cumcount() + 1,
            team=rows.candidate_id.map(self.groups),
            utility=self.relevance.melt().value,
            clicks=self.clicks.melt().value,
        ).sample(frac=1, random_state=0)


def random_case(seed, *, groups=3, items=12, rankings=3, text=True):
    random = np.random.default_rng(seed)
    ids = [f"c{n}" if text else 7 * n - 20 for n in range(items)]
    codes = random.permutation([*range(groups), *random.integers(groups, size=items - groups)])
    return Case(
        rankings=pd.DataFrame({r: random.permutation(ids) for r in range(rankings)}),
        groups={i: f"g{g}" if text else int(g) for i, g in zip(ids, codes, strict=True)},
        relevance=pd.DataFrame(random.random((items, rankings))),
        clicks=pd.DataFrame(random.random((items, rankings))),
        p=random.uniform(0.01, 0.9),
        decay=random.uniform(0.1, 0.99),
    )


def cases(most_rankings=4):
    return st.builds(
        random_case,
        st.integers(0, 10**6),
        groups=st.integers(2, 6),
        items=st.integers(6, 60),
        rankings=st.integers(1, most_rankings),
        text=st.booleans(),
    )
