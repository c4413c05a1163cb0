"""A ranking in narrow rows: a number in place of each item's id, and no column that is constant.

Such rows sort faster, too. They are temporary tables, which DuckDB spills when it needs the room.
"""

from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db import templates
from rfair_sql._db.scratch import Scratch
from rfair_sql._resolve.columns import ABSENT, Columns


class CodedRanking:
    def __init__(
        self, scratch: Scratch, ranking: Ranking, columns: Columns, query_rows: str | None
    ) -> None:
        """Ranks the reviews of the items in `query_rows`, or all."""
        self.columns, self._engine = columns, ranking.engine
        item_id = self._engine.expression(ranking.layout.item_id)
        self._items = scratch.table(
            templates.render("coded/items.sql", item_id=item_id, query_rows=query_rows)
        )
        has_all = self._engine.value(f"SELECT bool_and(is_ranked) FROM {self._items}")
        rows = columns.rows(ranking, only_items=None if has_all else query_rows, codes=self._items)
        # Given positions may be any number.
        position_type = "INTEGER" if ranking.layout.order_by else "BIGINT"
        self._rows = scratch.table(
            templates.render(
                "coded/rows.sql",
                rows=rows,
                position_type=position_type,
                left_out=_constants(ranking, columns),
            )
        )

    def difference(self, query_rows: str | None) -> tuple[int, int]:
        """How many of the items of these queries it lacks, and how many others it has."""
        select = templates.render("coded/difference.sql", items=self._items, query_rows=query_rows)
        ((lacking, further),) = self._engine.rows(select)
        return lacking, further

    def placed(self, ranking: Ranking, wanted: Columns, query_rows: str | None) -> str:
        """A query for just the rows and columns that a ranking of its own would give."""
        columns = {name: f"reviews.{name}" for name in (*_FIXED, *wanted.carried)}
        columns |= _constants(ranking, wanted)
        for number, label in enumerate(wanted.labels, 1):
            columns[f"group_{number}"] = f"reviews.group_{self.columns.labels.index(label) + 1}"
        return templates.render(
            "coded/placed.sql",
            rows=self._rows,
            items=self._items,
            columns=columns,
            query_rows=query_rows,
        )


_FIXED = ("snapshot", "tie", "utility", "observed", "reviewer", "key_faults")


def _constants(ranking: Ranking, columns: Columns) -> dict[str, str]:
    """The SQL of the columns that are the same in every row."""
    layout = ranking.layout
    found = {name: sql for name, sql in columns.carried.items() if sql == ABSENT}
    if not layout.snapshot:
        found["snapshot"] = "false"
    if not (columns.with_ties and layout.order_by):
        found["tie"] = "NULL::INTEGER"
    if not ranking.dataset.has_exposure:
        found["observed"] = "NULL::DOUBLE"
    if "reviewers" not in ranking.sides(columns.groups, columns.options):
        found["unmatched"] = "false"
    return found
