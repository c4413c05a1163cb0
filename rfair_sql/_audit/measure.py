"""The methods that measure. Each runs at once, and returns a relation that is valid until `close`.

`group_by` is the name of a group, an expression, or a list of them; None means every added group.
`queries` is the name of a query, a list of names, or a log with the columns query, item_id and
position; None means every added query.
"""

from typing import Unpack

from duckdb import DuckDBPyRelation

from rfair_sql._audit.session import Session
from rfair_sql._base.errors import require_choice
from rfair_sql._base.quoting import literal
from rfair_sql._options.declaring import spelt_out
from rfair_sql._options.measuring import (
    LEVELS,
    AttentionOptions,
    GroupBy,
    ItemOptions,
    ListOptions,
    PairOptions,
    ProfileOptions,
    QueryOptions,
    SummaryOptions,
)
from rfair_sql._report import fetching, shell_sql
from rfair_sql._report.text import cautions
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import settings_of, uncut


class MeasureMethods(Session):
    @spelt_out
    def item_fairness(
        self, group_by: GroupBy | None = None, **options: Unpack[ItemOptions]
    ) -> DuckDBPyRelation:
        """Exposure, treatment and WRE of each group in each item."""
        return self._stage("item_level", group_by, uncut(settings_of(ItemOptions, options)))

    @spelt_out
    def wre_pairs(
        self, group_by: GroupBy | None = None, **options: Unpack[PairOptions]
    ) -> DuckDBPyRelation:
        """WRE between each two groups in each item."""
        with self._measure(group_by, uncut(settings_of(PairOptions, options))) as measurement:
            return self._engine.keep(f"FROM {measurement.table('pairs')} ORDER BY ALL")

    @spelt_out
    def query_fairness(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        **options: Unpack[QueryOptions],
    ) -> DuckDBPyRelation:
        """The item-level measures of each group, weighted over the items of each query."""
        settings = uncut(settings_of(QueryOptions, options))
        with self._measure(group_by, settings, queries) as measurement:
            measurement.searches.require()
            return self._engine.keep(measurement.select("query_level"))

    @spelt_out
    def summary(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        **options: Unpack[SummaryOptions],
    ) -> DuckDBPyRelation:
        """Each group's exposure lift, its parts, and whether it is more than chance.

        With no query added, or with `queries=[]`, every item counts the same.
        """
        with self._measure(group_by, settings_of(SummaryOptions, options), queries) as measurement:
            table = self._engine.keep(fetching.marked(measurement, measurement.select("summary")))
            self._warn(cautions.on_unweighted(measurement))
            return table

    @spelt_out
    def profile(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        **options: Unpack[ProfileOptions],
    ) -> DuckDBPyRelation:
        """Each group's lift at the depths 1, 3, 10 and whole lists, under one correction."""
        settings = settings_of(ProfileOptions, options) | {"top_k": "all", "with_wre": False}
        with self._measure(group_by, settings, queries) as measurement:
            return self._engine.keep(fetching.marked(measurement, measurement.select("profile")))

    @spelt_out
    def exposures(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        **options: Unpack[AttentionOptions],
    ) -> DuckDBPyRelation:
        """What each review adds to its group's lift. A group's rows sum to its lift less 1."""
        settings = settings_of(AttentionOptions, options) | {"with_wre": False}
        return self._stage("contributions", group_by, settings, queries)

    def check(self, group_by: GroupBy | None = None) -> DuckDBPyRelation:
        """What was kept, yet may bear on the results: a row per kind of problem."""
        settings = settings_of(ListOptions, {"max_groups": None})
        with self._measure(group_by, settings) as measurement:
            notes = literal(measurement.catalog.dataset.warnings)
            return self._engine.keep(
                f"{measurement.problems()} UNION ALL BY NAME SELECT 'reading' AS problem, "
                f"'warning' AS severity, unnest({notes}::VARCHAR[]) AS advice ORDER BY problem"
            )

    @spelt_out
    def shell_sql(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        *,
        level: str = "summary",
        **options: Unpack[SummaryOptions],
    ) -> str:
        """SQL that gives the table of a level in the DuckDB shell, on the saved database."""
        require_choice("level", level, LEVELS)
        settings = settings_of(SummaryOptions, options)
        with self._measurement(group_by, settings, queries) as measurement:
            return shell_sql.shell_sql(measurement, level)
