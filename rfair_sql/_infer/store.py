"""Labels in the database: a row for each method and distinct value, while the data holds that."""

from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

import pyarrow as pa

from rfair_sql._base.errors import RFairError
from rfair_sql._base.quoting import literal
from rfair_sql._base.words import NOT_LABELLED
from rfair_sql._catalog import codec
from rfair_sql._catalog.catalog import Catalog, Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._infer.classifier import UNNAMED, Classifier, Failure, Outcomes

_VALUES_IN_MEMORY = 20_000
_FAILURES_IN_A_ROW = 20


@dataclass
class Tally:
    """Counts of distinct values."""

    reused: int
    labelled: int = 0
    failures: list[Failure] = field(default_factory=list)

    def trouble(self) -> str:
        return f"No label for {len(self.failures):,} of the values: {self.failures[-1].reason}."


def text_sql(column: str) -> str:
    """What a classifier is given, which is empty when there is nothing to read."""
    text = f"({column}\n)::VARCHAR"
    return rf"CASE WHEN regexp_matches({text}, '\S') THEN {text} ELSE '' END"


def values_sql(ranking: Ranking, source: Group, top_k: int | None = None) -> str:
    """A query for the `value` of each review that needs a label."""
    texts = ranking.select([Group(source.name, text_sql(source.expression))])
    seen = "" if top_k is None else f" WHERE _rfair_position <= {top_k}"
    return f"SELECT _rfair_group_1 AS value FROM ({texts}){seen}"


def lookup_sql(column: str, method: str) -> str:
    """A group's expression. Its names are prefixed, so that they hide none in `column`."""
    label = (
        f"SELECT _rfair_label FROM _rfair_labels WHERE _rfair_method = {literal(method)} "
        f"AND _rfair_digest = md5_number(({column}\n)::VARCHAR)"
    )
    has_text = f"{text_sql(column)} <> ''"
    return f"CASE WHEN {has_text} THEN coalesce(({label}), {literal(NOT_LABELLED)}) END"


def forget_unnamed(engine: Engine, kept: Collection[str]) -> None:
    """Drops the labels of the functions without a `model`, but for these methods."""
    if engine.kind_of("_rfair_labels"):
        engine.run(
            f"DELETE FROM _rfair_labels WHERE starts_with(_rfair_method, {literal(UNNAMED)}) "
            f"AND NOT list_contains({literal(list(kept))}::VARCHAR[], _rfair_method)"
        )


def forget_unused(engine: Engine, catalog: Catalog) -> None:
    """Drops the labels of the values that newly loaded data does not hold."""
    if not engine.kind_of("_rfair_labels"):
        return
    forget_unnamed(engine, [])
    ranking, uses = Ranking(engine, catalog.dataset), ["false"]
    for method, columns in catalog.labelled.items():
        for column in columns:
            with suppress(RFairError):  # The data has no such column.
                values = values_sql(ranking, Group("labelled", ranking.typed(column)))
                digests = f"SELECT md5_number(value) FROM ({values})"
                uses.append(f"_rfair_method = {literal(method)} AND _rfair_digest IN ({digests})")
    engine.run(f"DELETE FROM _rfair_labels WHERE ({' OR '.join(uses)}) IS NOT true")
    kept = {method for (method,) in engine.rows("SELECT DISTINCT _rfair_method FROM _rfair_labels")}
    catalog.labelled = {each: catalog.labelled[each] for each in catalog.labelled if each in kept}
    codec.write(engine, catalog)


def label_missing(
    engine: Engine, values: str, classifier: Classifier, *, title: str, skip_failed: bool
) -> Tally:
    """Labels each `value` of a query that has no label yet, and commits as it goes."""
    engine.run(
        "CREATE TABLE IF NOT EXISTS _rfair_labels "
        "(_rfair_method VARCHAR, _rfair_digest UHUGEINT, _rfair_label VARCHAR)"
    )
    stored = f"FROM _rfair_labels WHERE _rfair_method = {literal(classifier.method)}"
    marked = (
        f"SELECT value, md5_number(value) IN (SELECT _rfair_digest {stored}) AS is_stored "
        f"FROM ({values}) WHERE value <> ''"
    )
    # Stored values keep their row, for the count, but not their text.
    distinct = (
        "SELECT row_number() OVER () AS number, if(is_stored, NULL, any_value(value)) AS value "
        f"FROM ({marked}) GROUP BY md5_number(value), is_stored"
    )
    with engine.scratch(distinct) as table:
        ((total, missing),) = engine.rows(f"SELECT count(*), count(value) FROM {table}")
        tally = Tally(reused=total - missing)
        with (
            progress(title, total=missing) as advance,
            closing(_outcomes(classifier, _pages(engine, table, total))) as batches,
        ):
            in_a_row = 0
            for outcomes in batches:
                labels = {value: each for value, each in outcomes.items() if isinstance(each, str)}
                _insert(engine, classifier.method, labels)
                tally.labelled += len(labels)
                tally.failures += [each for each in outcomes.values() if isinstance(each, Failure)]
                advance(len(outcomes))
                in_a_row = 0 if labels else in_a_row + len(outcomes)
                if in_a_row >= _FAILURES_IN_A_ROW and not skip_failed:
                    break
    if tally.failures and not skip_failed:
        raise RFairError(
            f"{tally.trouble()} The database keeps the labels of {tally.reused + tally.labelled:,} "
            f"of {total:,}. Run it again for the rest, or go on without them with skip_failed "
            "(--infer-skip-failed)."
        )
    return tally


def _pages(engine: Engine, table: str, total: int) -> Iterator[list[str]]:
    page = f"SELECT value FROM {table} WHERE value IS NOT NULL AND number > ? AND number <= ?"
    for start in range(0, total, _VALUES_IN_MEMORY):
        if rows := engine.rows(page, [start, start + _VALUES_IN_MEMORY]):
            yield [value for (value,) in rows]


def _outcomes(classifier: Classifier, pages: Iterator[list[str]]) -> Outcomes:
    for values in pages:
        yield from classifier.label(values)


def _insert(engine: Engine, method: str, labels: dict[str, str]) -> None:
    if labels:
        rows = pa.table({"value": list(labels), "label": list(labels.values())})
        with engine.registered(rows) as batch, engine.transaction():
            engine.run(
                f"INSERT INTO _rfair_labels SELECT ?, md5_number(value), label FROM {batch}",
                [method],
            )
