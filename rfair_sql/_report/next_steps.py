"""Chooses what to run after the findings, and spells it for Python."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

from rfair_sql._base import words
from rfair_sql._base.steps import Hiding, NextStep, Spelling
from rfair_sql._base.urls import without_credentials
from rfair_sql._catalog.runs import system_sql
from rfair_sql._db.engine import NUMBER_TYPE
from rfair_sql._expressions.expression import Expression
from rfair_sql._options import measuring
from rfair_sql._options.reranking import MADE_COLUMNS
from rfair_sql._pipeline.measurement import Measurement
from rfair_sql._report.page import config
from rfair_sql._report.text.sentences import Finding
from rfair_sql._report.text.tables import Row
from rfair_sql._resolve.attributes import KEY_OR_PLACE

_TAKEN = dict(measuring.LEVELS.values()) | {
    "findings": measuring.SummaryOptions,
    "sample": measuring.SampleOptions,
    "explain": measuring.VerdictOptions,
    "rerank": measuring.AttentionOptions,
}
_SAMPLE_SIZE = 1000
_TIME = re.compile(r"DATE|TIMESTAMP[^[]*")
_PLAIN = re.compile(r"(?!\d)\w+( \w+)*")
_LIKELY = re.compile(r"length|words|useful|helpful|votes|likes", re.I)


def _openly(text: str, *, is_path: bool = False) -> str:
    """For whoever ran the audit. Logs are kept, so even they see no credentials."""
    return without_credentials(text)


class Spelt(NamedTuple):
    purpose: str
    text: str


@dataclass(frozen=True)
class Offer:
    """The steps that fit, the best first, and how they are written."""

    steps: Sequence[NextStep]
    spelling: Spelling

    @classmethod
    def of(cls, like: Measurement, steps: Iterable[NextStep], spelling: Spelling | None) -> Self:
        return cls(list(steps), spelling or partial(_in_python, like))

    def spelt(self, hidden: Hiding = _openly, *, done: str | None = None) -> Spelt:
        """The first that can be taken, and is not of the method that is `done`."""
        steps = [step for step in self.steps if step.method != done]
        texts = ((step.purpose, self.spelling(step, hidden)) for step in steps)
        return next(Spelt(purpose, text) for purpose, text in texts if text)


def after_findings(
    measurement: Measurement, lead: Finding | None, *, is_tested: bool
) -> Iterator[NextStep]:
    """The last step can be taken anywhere."""
    is_modelled = not measurement.catalog.dataset.has_exposure
    has_every_review = not measurement.catalog.dataset.totals
    if lead and lead.row["grouping"] != lead.row["group_by"] and has_every_review:
        purpose = "The groups are guesses. Draw a sample to label, and estimate the gap from that."
        yield _step(measurement, purpose, "sample", size=_SAMPLE_SIZE)
    if lead and lead.disparity and has_every_review:
        if measurement.settings["given"] is None and lead.counts:
            yield from _explaining(measurement, lead.counts, top_k=lead.counts["counted_depth"])
        elif measurement.settings["given"] is None and _is_by_reviews(lead.disparity):
            yield from _explaining(measurement, lead.disparity)
        yield from _closing(measurement, lead.disparity)
    elif lead and not lead.disparity:
        purpose = "Put that depth in the table, where a gate can act on it."
        yield _step(measurement, purpose, "findings", top_k=lead.row["counted_depth"])
    elif is_tested and is_modelled:
        purpose = "See each lift at the top of the lists and over their whole length."
        yield _step(measurement, purpose, "profile")
    if is_tested and has_every_review:
        yield _step(measurement, "See what each review adds to its group's lift.", "exposures")
    else:
        yield _step(measurement, "See which groups each list holds.", "item_fairness")


def after_answer(measurement: Measurement, gap: Row | None, *, is_tested: bool) -> list[NextStep]:
    """After `explain` or `compare`. `gap` is the first of its rows that calls for action."""
    steps: list[NextStep] = []
    if gap and not measurement.catalog.dataset.totals:
        steps += _explaining(measurement, gap) if measurement.settings["given"] is None else []
        steps += _closing(measurement, gap)
    return [*steps, *after_findings(measurement, None, is_tested=is_tested)]


def after_discovery(measurement: Measurement, lead: Row) -> list[NextStep]:
    purpose = "Audit the first subgroup. That test does not allow for the search."
    return [_step(measurement, purpose, "findings", group_by=f"{lead['condition']} AS subgroup")]


def _closing(measurement: Measurement, row: Row) -> Iterator[NextStep]:
    """A re-ranking for the row's grouping, if one can be made."""
    if measurement.catalog.dataset.has_exposure or row["group_by"].lower() in MADE_COLUMNS:
        return
    is_log = measurement.searches.log is not None
    yield _step(
        measurement,
        "See how far a new order of the reviews can close the gap, and at what cost.",
        "rerank",
        grouping=row["group_by"],
        query=None if is_log else row["query"],
        **{"pooled": True} if is_log else {},
    )


