"""The verb that re-ranks."""

import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rfair_sql._errors import RFairWarning
from rfair_sql._measurement import Queries
from rfair_sql._options import ATTENTION, MAX_GROUPS, Settings
from rfair_sql._session import Session

if TYPE_CHECKING:
    from rfair_sql._rerank.result import Reranking


class RerankVerbs(Session):
    def rerank(
        self,
        group_by: str | None = None,
        queries: Queries | None = None,
        *,
        method: str = "balanced",
        tolerance: float | None = None,
        keep: str | None = None,
        max_item_shift: int | None = None,
        seed: int | None = None,
        protected: object = None,
        min_share: float | None = None,
        alpha: float | None = None,
        target: Mapping[Any, float] | None = None,
        epsilon: float | None = None,
        top_k: int | None = None,
        top_items: int | None = None,
        attention: str = ATTENTION,
        item_attention: str = ATTENTION,
        max_groups: int = MAX_GROUPS,
        report: str | os.PathLike[str] | None = None,
    ) -> "Reranking":
        """Reorders the reviews within each item, for one grouping and at most one query.

        Each defaults to the one that was added; `queries=[]` means all items alike. The loaded data
        stays as it is. An option that the method does not use is an error.

        Args:
            method: `balanced`, `fa-ir`, `detconstsort` or `epsilon-greedy`.
            tolerance: balanced: how far from 1 a group's lift may be. 0.01 by default.
            keep: balanced, detconstsort: `order`, the default, or `utility`.
            max_item_shift: balanced: how many places an item may move, if reviews do not suffice.
            seed: balanced, epsilon-greedy: 0 by default.
            protected: fa-ir: the group to protect. By default, the smallest known one.
            min_share: fa-ir: its due share. By default, its share of the reviews.
            alpha: fa-ir: how often a fair list may fail. 0.1 by default.
            target: detconstsort: each group's share. By default, each list's own.
            epsilon: epsilon-greedy: the chance of a swap at each position. 0.1 by default.
            report: an HTML file to write, with the audit and a section on the re-ranking.
        """
        from rfair_sql._rerank.options import Options
        from rfair_sql._rerank.reranking import rerank
        from rfair_sql._rerank.staging import UNGROUPED

        options = Options.of(
            method,
            tolerance=tolerance,
            keep=keep,
            max_item_shift=max_item_shift,
            seed=seed,
            protected=protected,
            min_share=min_share,
            alpha=alpha,
            target=target,
            epsilon=epsilon,
        )
        settings = Settings(
            top_k=top_k,
            top_items=top_items,
            attention=attention,
            item_attention=item_attention,
            max_groups=max_groups,
            with_wre=report is not None,
        )
        if method == "epsilon-greedy" and group_by is None and not self._catalog.groups:
            group_by = UNGROUPED
        with self._measure(group_by, settings, queries, thorough=bool(report)) as measurement:
            result = rerank(measurement, options, report)
        if not result.reached:
            message = "The re-ranking did not reach its target. Its account says why."
            warnings.warn(message, RFairWarning, stacklevel=2)
        return result
