"""The methods for the questions that follow a gap. `group_by` and `queries` are as in `summary`."""

from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._base.errors import RFairError
from rfair_sql._base.messages import NOTES
from rfair_sql._base.words import harmless
from rfair_sql._options.declaring import spelt_out
from rfair_sql._options.measuring import (
    CompareOptions,
    DiscoverOptions,
    GroupBy,
    PerceivedOptions,
    VerdictOptions,
)
from rfair_sql._report import fetching
from rfair_sql._report.text import answers, discovered
from rfair_sql._report.text.answers import Answer
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import Settings, crossed, settings_of


class AskMethods(Session):
    @spelt_out
    def explain(
        self,
        group_by: GroupBy | None,
        given: GroupBy,
        queries: Queries = None,
        **options: Unpack[VerdictOptions],
    ) -> DuckDBPyRelation:
        """The part of each group's `review_lift` that one or two covariates do not account for."""
        settings = settings_of(VerdictOptions, options) | {"given": given or []}
        return self._asked("explanation", group_by, settings, queries)

    @spelt_out
    def compare(
        self,
        group_by: GroupBy | None,
        slice_by: GroupBy,
        baseline: object,
        queries: Queries = None,
        **options: Unpack[CompareOptions],
    ) -> DuckDBPyRelation:
        """Each group's lift in each slice, less its lift in the slice `baseline`."""
        settings = settings_of(CompareOptions, options)
        settings |= {"slice_by": crossed(slice_by), "baseline": baseline}
        return self._asked("comparison", group_by, settings, queries)

    @spelt_out
    def perceived(
        self, value: str, queries: Queries = None, **options: Unpack[PerceivedOptions]
    ) -> DuckDBPyRelation:
        """The mean of `value`, such as stars, as readers see it and over the reviews in hand."""
        settings = settings_of(PerceivedOptions, options) | {"value": value}
        stage = "item_perception" if options.get("per_item") else "perception"
        return self._asked(stage, [], settings, queries)

    @spelt_out
    def discover(
        self, attributes: GroupBy | None = None, **options: Unpack[DiscoverOptions]
    ) -> DuckDBPyRelation:
        """The subgroups whose exposure stands out, among all that the attributes make.

        Without `attributes`, they are the added groups and every column with few values.
        Every item counts the same, whatever queries were added.
        """
        settings = settings_of(DiscoverOptions, options) | {"attributes": attributes}
        with self._measure([], settings, [], needs_grouping=False) as measurement:
            if attributes is None:
                NOTES.info("Attributes: %s.", harmless(", ".join(measurement.request.attributes)))
            table = self._engine.keep(measurement.select("discovery"))
            self._answers[table.alias] = discovered.answer(measurement, self._spelling)
            return table

    def in_words(self, table: DuckDBPyRelation) -> Answer:
        """What a table of `explain`, `compare`, `perceived`, `discover` or `estimate` says."""
        if table.alias not in self._answers:
            raise RFairError(
                "in_words takes a table as explain, compare, perceived, discover or estimate "
                "returned it, without per_item. For the summary, use findings."
            )
        return self._answers[table.alias]

    def _asked(
        self, stage: str, group_by: GroupBy | None, settings: Settings, queries: Queries
    ) -> DuckDBPyRelation:
        settings, is_grouped = settings | {"with_wre": False}, not settings["value"]
        with self._measure(group_by, settings, queries, needs_grouping=is_grouped) as measurement:
            table = self._engine.keep(
                fetching.marked(measurement, f"FROM {measurement.table(stage)}")
            )
            if stage in answers.STAGES:
                self._answers[table.alias] = answers.answer(measurement, stage, self._spelling)
            return table
