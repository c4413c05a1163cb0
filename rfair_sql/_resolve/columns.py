"""What a request needs to know of each review, beside its item and its position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from rfair_sql._base.quoting import identifier
from rfair_sql._catalog.catalog import Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._expressions.expression import Expression, split_alias
from rfair_sql._expressions.repeatable import is_repeatable
from rfair_sql._options.in_sql import per_review
from rfair_sql._resolve.groups import NO_GROUPING
from rfair_sql._resolve.settings import Settings

_ABSENT = "NULL::BOOLEAN"
_VIEWERS = "rfair_viewers"


@dataclass(frozen=True, kw_only=True)
class Columns:
    groups: list[Group] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """The SQL of each group, with the conversions that its columns need."""
    options: dict[str, str] = field(default_factory=dict)
    """The users' SQL for a value of each review, by the name that messages call it."""
    carried: dict[str, str] = field(default_factory=dict)
    """The SQL of each further column of `ranked_reviews`."""
    absent: dict[str, str] = field(default_factory=dict)
    """The same for the options that were not given."""
    source_columns: dict[str, str] = field(default_factory=dict)
    """Of the columns of the source that are carried, the name under which each is."""
    with_ties: bool = False

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        groups: Sequence[Group],
        settings: Settings,
        attributes: Mapping[str, str],
        *,
        with_ties: bool,
        whole_rows: bool,
    ) -> Self:
        engine, options = ranking.engine, expressions_of(ranking, settings)
        options |= {f"The attribute {name}": sql for name, sql in attributes.items()}
        joined = ["reviews", *ranking.sides(groups, options)]
        present = {name.lower() for role in joined for name in ranking.columns.get(role, ())}
        kinds = per_review(settings)
        options = {name: name for name in kinds if kinds[name] and name in present} | options
        names = [*kinds, "value"]
        carried = {name: engine.expression(options[name]) for name in names if name in options}
        if settings["given"] is not None:
            given = [options[f"given {name}"] for name in covariates_of(ranking, settings)]
            carried |= {c["name"]: c["sql"] for c in engine.evaluate("_rfair_covariates", given)}
        for number, sql in enumerate(attributes.values(), 1):
            carried[f"attribute_{number}"] = engine.expression(sql)
        if "guess" in settings:
            keys = ranking.layout.review_id, ranking.layout.item_id
            carried["review_key"] = engine.evaluate("_rfair_review_key_sql", *keys)
        # A source may bring its own, as `rfair_ranked` does.
        viewers = ranking.viewers or (_VIEWERS if _VIEWERS in present else None)
        if viewers and settings["baseline"] is not None:
            carried[_VIEWERS] = viewers
        source_columns = _source_columns(ranking) if whole_rows else {}
        groups = list(groups) or [NO_GROUPING]
        columns = cls(
            groups=groups,
            labels=list(map(ranking.label_sql, groups)),
            options=options,
            carried=carried | {alias: identifier(name) for name, alias in source_columns.items()},
            absent={name: _ABSENT for name in [*names, _VIEWERS] if name not in carried},
            source_columns=source_columns,
            with_ties=with_ties,
        )
        ranking.require_valid(columns.select(ranking, distinct_keys=True), groups, options)
        return columns

    @property
    def is_repeatable(self) -> bool:
        """An inferred group reads stored labels, which change only when it is inferred again."""
        labels = [sql for g, sql in zip(self.groups, self.labels, strict=True) if not g.method]
        return all(map(is_repeatable, [*labels, *self.options.values()]))

    def select(self, ranking: Ranking, **options: Any) -> str:
        """The query that ranks."""
        return ranking.unchecked_select(
            self.groups,
            labels=self.labels,
            options=self.options,
            carried=self.carried,
            with_ties=self.with_ties,
            **options,
        )


def covariates_of(ranking: Ranking, settings: Settings) -> dict[str, str]:
    """The SQL of each of `given`, by name."""
    given = settings["given"] or []
    texts = [given] if isinstance(given, str) else given
    return dict(split_alias(text, ranking.every_column) for text in texts)


def expressions_of(ranking: Ranking, settings: Settings) -> dict[str, str]:
    """The options that are given as an expression for each review."""
    texts: Mapping[str, Any] = settings
    given = [name for name in per_review(settings) if texts[name] is not None]
    found = {name: ranking.labels(ranking.typed(texts[name]), name) for name in given}
    numbers = {f"given {name}": sql for name, sql in covariates_of(ranking, settings).items()}
    if settings["value"]:
        numbers["value"] = split_alias(settings["value"], ranking.every_column)[1]
    return found | {name: ranking.parsed(ranking.typed(sql), name) for name, sql in numbers.items()}


def _source_columns(ranking: Ranking) -> dict[str, str]:
    """All but those that `ranked_reviews` has already."""
    layout = ranking.layout
    restated = {
        "item_id": layout.item_id,
        "snapshot": layout.snapshot,
        "utility": layout.utility,
        "position": None if layout.order_by or layout.position_column else "position",
    }
    return {
        name: f"column_{number}"
        for number, name in enumerate(ranking.columns["reviews"])
        if not Expression(restated.get(name.lower()) or "NULL").is_column(name)
    }
