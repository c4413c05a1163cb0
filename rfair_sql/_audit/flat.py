"""The verbs that measure flat rankings. Each list that `load` read is one ranking."""

from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._measure.flat import left_out, metrics_select
from rfair_sql._measure.settings import Settings, settings_of
from rfair_sql._options.declaring import spelt_out
from rfair_sql._options.flat import GroupMetricOptions, MetricOptions
from rfair_sql._options.measuring import GroupBy


class FlatVerbs(Session):
    @spelt_out
    def metrics(
        self, group_by: GroupBy | None = None, **options: Unpack[MetricOptions]
    ) -> DuckDBPyRelation:
        """FairRankTune's ten metrics, each as one number: `metric, combo, value`.

        `target` gives the groups' shares for NDKL. The other options are those of `group_metrics`.
        """
        return self._flat("rfair_metrics", group_by, settings_of(MetricOptions, options))

    @spelt_out
    def group_metrics(
        self, group_by: GroupBy | None = None, **options: Unpack[GroupMetricOptions]
    ) -> DuckDBPyRelation:
        """Each group's value of the eight group metrics: `metric, group_name, value`.

        By default these are all that the data allows, as the mean over the rankings;
        `pooling="sum"` adds them up, and `per_ranking` adds a column `ranking_id`. A list as
        `group_by` adds a column `group_by`. `candidates` is the whole pool, shown or not, and
        `group_by` is then read from it. `p` belongs to AWRF, and `decay` to ERBE, ERBP and ERBR.
        """
        return self._flat("rfair_group_metrics", group_by, settings_of(GroupMetricOptions, options))

    def _flat(self, macro: str, group_by: GroupBy | None, settings: Settings) -> DuckDBPyRelation:
        loaded_groups = group_by if settings["candidates"] is None else []
        with self._measure(loaded_groups, settings) as measurement:
            result = self._engine.keep(metrics_select(macro, measurement, group_by))
        if settings["metric"] is None and measurement.layout.utility:
            self._warn(left_out(result))
        return result
