"""The verb that reads data."""

import os
from dataclasses import fields
from typing import Any

from rfair_sql import _loading
from rfair_sql._errors import RFairError
from rfair_sql._preparing import LoadOptions
from rfair_sql._presets import find_preset
from rfair_sql._readers import ReadOptions, Source
from rfair_sql._session import Session


class LoadVerbs(Session):
    def load(
        self,
        reviews: Source,
        *,
        items: Source | None = None,
        reviewers: Source | None = None,
        preset: str | os.PathLike[str] | None = None,
        item_id: str | int | None = None,
        ranking_id: str | int | None = None,
        reviewer_id: str | None = None,
        items_key: str | None = None,
        reviewers_key: str | None = None,
        order_by: str | None = None,
        utility: str | None = None,
        dedupe: bool = False,
        date_format: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        skip_bad_rows: bool = False,
        copy: bool = False,
    ) -> None:
        """Reads reviews, and optionally items and reviewers, in place of any earlier data.

        `order_by` ranks the reviews within each `item_id`; without it, they need a `position`
        column. `ranking_id` is another name for `item_id`, for flat rankings. A `preset`, such as
        "yelp", supplies the groups, and the options that are not given.
        """
        if item_id is not None and ranking_id is not None:
            raise RFairError("item_id and ranking_id both name the list. Give one of them.")
        chosen = None if preset is None else find_preset(preset)
        sources = chosen.sources(reviews) if chosen else {"reviews": reviews}
        sources |= _given(items=items, reviewers=reviewers)
        list_id = ranking_id if item_id is None else item_id
        settings: dict[str, Any] = (chosen.load if chosen else {}) | _given(
            item_id=None if list_id is None else str(list_id),
            reviewer_id=reviewer_id,
            items_key=items_key,
            reviewers_key=reviewers_key,
            order_by=order_by,
            utility=utility,
            dedupe=dedupe,
            date_format=date_format,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
            skip_bad_rows=skip_bad_rows,
            copy=copy,
        )
        reading = {
            key.name: settings.pop(key.name) for key in fields(ReadOptions) if key.name in settings
        }
        options = LoadOptions(**settings, preset=chosen, reading=ReadOptions(**reading))
        with self._change():
            loaded = _loading.load(self._engine, sources, options)
        self._distinct_keys_at = loaded.distinct_keys_at
        self._warned.clear()
        self._warn(loaded.warnings)
        if self._has_added_queries:  # A summary would go on without them, and look much the same.
            self._has_added_queries = False
            self._warn(["The queries went with the earlier data. Add those that you need again."])


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
