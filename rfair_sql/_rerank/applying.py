"""Applies a policy that was fitted earlier, with the stages that `rfair_rerank` is made of."""

from typing import Any

from rfair_sql._base.quoting import call
from rfair_sql._base.words import listed, quoted
from rfair_sql._db import templates
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._rerank.lists import Integers


class GivenPolicy:
    """Making it checks the policy, before any review is read."""

    def __init__(self, measurement: Measurement, source: str) -> None:
        self._measurement, engine = measurement, measurement.engine
        names, slicing = (
            [each.name for each in measurement.groups],
            measurement.settings["slice_by"],
        )
        checked = call("_rfair_policy_rows", source, names, slicing)
        self._table = measurement.scratch.table(f"FROM {checked}")
        self.rows: list[dict[str, Any]] = engine.records(
            f"SELECT * REPLACE (cap::BIGINT AS cap, taper::BIGINT AS taper) FROM {self._table}"
        )

    def apply(self, lists: str) -> tuple[Integers, list[str]]:
        """The row that takes each slot, and a warning if the policy does not know some of them."""
        measurement, engine = self._measurement, self._measurement.engine
        select = measurement.given(policy_rows=self._table).select("reranked")
        moved = measurement.scratch.table(
            "SELECT item_id, snapshot, slice, combination, is_known, position, previous_position "
            f"FROM ({select})"
        )
        order = engine.arrays(templates.render("rerank/applied.sql", reranked=moved, lists=lists))
        names = [
            " with ".join(map(quoted, groups))
            + ("" if part is None else f" in the slice {quoted(part)}")
            for part, groups in engine.rows(
                f"SELECT DISTINCT slice, combination FROM {moved} WHERE NOT is_known ORDER BY ALL"
            )
        ]
        warning = (
            f"The policy does not know {listed(names)}, so those reviews are left in place. No "
            "ORDER BY can do that, so there is no order_by. Fit the policy again to cover them."
        )
        return order["taken_by"], [warning] * bool(names)
