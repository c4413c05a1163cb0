"""One inferred group: checked first, then labelled, then added."""

from dataclasses import dataclass, replace
from itertools import count

from duckdb import DuckDBPyRelation

from rfair_sql._base.errors import RFairError
from rfair_sql._base.words import NOT_LABELLED
from rfair_sql._catalog import codec, views
from rfair_sql._catalog.catalog import Catalog, Dataset, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine
from rfair_sql._infer import store
from rfair_sql._infer.choosing import choose
from rfair_sql._infer.classifier import UNNAMED, Classifier
from rfair_sql._infer.function import Function
from rfair_sql._options.declaring import picked
from rfair_sql._options.inferring import InferOptions, ModelOptions


@dataclass(frozen=True)
class Inferred:
    note: str
    warnings: list[str]


class Inference:
    """Make it inside a transaction, as it may read a column. Run it outside, so labels last."""

    def __init__(
        self,
        engine: Engine,
        catalog: Catalog,
        name: str,
        kind: str | Function,
        column: str | None,
        options: InferOptions,
    ) -> None:
        self._engine, self._skip_failed, top_k = engine, options["skip_failed"], options["top_k"]
        self._classifier = choose(kind, picked(ModelOptions, options))
        ranking = Ranking(engine, catalog.dataset)
        source = Group(name, ranking.typed(column or _preset_column(catalog.dataset, kind)))
        ranking.select([source])  # So that an error quotes the column as the user wrote it.
        self._values = store.values_sql(ranking, source, top_k)
        self._source, self._top_k = source, top_k and int(top_k)
        columns = catalog.labelled.setdefault(self._classifier.method, [])
        columns += [source.expression] * (source.expression not in columns)
        codec.write(engine, catalog)

    def run(self) -> Inferred:
        group, inferred = self._label(self._values)
        with self._engine.transaction():
            views.store_group(self._engine, self._catalog, group, overwrite=True)
            store.forget_unnamed(self._engine, self._methods_in_use)
        return inferred

    def fill_in(self, sample: str) -> tuple[DuckDBPyRelation, Inferred]:
        """Labels the reviews of a sample alone, and adds no group. A failure leaves a blank."""
        engine, ranking = self._engine, Ranking(self._engine, self._catalog.dataset)
        keys = ranking.layout.review_id, ranking.layout.item_id
        carried = {"key": engine.evaluate("_rfair_review_key_sql", *keys)}
        source = Group(self._source.name, store.text_sql(self._source.expression))
        texts = ranking.select([source], carried=carried)
        values = (
            "SELECT DISTINCT ON (key) _rfair_carried_key AS key, _rfair_group_1 AS value "
            f"FROM ({texts}) WHERE key IN (SELECT review_id FROM {sample})"
        )
        with engine.scratch(values) as table:
            group, inferred = self._label(f"FROM {table}")
            stored = store.lookup_sql("value", str(group.method))
            found = f"SELECT key, nullif({stored}, '{NOT_LABELLED}') AS label FROM {table}"
            filled = engine.keep(
                f"SELECT own.* REPLACE (found.label AS label) FROM {sample} AS own "
                f"LEFT JOIN ({found}) AS found ON own.review_id = found.key ORDER BY own.sample_row"
            )
        store.forget_unnamed(engine, self._methods_in_use)
        return filled, inferred

    def _label(self, values: str) -> tuple[Group, Inferred]:
        classifier = self._for_this_run()
        lookup = store.lookup_sql(self._source.expression, classifier.method)
        group = Group(self._source.name, lookup, classifier.method, self._top_k)
        tally = store.label_missing(
            self._engine,
            values,
            classifier,
            title=f"Inferring {group.name}",
            skip_failed=self._skip_failed,
        )
        note = (
            f"Inferred {group.name}. Distinct values labelled now: {tally.labelled:,}; "
            f"already stored: {tally.reused:,}."
        )
        if not tally.failures:
            return group, Inferred(note, [])
        warning = f"{tally.trouble()} In {group.name}, their reviews are '{NOT_LABELLED}'."
        return group, Inferred(note, [warning])

    def _for_this_run(self) -> Classifier:
        """An unnamed function gets a method of its own, so that a failure leaves the old group."""
        method = self._classifier.method
        if not method.startswith(UNNAMED):
            return self._classifier
        taken = self._methods_in_use
        store.forget_unnamed(self._engine, taken)
        methods = (f"{method} ({number})" if number > 1 else method for number in count(1))
        return replace(self._classifier, method=next(m for m in methods if m not in taken))

    @property
    def _methods_in_use(self) -> list[str]:
        return [group.method for group in self._catalog.groups if group.method]

    @property
    def _catalog(self) -> Catalog:
        catalog = codec.read(self._engine)
        assert catalog is not None
        return catalog


def _preset_column(dataset: Dataset, kind: str | Function) -> str:
    known = {"gender": dataset.name_column, "sentiment": dataset.text_column}
    if isinstance(kind, str) and (column := known[kind]):
        return column
    example = "" if callable(kind) else f", or --infer {kind}=COLUMN"
    raise RFairError(f"Say which column to read: pass column{example}.")
