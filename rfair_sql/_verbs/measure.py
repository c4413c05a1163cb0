"""The verbs that measure. Each runs at once, and returns a relation that is valid until `close`.

`group_by` is the name of a group, an expression, or a list of them; None means every added group.
`queries` is the name of a query, a list of names, or a log with the columns query, item_id and
position; None means every added query.
"""

from duckdb import DuckDBPyRelation

from rfair_sql._measurement import GroupBy, Queries
from rfair_sql._options import ALPHA, ATTENTION, MAX_GROUPS, MIN_EFFECT, MIN_REVIEWS, Settings
from rfair_sql._quoting import literal
from rfair_sql._session import Session


class MeasureVerbs(Session):
    def item_fairness(
        self,
        group_by: GroupBy | None = None,
        *,
        top_k: int | None = None,
        attention: str = ATTENTION,
        with_wre: bool = True,
        max_groups: int = MAX_GROUPS,
    ) -> DuckDBPyRelation:
        """Exposure, treatment and WRE of each group in each item."""
        settings = Settings(
            top_k=top_k, attention=attention, with_wre=with_wre, max_groups=max_groups
        )
        with self._measure(group_by, settings) as measurement:
            return self._engine.keep(measurement.item_table())

    def wre_pairs(
        self,
        group_by: GroupBy | None = None,
        *,
        top_k: int | None = None,
        attention: str = ATTENTION,
        max_groups: int = MAX_GROUPS,
    ) -> DuckDBPyRelation:
        """WRE between each two groups in each item."""
        settings = Settings(top_k=top_k, attention=attention, max_groups=max_groups)
        with self._measure(group_by, settings) as measurement:
            return self._engine.keep(measurement.pair_table())

    def query_fairness(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        *,
        top_k: int | None = None,
        top_items: int | None = None,
        attention: str = ATTENTION,
        item_attention: str = ATTENTION,
        normalize: str = "count",
        with_wre: bool = True,
        max_groups: int = MAX_GROUPS,
    ) -> DuckDBPyRelation:
        """The item-level measures of each group, weighted over the items of each query."""
        settings = Settings(
            top_k=top_k,
            top_items=top_items,
            attention=attention,
            item_attention=item_attention,
            normalize=normalize,
            with_wre=with_wre,
            max_groups=max_groups,
        )
        with self._measure(group_by, settings, queries) as measurement:
            return self._engine.keep(measurement.query_table())

    def summary(
        self,
        group_by: GroupBy | None = None,
        queries: Queries | None = None,
        *,
        top_k: int | None = None,
        top_items: int | None = None,
        attention: str = ATTENTION,
        item_attention: str = ATTENTION,
        normalize: str = "count",
        with_wre: bool = True,
        max_groups: int = MAX_GROUPS,
        alpha: float = ALPHA,
        min_effect: float = MIN_EFFECT,
        min_reviews: int = MIN_REVIEWS,
    ) -> DuckDBPyRelation:
        """Each group's exposure lift, its parts, and whether it is more than chance.

        With no query added, or with `queries=[]`, every item counts the same.
        """
        settings = Settings(
            top_k=top_k,
            top_items=top_items,
            attention=attention,
            item_attention=item_attention,
            normalize=normalize,
            with_wre=with_wre,
            max_groups=max_groups,
            alpha=alpha,
            min_effect=min_effect,
            min_reviews=min_reviews,
        )
        with self._measure(group_by, settings, queries) as measurement:
            return self._engine.keep(measurement.summary_table())

    def check(self, group_by: GroupBy | None = None) -> DuckDBPyRelation:
        """What was kept, yet may bear on the results: a row per kind of problem."""
        with self._measure(group_by, Settings(max_groups=None), thorough=True) as measurement:
            notes = literal(measurement.catalog.dataset.warnings)
            return self._engine.keep(
                f"FROM {measurement.problems} UNION ALL BY NAME SELECT 'reading' AS problem, "
                f"'warning' AS severity, unnest({notes}::VARCHAR[]) AS advice ORDER BY problem"
            )
