"""The verb that reads data."""

from rfair_sql import _loading
from rfair_sql._errors import RFairError
from rfair_sql._readers import ReadOptions, Source
from rfair_sql._session import Session


class LoadVerbs(Session):
    def load(
        self,
        reviews: Source,
        *,
        items: Source | None = None,
        reviewers: Source | None = None,
        item_id: str | int | None = None,
        ranking_id: str | int | None = None,
        reviewer_id: str | None = None,
        items_key: str | None = None,
        reviewers_key: str | None = None,
        order_by: str | None = None,
        utility: str | None = None,
        dedupe: bool = False,
        date_format: str | None = None,
        skip_bad_rows: bool = False,
        copy: bool = False,
    ) -> None:
        """Reads reviews, and optionally items and reviewers, in place of any earlier data.

        `order_by` ranks the reviews within each `item_id`; without it, they need a `position`
        column. `ranking_id` is another name for `item_id`, for flat rankings.
        """
        if item_id is not None and ranking_id is not None:
            raise RFairError("item_id and ranking_id both name the list. Give one of them.")
        given = {"reviews": reviews, "items": items, "reviewers": reviewers}
        options = _loading.LoadOptions(
            item_id=str(next((key for key in (item_id, ranking_id) if key is not None), "item_id")),
            reviewer_id=reviewer_id,
            items_key=items_key,
            reviewers_key=reviewers_key,
            order_by=order_by,
            utility=utility,
            dedupe=dedupe,
            reading=ReadOptions(date_format=date_format, skip_bad_rows=skip_bad_rows, copy=copy),
        )
        sources = {role: source for role, source in given.items() if source is not None}
        with self._change():
            loaded = _loading.load(self._engine, sources, options)
        self._distinct_keys = loaded.distinct_keys
        self._warned.clear()
        self._warn(loaded.warnings)
