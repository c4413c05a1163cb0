"""The methods that measure flat rankings. Each list that `load` read is one ranking."""

from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import label_of
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.flat import GroupMetricOptions, MetricOptions, RunOptions
from rfair_sql._options.measuring import GroupBy
from rfair_sql._pipeline.flat import flat_table
from rfair_sql._report.text.flat_notes import notes
from rfair_sql._resolve.flat import FlatRequest
from rfair_sql._resolve.settings import Settings, settings_of


class FlatMethods(Session):
    @spelt_out
    def metrics(
        self, group_by: GroupBy | None = None, **options: Unpack[MetricOptions]
    ) -> DuckDBPyRelation:
        """Each metric as one number: `metric, combo, value`.

        By default these are FairRankTune's ten. Name others, such as "nDCG" or "EEL", in `metric`;
        those that compare no groups need no `group_by`. The options are those of `group_metrics`.
        """
        return self._flat("rfair_metrics", group_by, settings_of(MetricOptions, options))

    @spelt_out
    def group_metrics(
        self, group_by: GroupBy | None = None, **options: Unpack[GroupMetricOptions]
    ) -> DuckDBPyRelation:
        """Each group's value of the group metrics: `metric, group_name, value`.

        By default these are those of FairRankTune's eight that the data allows, as the mean over
        the rankings. `slice_by`, `per_ranking`, `per_query` and a list as `group_by` each add a
        column. `candidates` is the whole pool, shown or not, and `group_by` and `membership` are
        then read from it. `judgments` gives each query's pool and utilities. An option that no
        chosen metric uses is an error.
        """
        return self._flat("rfair_group_metrics", group_by, settings_of(GroupMetricOptions, options))

    @spelt_out
    def compare_runs(
        self,
        group_by: GroupBy | None = None,
        slice_by: GroupBy | None = None,
        baseline: object = None,
        **options: Unpack[RunOptions],
    ) -> DuckDBPyRelation:
        """Each run's metrics against those of the run `baseline`, with a paired t-test.

        The runs are the slices: by default, those that the preset trec tells apart. `write` prints
        the table with the best values and the significant differences marked.
        """
        if baseline is None:
            raise RFairError("compare_runs needs baseline: the run to compare the others with.")
        chosen = {**filled(RunOptions, options), "slice_by": slice_by}
        settings = settings_of(MetricOptions, chosen) | {"baseline": baseline}
        table = self._flat("rfair_compare_runs", group_by, settings)
        self._baselines[table.alias] = label_of(baseline)
        return table

    def _flat(self, macro: str, group_by: GroupBy | None, settings: Settings) -> DuckDBPyRelation:
        loaded_groups = group_by if settings["candidates"] is None else []
        self._engine.evaluate("_rfair_flat_attention", settings["attention"])
        with self._measurement(loaded_groups, settings | {"needs_ties": False}) as measurement:
            flat = FlatRequest(measurement.request, group_by, measurement.scratch)
            result = flat_table(measurement, flat, macro)
            self._warn(notes(measurement, flat, result))
        return result
