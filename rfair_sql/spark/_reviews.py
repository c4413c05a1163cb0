"""The reviews on their way to the first pass: few columns, beside their authors and items."""

from collections.abc import Sequence
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import call, literal
from rfair_sql._catalog.catalog import Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._resolve.columns import expressions_of
from rfair_sql._resolve.settings import Settings
from rfair_sql.spark._locality import require_local
from rfair_sql.spark._tables import Tables, content
from rfair_sql.spark._tasks import PART, column

_REVIEWER_KEY = "_rfair_reviewer_key"
_FIRST_REVIEWS = 2048
_AUTHORS = (
    "SELECT DISTINCT _rfair_reviewer_row.* FROM rfair_reviews WHERE _rfair_reviewer_row IS NOT NULL"
)


class Reviews:
    """Making it checks the options, and gives the driver's empty tables their types."""

    def __init__(
        self, tables: Tables, ranking: Ranking, groups: Sequence[Group], settings: Settings
    ) -> None:
        if not groups:
            raise RFairError("There is no grouping. Pass group_by.")
        self.tables, self.ranking, self._layout = tables, ranking, ranking.layout
        layout, options = ranking.layout, expressions_of(ranking, settings)
        given = layout.expressions | options
        given |= {f"The group {group.name}": group.expression for group in groups}
        require_local(given, item_id=layout.item_id)
        keys = {role: layout.keys(role) for role in tables.frames}
        by_row = {"attention": settings["attention"], "item_attention": settings["item_attention"]}
        require_local(by_row | {name: key for each in keys.values() for name, key in each.items()})
        self._sides = ranking.sides(groups, options)
        for role in self._sides.keys() - tables.frames.keys():
            raise RFairError(
                f"{self._sides[role]} uses the {role}, which were not given. Pass them."
            )
        self._takes_items = "items" in self._sides or bool(ranking.review_counts.counted_items)
        read = [
            layout.order_by or "position",
            "tie_first, tie_last, date, rfair_time",
            "items.review_count",
        ]
        read += given.values()
        self._needed = {
            role: tables.declare(role, [*keys[role].values(), *read]) for role in tables.frames
        }
        self.unpacked = {"rfair_reviewers": _AUTHORS} if "reviewers" in self._sides else {}
        """What a task makes first. Each review arrives with its author's row, if there is one."""

    def _narrow(self) -> DataFrame:
        """The needed columns. If rows agree in all those, a hash of the rest tells the copies."""
        frame, needed = self.tables.frames["reviews"], self._needed["reviews"]
        narrow = frame.select(*map(column, needed))
        if not self._layout.reviewer_id:
            return narrow
        if narrow.groupBy(content(needed)).count().where("count > 1").isEmpty():
            return narrow
        return frame.select(*map(column, needed), content(frame.columns).alias("rfair_content"))

    @cached_property
    def _keyed(self) -> tuple[DataFrame, dict[str, DataFrame]]:
        """The reviews and, by role, the other tables, with their keys checked."""
        tables, layout = self.tables, self._layout
        sides = {
            role: tables.one_per_key(role, layout.key_of(role), self._needed[role])
            for role in tables.frames.keys() - {"reviews"}
        }
        keys = {PART: layout.item_id}
        if "reviewers" in sides:
            keys[_REVIEWER_KEY] = str(layout.reviewer_id)
        reviews = tables.with_keys("reviews", self._narrow(), keys)
        for role, side in sorted(sides.items()):
            own_key = PART if role == "items" else _REVIEWER_KEY
            self._require_match(reviews.select(own_key), side.select(PART), role)
        return reviews, sides

    def inputs(self, only_items: DataFrame | None, *, is_log: bool = False) -> dict[str, DataFrame]:
        """`only_items` are the rows of the queries, which are a log or rank the items."""
        reviews, sides = self._keyed
        if only_items is not None:
            if is_log:
                self._require_match(reviews.select(PART), only_items.select("item_key"), "queries")
            # A review with no item id goes on, so that a task refuses it.
            no_id = reviews.sparkSession.range(1).select(F.lit(None).cast("string"))
            wanted = only_items.select(F.col("item_key").alias("_rfair_wanted")).union(no_id)
            reviews = reviews.join(wanted, F.col(PART).eqNullSafe(F.col("_rfair_wanted")), "semi")
        if "reviewers" in self._sides:
            author = F.struct(*map(column, self._needed["reviewers"])).alias("_rfair_reviewer_row")
            authors = sides["reviewers"].select(F.col(PART).alias(_REVIEWER_KEY), author)
            reviews = reviews.join(authors, _REVIEWER_KEY, "left")
        return {"rfair_reviews": reviews.drop(_REVIEWER_KEY)} | (
            {"rfair_items": sides["items"]} if self._takes_items else {}
        )

    def _require_match(self, own: DataFrame, side: DataFrame, role: str) -> None:
        """Each frame is a column of keys. The first reviews nearly always settle it."""
        own, side = own.toDF("key"), side.toDF("key")
        first = F.broadcast(own.limit(_FIRST_REVIEWS))
        if all(side.join(each, "key", "semi").isEmpty() for each in (first, own)) and own.head():
            keys = _example(own), "key", _example(side), "key"
            self.tables.engine.run(f"FROM {call('_rfair_require_match', *keys, role)}")


def _example(keys: DataFrame) -> str:
    """A subquery for one of the keys."""
    row = keys.dropna().head()
    return f"(SELECT {literal(row[0] if row else None)} AS key)"
