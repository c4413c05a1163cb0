"""One inferred group: checked first, then labelled, then added."""

from dataclasses import dataclass

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog import codec, views
from rfair_sql._catalog.catalog import Catalog, Dataset, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine
from rfair_sql._infer import store
from rfair_sql._infer.choosing import choose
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
        self._classifier = choose(name, kind, picked(ModelOptions, options))
        self._is_unnamed_function = callable(kind) and options["model"] is None
        ranking = Ranking(engine, catalog.dataset)
        source = Group(name, ranking.typed(column or _preset_column(catalog.dataset, kind)))
        ranking.select([source])  # So that an error quotes the column as the user wrote it.
        texts = ranking.select([Group(name, store.text_sql(source.expression))])
        seen = "" if top_k is None else f" WHERE _rfair_position <= {top_k}"
        self._values = f"SELECT _rfair_group_1 AS value FROM ({texts}){seen}"
        method = self._classifier.method
        lookup = store.lookup_sql(source.expression, method)
        self._group = Group(name, lookup, method, top_k and int(top_k))

    def run(self) -> Inferred:
        group = self._group
        tally = store.label_missing(
            self._engine,
            self._values,
            self._classifier,
            title=f"Inferring {group.name}",
            skip_failed=self._skip_failed,
        )
        with self._engine.transaction():
            catalog = codec.read(self._engine)
            assert catalog is not None
            views.store_group(self._engine, catalog, group, overwrite=True)
        note = (
            f"Inferred {group.name}. Distinct values labelled now: {tally.labelled:,}; "
            f"already stored: {tally.reused:,}."
        )
        return Inferred(note, self._warnings(tally))

    def _warnings(self, tally: store.Tally) -> list[str]:
        name, found = self._group.name, []
        if tally.failures:
            found.append(f"{tally.trouble()} In {name}, their reviews are '{store.NOT_LABELLED}'.")
        if tally.reused and self._is_unnamed_function:
            found.append(
                f"{name} reuses stored labels, as its function reads the same as before. A change "
                "in an object or file that it uses goes unseen: name each version with model=."
            )
        return found


def _preset_column(dataset: Dataset, kind: str | Function) -> str:
    known = {"gender": dataset.name_column, "sentiment": dataset.text_column}
    if isinstance(kind, str) and (column := known[kind]):
        return column
    example = "" if callable(kind) else f", or --infer {kind}=COLUMN"
    raise RFairError(f"Say which column to read: pass column{example}.")
