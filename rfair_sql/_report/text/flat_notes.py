"""What a reader of flat metrics should be told, which a macro has no way to say."""

from collections.abc import Iterator

from duckdb import DuckDBPyRelation

from rfair_sql._base.quoting import call
from rfair_sql._base.words import counted, listed
from rfair_sql._db import templates
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._resolve.flat import FlatRequest

_USED_BY_SOME = ("attention", "clicks", "p", "decay", "stop", "pooling", "target", "judgments")
_OF_QUERIES = {
    "left out": "Left out {queries} with nothing relevant{where}, such as {example}.",
    "unanswered": "Counted as empty {queries} with judgments but no ranking{where}, such as "
    "{example}. To measure only those that were answered, leave the others out of the judgments.",
}
_UNPAIRED = (
    "{queries} had judgments but no ranking{where}, such as {example}. A test takes only the "
    "queries that both runs answer."
)
_INFINITE = {
    "NDKL": "shows a group whose target is 0",
    "Skew": "shows none of the group, or shows it against a target of 0",
    "MinSkew": "shows none of a group",
    "MaxSkew": "shows a group whose target is 0",
}


def notes(measurement: Measurement, flat: FlatRequest, result: DuckDBPyRelation) -> Iterator[str]:
    measured = list(dict.fromkeys(name for (name,) in result.select("metric").fetchall()))
    yield from measurement.catalog.dataset.warnings
    yield from measurement.warnings()
    yield from _on_metrics(measurement, flat, measured)
    yield from _on_options(measurement, flat, measured)
    yield from _on_queries(measurement, flat, measured)
    if flat.baseline is not None and not result.filter("queries > 0").fetchall():
        yield (
            "Nothing was tested. That takes a metric with a value for each query, such as nDCG or "
            "NDKL, and a query_id that the runs share."
        )
    undefined = {name for (name,) in result.filter("value IS NULL").select("metric").fetchall()}
    for metric in sorted(undefined & _INFINITE.keys()):
        yield (
            f"{metric} is NULL where it would be infinite, because a ranking {_INFINITE[metric]}. "
            "per_ranking shows which."
        )


def _on_metrics(measurement: Measurement, flat: FlatRequest, measured: list[str]) -> Iterator[str]:
    """Those of the usual metrics that the data does not allow."""
    has_judgments = flat.options["judgments"] is not None
    has_utility = measurement.layout.utility is not None
    if has_judgments and has_utility:
        yield "The judgments give the utility, so that of the rankings is not used."
    if flat.options["metric"] is not None:
        return
    if has_utility and "EXPU" not in measured:
        yield (
            "EXPU, EXPRU, ERBR and IAA are left out, because they need a utility from 0 to 1 on "
            "every shown row. Scale the utility, or name the metrics that you want."
        )
    if has_judgments and "NDKL" in measured and "IAA" not in measured:
        yield "IAA is left out, because it needs judgments from 0 to 1."
    if flat.options["membership"] is not None and "ARP" not in measured:
        yield "ARP is left out, because it needs whole memberships."


def _on_options(measurement: Measurement, flat: FlatRequest, measured: list[str]) -> Iterator[str]:
    if measurement.catalog.dataset.has_exposure:
        yield "These metrics model attention from position, so the observed exposure is not used."
    given = {name: flat.options[name] for name in _USED_BY_SOME}
    uses = call("_rfair_flat_uses", measured, **given)
    for name, users, others, _ in measurement.engine.rows(f"FROM {uses}"):
        if users and others:
            yield f"{name} applies to {listed(users, most=30)}, not to {listed(others, most=30)}."


def _on_queries(measurement: Measurement, flat: FlatRequest, measured: list[str]) -> Iterator[str]:
    select = templates.render(
        "flat_notes.sql",
        ranked_reviews=measurement.table("ranked_reviews"),
        ranking_id=flat.ranking_id,
        measured=measured,
        judgments=flat.options["judgments"],
        is_sliced=flat.options["slice_by"] is not None,
        per_ranking=flat.options["per_ranking"],
    )
    for problem, slice_, count, example in measurement.engine.rows(select):
        if problem == "unjudged":
            yield "No ranked candidate is judged. Check that both spell the candidates' ids alike."
        else:
            is_unpaired = problem == "unanswered" and flat.baseline is not None
            yield (_UNPAIRED if is_unpaired else _OF_QUERIES[problem]).format(
                queries=counted(count, "query", "queries"),
                where="" if slice_ is None else f" in the slice {slice_}",
                example=example,
            )