def _in_python(measurement: Measurement, step: NextStep, hidden: Hiding) -> str:
    def spelt(value: Any) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(spelt, value))}]"
        if isinstance(value, str):
            text = hidden(value)
            return json.dumps(text, ensure_ascii=False) if text.isprintable() else ascii(text)
        return repr(value)

    catalog, searches = measurement.catalog, measurement.searches
    groups = [
        each.name if each in catalog.groups else config.group_text(each)
        for each in measurement.groups
        if step.grouping in (None, each.name)
    ]
    options = dict(step.options)
    groups = [str(options.pop("group_by"))] if "group_by" in options else groups
    arguments: list[object] = [groups[0] if len(groups) == 1 else groups]
    arguments = [options.pop("size")] if "size" in options else arguments
    arguments += [options.pop("given")] if "given" in options else []
    parts = list(map(spelt, arguments))
    if step.method != "item_fairness":
        names = [step.query] if step.query else searches.names
        if isinstance(searches.log, str):
            parts.append(f"queries={spelt(hidden(searches.log, is_path=True))}")
        elif searches.log is not None:
            parts.append("queries=log")  # A frame's name is not known.
        elif names != [query.name for query in catalog.queries]:
            parts.append(f"queries={spelt(names)}")
    parts += [f"{name}={spelt(value)}" for name, value in options.items()]
    return f"audit.{step.method}({', '.join(parts)})"


def _step(
    measurement: Measurement,
    purpose: str,
    method: str,
    *,
    grouping: str | None = None,
    query: str | None = None,
    **instead: object,
) -> NextStep:
    options = config.changed(_TAKEN[method], measurement.settings) | instead
    if options.get("slice_by") == system_sql(measurement.engine, measurement.catalog.dataset):
        options.pop("slice_by", None)
    return NextStep(purpose=purpose, method=method, options=options, grouping=grouping, query=query)


def _is_by_reviews(row: Row) -> bool:
    """`explain` sees only the part of a gap that the order of reviews gives."""
    by_reviews = row["review_lift"]
    return by_reviews is not None and bool((by_reviews - 1) / (row["exposure_lift"] - 1) > 0.25)


def _explaining(measurement: Measurement, row: Row, **instead: Any) -> Iterator[NextStep]:
    if column := _covariate(measurement, name := row["group_by"]):
        purpose = f"Test whether {words.quoted(column)} accounts for the gap."
        yield _step(measurement, purpose, "explain", grouping=name, **instead, given=column)


def _covariate(measurement: Measurement, grouping: str) -> str | None:
    """A number of the reviews, or else a time, that makes neither the groups nor the lists."""
    layout = measurement.layout
    used = [
        *layout.keys("reviews").values(),
        *(sql for option, sql in layout.expressions.items() if option != "utility"),
        *(each.expression for each in measurement.groups if each.name == grouping),
        *filter(None, [measurement.settings["slice_by"]]),
    ]
    types = measurement.engine.columns("FROM rfair_reviews")
    free = [
        name
        for name, type_ in types.items()
        if (NUMBER_TYPE.fullmatch(type_) or _TIME.fullmatch(type_))
        and _PLAIN.fullmatch(name)
        and not KEY_OR_PLACE.fullmatch(name)
        and not any(Expression(sql).reads(name, "reviews") for sql in used)
    ]
    return min(
        free,
        key=lambda name: (not NUMBER_TYPE.fullmatch(types[name]), not _LIKELY.search(name)),
        default=None,
    )
