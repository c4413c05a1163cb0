"""The Spark twin of `Measurement`: the same stages, with whole lists spread over tasks."""

import warnings
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rfair_sql import _templates
from rfair_sql._catalog import Catalog, Dataset
from rfair_sql._errors import RFairError, RFairWarning
from rfair_sql._expressions import as_expression, as_order, blaming
from rfair_sql._measurement import GroupBy, Measurement
from rfair_sql._options import Settings
from rfair_sql._quoting import call
from rfair_sql._ranking import ROLES, Ranking
from rfair_sql._readers import Reading
from rfair_sql._udfs import PYTHON_WRE
from rfair_sql.spark._locality import require_local
from rfair_sql.spark._queries import query_weights
from rfair_sql.spark._tables import Tables
from rfair_sql.spark._tasks import PART, Step, column, run_step

_REVIEWER_KEY = "_rfair_reviewer_key"
_CELL = ["group_by", "query", "group_name"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options that say how the tables fit together, as `Audit.load` takes them."""

    item_id: str = "item_id"
    reviewer_id: str | None = None
    items_key: str | None = None
    reviewers_key: str | None = None
    order_by: str | None = None
    utility: str | None = None
    dedupe: bool = False


class SparkMeasurement:
    """Checks the options at once. Each table then takes one pass over the reviews."""

    def __init__(
        self, tables: Tables, layout: Layout, group_by: GroupBy, settings: Settings
    ) -> None:
        self._tables, self._engine, self._settings = tables, tables.engine, settings
        self._has_queries = "queries" in tables.frames
        self.dataset = dataset = _dataset(tables, layout)
        queries = ["rfair_queries"] if self._has_queries else []
        local = Measurement(self._engine, Catalog(dataset), group_by or [], settings, queries)
        self._groups = local.groups
        if not self._groups:
            raise RFairError("There is no grouping. Pass group_by.")
        self._ranking = Ranking(self._engine, dataset)
        options = {"order_by": dataset.order_by, "utility": dataset.utility}
        options |= {f"The group {group.name}": group.expression for group in self._groups}
        self._require_local(options)
        self._sides = self._sides_used(options)
        keys: dict[str, list[str | None]] = {
            "reviews": [dataset.item_id, dataset.reviewer_id, dataset.order_by or "position"],
            "reviewers": [dataset.reviewers_key],
            "items": [dataset.items_key],
        }
        self._needed = {
            role: tables.needed(role, [*keys[role], *options.values()]) for role in dataset.readings
        }
        for role, needed in self._needed.items():
            tables.declare(role, needed)
        self._setup = self._setup_sql()

    def item_table(self) -> DataFrame:
        items = self._pass({"items": "FROM _rfair_item_table('_rfair_cells')"})["items"]
        return items.orderBy("group_by", "item_id", "group_name")

    def query_table(self) -> DataFrame:
        if not self._has_queries:
            raise RFairError("There is no query. Pass queries, or --query.")
        return self._finish(call("_rfair_query_table", "sums", "weights", self._settings.normalize))

    def summary_table(self) -> DataFrame:
        return self._finish(self._settings.summary_call("sums", "weights"))

    def _finish(self, macro_call: str) -> DataFrame:
        """Adds up the tasks' sums. One task does the rest: Holm's correction needs every test."""
        summed = "FROM _rfair_query_sums('_rfair_cells', '_rfair_weights')"
        if self._has_queries:
            weights = query_weights(self._tables, self._settings)
            partial = self._pass({"sums": summed}, weights)["sums"]
        else:
            every_item = "WITH _rfair_weights AS (FROM _rfair_every_item('_rfair_cells'))"
            outputs = {
                "sums": f"{every_item} {summed}",
                "weights": f"{every_item} FROM _rfair_weights",
            }
            partial, weights = self._pass(outputs).values()
        added = [F.sum(name).alias(name) for name in partial.columns if name not in _CELL]
        sums = partial.groupBy(_CELL).agg(*added)
        step = Step({"result": f"FROM {macro_call}"})
        return self._in_one_task(step, sums=sums, weights=weights.drop("item_key"))["result"]

    def _pass(
        self, outputs: dict[str, str], weights: DataFrame | None = None
    ) -> dict[str, DataFrame]:
        """Ranks and measures every list, then judges what no one task can see."""
        checks = _templates.render(
            "spark/checks.sql", order_by=self.dataset.order_by, groupings=self._groupings
        )
        findings = _templates.render(
            "spark/findings.sql",
            groupings=self._groupings,
            has_utility=self.dataset.utility is not None,
        )
        step = Step(outputs | {"findings": findings}, setup=self._setup, checks=checks)
        results = run_step(step, self._inputs(weights), memory_limit=self._tables.memory_limit)
        self._judge(results.pop("findings"))
        return results

    def _inputs(self, weights: DataFrame | None) -> dict[str, DataFrame]:
        tables, dataset = self._tables, self.dataset
        side_keys = {"reviewers": dataset.reviewers_key, "items": dataset.items_key}
        sides = {
            role: tables.one_per_key(role, key, self._needed[role])
            for role, key in side_keys.items()
            if role in dataset.readings
        }
        keys = {PART: dataset.item_id}
        if "reviewers" in self._sides:
            keys[_REVIEWER_KEY] = str(dataset.reviewer_id)
        reviews = tables.frames["reviews"].select(*map(column, self._needed["reviews"]))
        reviews, others = tables.with_keys("reviews", reviews, keys), {}
        if weights is not None:
            others["_rfair_weights"] = weights.withColumn(PART, F.col("item_key"))
            # A review with no item id goes on, so that a task refuses it.
            no_id = weights.sparkSession.range(1).select(F.lit(None).cast("string"))
            wanted = weights.select(F.col("item_key").alias("_rfair_wanted")).union(no_id)
            reviews = reviews.join(wanted, F.col(PART).eqNullSafe(F.col("_rfair_wanted")), "semi")
        if "reviewers" in self._sides:
            author = F.struct(*map(column, self._needed["reviewers"])).alias("_rfair_author")
            authors = sides["reviewers"].select(F.col(PART).alias(_REVIEWER_KEY), author)
            reviews = reviews.join(authors, _REVIEWER_KEY, "left").drop(_REVIEWER_KEY)
        if "items" in self._sides:
            others["rfair_items"] = sides["items"]
        return {"rfair_reviews": reviews, **others}

    def _setup_sql(self) -> str:
        dataset, settings, engine = self.dataset, self._settings, self._engine
        select = self._ranking.select(self._groups, distinct_keys=True)
        checks = call("_rfair_check_columns", dataset.reviewer_id is not None, dataset.order_by)
        extra = engine.value(f"SELECT {checks}")
        with blaming({"attention": settings.attention}, ["position"]):
            engine.columns(
                f"SELECT ({settings.attention}\n)::DOUBLE FROM (SELECT 1::BIGINT AS position)"
            )
        return _templates.render(
            "spark/measure.sql",
            has_reviewers="reviewers" in self._sides,
            joined=select,
            placed=self._ranking.narrow("FROM _rfair_joined", self._groups, extra),
            groups=self._groups,
            groupings=self._groupings,
            settings=settings,
            wre_macro=PYTHON_WRE if settings.with_wre and dataset.utility else None,
        )

    def _judge(self, findings: DataFrame) -> None:
        """Raises, or warns, on the tasks' findings taken together."""
        none_yet = findings.sparkSession.sql("SELECT 'reviews' AS problem, 0L AS count")
        findings = findings.unionByName(none_yet, allowMissingColumns=True)
        step = Step(
            {"warnings": _templates.render("spark/warnings.sql")},
            setup=_templates.render("spark/totals.sql", max_groups=self._settings.max_groups),
        )
        for (message,) in self._in_one_task(step, findings=findings)["warnings"].collect():
            warnings.warn(message, RFairWarning, stacklevel=2)

    def _in_one_task(self, step: Step, **inputs: DataFrame) -> dict[str, DataFrame]:
        together = {name: frame.withColumn(PART, F.lit("")) for name, frame in inputs.items()}
        return run_step(step, together, memory_limit=self._tables.memory_limit)

    @property
    def _groupings(self) -> list[str]:
        """The groupings as the checks take them. They read the labels from the placed rows."""
        return ['1 AS "{}"'.format(group.name.replace('"', "'")) for group in self._groups]

    def _require_local(self, options: dict[str, str | None]) -> None:
        dataset, settings = self.dataset, self._settings
        require_local(self._engine, options, item_id=dataset.item_id)
        keys = ("item_id", "reviewer_id", "items_key", "reviewers_key")
        by_row = {name: getattr(dataset, name) for name in keys}
        by_row |= {"attention": settings.attention, "item_attention": settings.item_attention}
        require_local(self._engine, by_row)

    def _sides_used(self, options: dict[str, str | None]) -> set[str]:
        sides = set()
        for option, text in options.items():
            for role, _ in self._ranking._uses(text, option=option):
                if role not in self.dataset.readings:
                    raise RFairError(f"{option} uses the {role}, which were not given. Pass them.")
                sides.add(role)
        return sides


def _dataset(tables: Tables, layout: Layout) -> Dataset:
    roles = [role for role in ROLES if role in tables.frames]
    every_column = [name for role in roles for name in tables.frames[role].columns]
    own = {name.lower() for name in tables.frames["reviews"].columns}
    item_id, reviewer_id = str(layout.item_id), layout.reviewer_id or "reviewer_id"
    has_reviewer = layout.reviewer_id or layout.dedupe or "reviewers" in roles or reviewer_id in own

    def side_key(role: str, text: str) -> str:
        return tables.key(role, f"{role}_key", text) if role in roles else f"{role[:-1]}_id"

    utility = layout.utility or ("utility" if "utility" in own else None)
    return Dataset(
        item_id=tables.key("reviews", "item_id", item_id),
        reviewer_id=tables.key("reviews", "reviewer_id", reviewer_id) if has_reviewer else None,
        items_key=side_key("items", layout.items_key or item_id),
        reviewers_key=side_key("reviewers", layout.reviewers_key or reviewer_id),
        order_by=layout.order_by and as_order(layout.order_by, every_column),
        utility=utility and as_expression(utility, every_column),
        dedupe=layout.dedupe,
        readings={role: Reading(f"the {role}") for role in roles},
    )
