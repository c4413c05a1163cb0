"""The method that re-ranks."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Unpack

from rfair_sql._audit.session import Session
from rfair_sql._base.messages import warn
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.scratch import Scratch
from rfair_sql._options.declaring import filled, picked, spelt_out
from rfair_sql._options.loading import StrPath
from rfair_sql._options.measuring import GroupBy, QueryOptions
from rfair_sql._options.reranking import RerankOptions, method_options
from rfair_sql._report.findings import Findings
from rfair_sql._report.page.disclosure import check_report
from rfair_sql._resolve.searches import Queries
from rfair_sql._resolve.settings import settings_of

if TYPE_CHECKING:
    from rfair_sql._report.reranking.result import Reranking


class RerankMethods(Session):
    @spelt_out
    def rerank(
        self,
        group_by: GroupBy | None = None,
        queries: Queries = None,
        *,
        report: StrPath | None = None,
        **options: Unpack[RerankOptions],
    ) -> "Reranking":
        """Reorders the reviews within each item, for some groupings and one query or pooled log.

        They default to what was added, or to what a `policy` records; `queries=[]` means all items
        alike. The loaded data stays as it is, and so does a grouping without a disparity.
        `method` is `balanced`, `fa-ir`, `detconstsort` or `epsilon-greedy`, and an
        option that it does not use is an error. `policy` applies an earlier result's policy, and
        fits none. `report` is an HTML file to write, with the audit and a section on the
        re-ranking.
        """
        from rfair_sql._report.reranking.result import Reranking
        from rfair_sql._rerank import policy_table, recorded
        from rfair_sql._rerank.problem import Options
        from rfair_sql._rerank.reranking import rerank

        given = filled(RerankOptions, options)
        method = Options(**method_options(given))
        settings = settings_of(
            QueryOptions, picked(QueryOptions, given) | {"with_wre": bool(report)}
        )
        self._sources.add(given["policy"])
        needs_grouping = method.method != "epsilon-greedy"
        with ExitStack() as stack:
            policy, engine = None, self._engine
            if given["policy"] is not None:
                scratch = stack.enter_context(Scratch(engine))
                policy = policy_table.relation_of(scratch, given["policy"])
                fit = policy_table.recorded(engine, policy)
                ranking = Ranking(engine, self._catalog.dataset)
                group_by, settings = recorded.completed(ranking, fit, group_by, settings)
            needs = {"whole_rows": True, "needs_grouping": needs_grouping}
            measurement = stack.enter_context(self._measure(group_by, settings, queries, **needs))
            measurement.request.require_every_review("rerank")
            if report is not None:
                check_report(measurement, report, inputs := self._files_read())
            has_tolerance = given["tolerance"] is not None
            # Items can move only from one place to another.
            placed = measurement.under(shares_ties=not method.max_item_shift)
            found = rerank(placed, method, policy, has_tolerance=has_tolerance)
            result = Reranking(**vars(found))
            if report is not None:
                from rfair_sql._report.page.document import write_report

                findings = Findings(measurement, spelling=self._spelling)
                write_report(measurement, findings, report, inputs, reranking=result)
        for warning in result.warnings:
            warn(warning)
        if not result.reached:
            warn("The re-ranking did not reach its target. Its account says why.")
        return result
