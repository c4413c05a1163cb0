"""The verbs that measure flat rankings. Each list that `load` read is one ranking."""

from collections.abc import Mapping, Sequence
from typing import Any

from duckdb import DuckDBPyRelation

from rfair_sql._flat.checks import checked_shares
from rfair_sql._flat.defaults import DECAY, P
from rfair_sql._flat.metrics import FlatInput, left_out, metrics_table
from rfair_sql._measurement import GroupBy
from rfair_sql._options import ATTENTION, MAX_GROUPS, Settings
from rfair_sql._readers import Source
from rfair_sql._session import Session


class FlatVerbs(Session):
    def metrics(
        self,
        group_by: GroupBy | None = None,
        *,
        metric: str | Sequence[str] | None = None,
        combo: str | Sequence[str] | None = None,
        target: Mapping[Any, float] | None = None,
        candidate_id: str | None = None,
        clicks: str | None = None,
        candidates: Source | None = None,
        p: float = P,
        decay: float = DECAY,
        pooling: str = "mean",
        per_ranking: bool = False,
        top_k: int | None = None,
        attention: str = ATTENTION,
        max_groups: int = MAX_GROUPS,
    ) -> DuckDBPyRelation:
        """FairRankTune's ten metrics, each as one number: `metric, combo, value`.

        `target` gives the groups' shares for NDKL. The other options are those of `group_metrics`.
        """
        shares = None if target is None else checked_shares("target", target)
        return self._flat(
            "rfair_metrics",
            FlatInput(
                group_by=group_by, candidate_id=candidate_id, clicks=clicks, candidates=candidates
            ),
            Settings(top_k=top_k, attention=attention, max_groups=max_groups),
            metric=metric,
            combo=combo,
            target=shares,
            p=p,
            decay=decay,
            pooling=pooling,
            per_ranking=per_ranking,
        )

    def group_metrics(
        self,
        group_by: GroupBy | None = None,
        *,
        metric: str | Sequence[str] | None = None,
        candidate_id: str | None = None,
        clicks: str | None = None,
        candidates: Source | None = None,
        p: float = P,
        decay: float = DECAY,
        pooling: str = "mean",
        per_ranking: bool = False,
        top_k: int | None = None,
        attention: str = ATTENTION,
        max_groups: int = MAX_GROUPS,
    ) -> DuckDBPyRelation:
        """Each group's value of the eight group metrics: `metric, group_name, value`.

        By default these are all that the data allows, as the mean over the rankings;
        `pooling="sum"` adds them up, and `per_ranking` adds a column `ranking_id`. A list as
        `group_by` adds a column `group_by`. `candidates` is the whole pool, shown or not, and
        `group_by` is then read from it. `p` belongs to AWRF, and `decay` to ERBE, ERBP and ERBR.
        """
        return self._flat(
            "rfair_group_metrics",
            FlatInput(
                group_by=group_by, candidate_id=candidate_id, clicks=clicks, candidates=candidates
            ),
            Settings(top_k=top_k, attention=attention, max_groups=max_groups),
            metric=metric,
            p=p,
            decay=decay,
            pooling=pooling,
            per_ranking=per_ranking,
        )

    def _flat(
        self, macro: str, given: FlatInput, settings: Settings, **options: object
    ) -> DuckDBPyRelation:
        loaded_groups = given.group_by if given.candidates is None else []
        with (
            self._measure(loaded_groups, settings) as measurement,
            metrics_table(macro, measurement, given, **options) as select,
        ):
            result = self._engine.keep(select)
        if options["metric"] is None and measurement.catalog.dataset.utility:
            self._warn(left_out(result))
        return result
