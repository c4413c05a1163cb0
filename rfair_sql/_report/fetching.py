"""The families of tests that findings rest on, and how a row of one is described in words."""

from collections.abc import Iterable, Mapping, Sequence

from rfair_sql._base import words
from rfair_sql._base.quoting import literal
from rfair_sql._db import templates
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import TestOptions
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report.text.tables import Row, depth_of


def families(measurement: Measurement) -> list[Measurement]:
    """The one that leads comes first.

    Each query of a large log is too small to convict, so the log is tested as a whole as well.
    The two families then share alpha.
    """
    settings = measurement.settings
    if measurement.searches.log is None or settings["pooled"]:
        return [measurement]
    several = f"SELECT min(query) < max(query) FROM {measurement.table('query_rows')}"
    if not measurement.engine.value(several):
        return [measurement]
    half = settings["alpha"] / 2
    return [measurement.under(pooled=pooled, alpha=half) for pooled in (True, False)]


def rows_of(measurements: Sequence[Measurement], stage: str) -> str:
    """A query for the stage's rows in each."""
    return " UNION ALL ".join(f"FROM {each.table(stage)}" for each in measurements)


def thresholds(measurement: Measurement) -> dict[str, object]:
    """What makes a disparity, as SQL."""
    settings: Mapping[str, object] = measurement.settings
    return {name: literal(settings[name]) for name in declared(TestOptions)}


def fetched(measurement: Measurement, template: str, **values: object) -> list[Row]:
    return records(measurement, templates.render(f"report/{template}.sql", **values))


def records(measurement: Measurement, select: str) -> list[Row]:
    """All rows that hold a group's label come through here, and get its alias if it has one."""
    rows, aliases = measurement.engine.records(select), measurement.settings.get("aliases", {})
    for row in (each for each in rows if "group_name" in each):
        row["is_unknown"] = row["group_name"] in (words.UNKNOWN, words.NOT_LABELLED)
        row["group_name"] = aliases.get((row["group_by"], row["group_name"]), row["group_name"])
    return list(rows)


def label(measurement: Measurement, grouping: str) -> str:
    inferred = any(group.method for group in measurement.groups if group.name == grouping)
    return grouping + words.INFERRED * inferred


def marked(measurement: Measurement, select: str) -> str:
    """A table of verdicts, in which the name of an inferred grouping says so."""
    if not (names := [group.name for group in measurement.groups if group.method]):
        return select
    mark = f"CASE WHEN group_by IN {literal(names)} THEN {literal(words.INFERRED)} END"
    return f"SELECT * REPLACE (concat(group_by, {mark}) AS group_by) FROM ({select})"


def depth(measurement: Measurement) -> str:
    """How far down its lifts count, in words."""
    (row,) = measurement.engine.records(f"FROM {measurement.table('cut_offs')}")
    return depth_of(row)


def described(measurement: Measurement, rows: Iterable[Row]) -> list[Row]:
    """Adds `grouping`, `depth`, and phrases for the query (`under`) and the slice too (`place`)."""
    slice_by, has_query = measurement.settings["slice_by"], bool(measurement.searches)
    whole = " over all searches together" * has_query

    def with_phrases(row: Row) -> Row:
        query, part = row.get("query"), row.get("slice")
        under = whole if query is None else f" under the query {words.quoted(query)}"
        within = "" if part is None else f" in lists where {slice_by} is {words.quoted(part)}"
        return {
            **row,
            "slice": part,
            "grouping": label(measurement, row.get("group_by", "")),
            "depth": depth_of(row) if "top_k" in row else "",
            "has_query": has_query,
            "list_noun": "list" if measurement.layout.snapshot else "item",
            "under": under,
            "place": within + under,
        }

    return list(map(with_phrases, rows))
