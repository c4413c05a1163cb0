"""The chain of stages on Spark. Stages that see the same rows together run in one pass of tasks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType

from rfair_sql._base.quoting import call, literal
from rfair_sql._db import chain
from rfair_sql._db.scratch import Scratch
from rfair_sql._db.udfs import PYTHON_WRE
from rfair_sql._pipeline.cache import Cache
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._pipeline.plan import Inputs, plan
from rfair_sql._resolve.request import Request
from rfair_sql.spark._queries import log_of
from rfair_sql.spark._reviews import Reviews
from rfair_sql.spark._session import fetch
from rfair_sql.spark._settling import SETTLED, settled
from rfair_sql.spark._tasks import PART, Step, run_step

# The columns that say which rows a stage must see together. Every task gets a table that has none.
_KEYS = {"by item": ("item_key", "item_id"), "by query": ("query",), "by reviewer": ("reviewer",)}
_CHECKS = (
    "spelling_sums",
    "repeated_positions",
    "order_keys",
    "quality_counts",
    "lengths",
    "held_sums",
)
_ORDER = ("slice", "group_by", "query", "item_id", "snapshot", "group_name", "position")


class SparkMeasurement(Measurement):
    _unknown_items = None

    def __init__(self, request: Request, cache: Cache, scratch: Scratch, reviews: Reviews) -> None:
        super().__init__(request, cache, scratch)
        given = {name: _table(name) for name in ("ranked_reviews", "mismatches")}
        self.inputs = Inputs(given | {"wre_macro": PYTHON_WRE})
        self._reviews, self._spark_tables = reviews, reviews.tables
        self._frames: dict[str, DataFrame] = {}
        self._fetched: dict[str, str] = {}

    def frame(self, stage: str) -> DataFrame:
        """The stage's rows, which are made once and stay on the executors."""
        self._run([stage])
        frame = self._frames[self._key(stage)]
        if stage not in ("item_level", "contributions"):
            return frame
        return frame.orderBy(*(name for name in _ORDER if name in frame.columns))

    def table(self, stage: str) -> str:
        if (key := self._key(stage)) not in self._fetched:
            self._fetched[key] = self.scratch.table(self.select(stage))
        return self._fetched[key]

    def select(self, stage: str) -> str:
        """Brings the stage's rows to the driver."""
        return f"FROM {fetch(self.engine, self.frame(stage))}"

    @cached_property
    def _query_problems(self) -> str | None:
        """Only the rows of a log that match no item come to the driver."""
        if self.searches.log is None:
            return None
        tables = self._spark_tables
        known = [
            self._parted(self._frames["ranked_reviews"].select("item_id").distinct(), "by item")
        ]
        if "items" in tables.frames:
            known.append(
                tables.with_keys("items", tables.frames["items"], {PART: self.layout.items_key})
            )
        unmatched = self.frame("query_rows").select("query", "item_key")
        for keyed in filter(None, known):
            unmatched = unmatched.join(
                keyed.select(F.col(PART).alias("item_key")), "item_key", "anti"
            )
        rows, no_reviews = fetch(self.engine, unmatched), "(SELECT '' AS item_id WHERE false)"
        return self.scratch.table(
            *self.searches.problems(self.engine, self.catalog, rows, no_reviews)
        )

    def _key(self, stage: str) -> str:
        """It differs between two settings only if the stage's rows depend on them."""
        if stage in self.inputs.arguments:
            return stage
        return plan(self.request, self.inputs, stage)[-1].table

    def _has(self, stage: str) -> bool:
        return stage in chain.WITHOUT_TOTALS or self._key(stage) in self._frames

    def _keep(self, frames: dict[str, DataFrame]) -> None:
        for name, frame in frames.items():
            self._frames[self._key(name)] = _added_up(frame) if name.endswith("_sums") else frame

    def _run(self, wanted: Sequence[str]) -> None:
        """Makes these stages, which have one scope, in one pass."""
        stages = chain.stages()
        if "ranked_reviews" not in self._frames and wanted != ["query_rows"]:
            self._rank_and_check()
        if not (wanted := [name for name in wanted if not self._has(name)]):
            return
        scope = stages[wanted[0]].scope

        def is_input(name: str) -> bool:
            # Sums must be added up over all tasks before anything reads them.
            return self._has(name) or stages[name].scope != scope or name.endswith("_sums")

        def in_one_pass() -> tuple[list[str], list[str]]:
            unmade = [name for name in wanted if not self._has(name)]
            made = chain.upstream(unmade, is_input).values()
            inputs = {
                name: None
                for stage in made
                for name in stage.parameters
                if name in stages.keys() - chain.WITHOUT_TOTALS and is_input(name)
            }
            kept = [each.name for each in made if each.name in wanted or not each.is_inlined]
            return kept, list(inputs)

        while missing := [name for name in in_one_pass()[1] if not self._has(name)]:
            self._run([name for name in missing if stages[name].scope == stages[missing[0]].scope])
        made, inputs = in_one_pass()
        if not made:
            return
        frames = {_table(name): self._frames[self._key(name)] for name in inputs}
        if "query_rows" in made:
            frames["rfair_queries"] = log_of(self._spark_tables, self)
        parts = {name: self._parted(frame, scope) for name, frame in frames.items()}
        shared = {name: frames[name].toArrow() for name, frame in parts.items() if frame is None}
        step = Step(
            {name: f"FROM {_table(name)}" for name in made},
            self._statements(made, inputs),
            shared=shared,
        )
        spread = {name: frame for name, frame in parts.items() if frame is not None}
        self._keep(run_step(step, spread, memory_limit=self._spark_tables.memory_limit))

    def _rank_and_check(self) -> None:
        """The first pass. What only the checks need of the reviews stays in the tasks."""
        self._run(["query_rows"])
        only_items = self.frame("query_rows") if self.searches else None
        columns = self.request.columns
        carried = columns.carried | columns.absent | {"unmatched": "_rfair_unmatched"}
        narrow = self.ranking.narrow("FROM _rfair_joined", len(self.groups), carried)
        sortable = call("_rfair_require_sortable", "_rfair_joined", self.layout.order_by)
        shared = {SETTLED: table} if (table := settled(self._reviews)) is not None else {}
        tables = self._reviews.unpacked | {
            "_rfair_joined": replace(columns, carried=carried).select(
                self.ranking, distinct_keys=True, settled=SETTLED if shared else None
            ),
            _table("ranked_reviews"): self.ranking.valid_rows(narrow),
            "_rfair_sortable": f"FROM {sortable}",
        }
        outputs = {name: f"FROM {_table(name)}" for name in _CHECKS}
        outputs["ranked_reviews"] = (
            f"SELECT * EXCLUDE (unmatched, key_faults) FROM {_table('ranked_reviews')}"
        )
        step = Step(outputs, tables | self._statements(_CHECKS), ["_rfair_joined"], shared)
        inputs = self._reviews.inputs(only_items, is_log=self.searches.log is not None)
        frames = run_step(step, inputs, memory_limit=self._spark_tables.memory_limit)
        spark = frames["quality_counts"].sparkSession
        # `inputs` has raised any mismatch.
        frames["mismatches"] = spark.sql("SELECT '' AS example WHERE false")
        # With no reviews there would be no task, and so none to say so.
        none = spark.sql("SELECT 'reviews', 0L, string(NULL)")
        self._keep(frames | {"quality_counts": frames["quality_counts"].union(none)})
        self._run(["validated", "warnings"])

    def _statements(self, made: Sequence[str], inputs: Sequence[str] = ()) -> dict[str, str]:
        arguments = self.request.arguments | dict(self.inputs.arguments)

        def supply(name: str) -> str | None:
            if name not in chain.stages() or name in chain.WITHOUT_TOTALS:
                return literal(arguments[name])
            is_inlined = chain.stages()[name].is_inlined and name not in inputs
            return None if is_inlined else literal(_table(name))

        return {_table(name): str(chain.statement(name, supply)) for name in made}

    def _parted(self, frame: DataFrame, scope: str) -> DataFrame | None:
        if scope not in _KEYS:
            return frame.withColumn(PART, F.lit(""))
        key = next((name for name in _KEYS[scope] if name in map(str.lower, frame.columns)), None)
        return self._spark_tables.with_keys("parted", frame, {PART: f'"{key}"'}) if key else None


def _table(stage: str) -> str:
    return f"_rfair_the_{stage}"


def _added_up(partial: DataFrame) -> DataFrame:
    """Each task has summed its own rows. In such a stage, what is no DOUBLE is a key."""
    numbers = [field.name for field in partial.schema if isinstance(field.dataType, DoubleType)]
    keys = [name for name in partial.columns if name not in numbers]
    return partial.groupBy(keys).agg(*(F.sum(name).alias(name) for name in numbers))
