"""The methods that estimate a lift from good labels for a sample."""

from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._base.checks import require_count
from rfair_sql._db.scratch import Scratch
from rfair_sql._infer.function import Function
from rfair_sql._infer.inference import Inference
from rfair_sql._options.declaring import filled, spelt_out
from rfair_sql._options.inferring import InferOptions, LabelOptions
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import EstimateOptions, GroupBy, SampleOptions
from rfair_sql._report.text import estimated
from rfair_sql._resolve import labels as resolving
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import settings_of


class LabelMethods(Session):
    @spelt_out
    def sample(
        self, size: int, queries: Queries = None, **options: Unpack[SampleOptions]
    ) -> DuckDBPyRelation:
        """About `size` reviews, shuffled, with an empty `label` to fill in from the top.

        `estimate` must get the same order, depth, attention and queries.
        """
        require_count("size", size, least=1)
        settings = settings_of(SampleOptions, options)
        with self._measure([], settings, queries, needs_grouping=False) as measurement:
            arguments = resolving.of_sample(measurement.request)
            return self._engine.keep(measurement.given(size=size, **arguments).select("sample"))

    @spelt_out
    def label_sample(
        self,
        sample: DuckDBPyRelation,
        kind_or_function: str | Function,
        *,
        column: str | None = None,
        **options: Unpack[LabelOptions],
    ) -> DuckDBPyRelation:
        """The sample with its `label` filled in, as `infer_group` would label these reviews."""
        chosen = filled(InferOptions, filled(LabelOptions, options))
        with self.transaction():
            request = "label", kind_or_function, column, chosen
            inference = Inference(self._engine, self._catalog, *request)
        with Scratch(self._engine) as scratch:
            table, inferred = inference.fill_in(scratch.frame(sample))
        self._tell(inferred)
        return table

    @spelt_out
    def estimate(
        self,
        labels: Source,
        group_by: GroupBy = "label",
        queries: Queries = None,
        **options: Unpack[EstimateOptions],
    ) -> DuckDBPyRelation:
        """Each group's lift among all reviews, from a labelled sample. `group_by` reads `labels`.

        A `guess` that every review has, such as stars or an inferred group, narrows the interval.
        """
        self._sources.add(labels)
        settings = settings_of(EstimateOptions, options)
        with self._measure([], settings, queries, needs_grouping=False) as whole:
            measurement = whole.given(**resolving.of_estimate(whole.scratch, labels, group_by))
            table = self._engine.keep(measurement.select("estimation"))
            self._answers[table.alias] = estimated.answer(measurement)
            return table
