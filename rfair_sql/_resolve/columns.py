"""What a measurement needs to know of each review, beside its item and its position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from rfair_sql._catalog.catalog import Group
from rfair_sql._catalog.loading import impressions
from rfair_sql._catalog.loading.validation import has_distinct_keys
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._expressions.expression import split_alias
from rfair_sql._options.in_sql import per_review
from rfair_sql._resolve.settings import Settings

ABSENT = "NULL::BOOLEAN"
"""What is carried for an option that was not given."""
# Each grouping that an earlier method asked for makes the next sort wider.
_MOST_GROUPINGS = 8


@dataclass(frozen=True)
class Columns:
    groups: list[Group]
    labels: list[str]
    """The SQL of each group, with the conversions that its columns need."""
    options: dict[str, str]
    """The users' SQL for a value of each review, by the name that messages call it."""
    carried: dict[str, str]
    """The SQL of each further column of `ranked_reviews`."""
    with_ties: bool

    @classmethod
    def of(
        cls,
        ranking: Ranking,
        groups: Sequence[Group],
        settings: Settings,
        *,
        thorough: bool,
    ) -> Self:
        engine, options = ranking.engine, expressions_of(ranking, settings)
        joined = ["reviews", *ranking.sides(groups, options)]
        present = {name.lower() for role in joined for name in ranking.columns.get(role, ())}
        kinds = per_review(settings)
        options = {name: name for name in kinds if kinds[name] and name in present} | options
        columns = [
            engine.evaluate("_rfair_carried", name, options.get(name), False)
            for name in [*kinds, "value"]
        ]
        if settings["given"] is not None:
            given = [options[f"given {name}"] for name in covariates_of(ranking, settings)]
            columns += engine.evaluate("_rfair_covariates", given)
        return cls(
            list(groups),
            list(map(ranking.label_sql, groups)),
            options,
            {"unmatched": "_rfair_unmatched"} | {each["name"]: each["sql"] for each in columns},
            with_ties=thorough or settings["ties"] == "share",
        )

    def select(self, ranking: Ranking, **options: Any) -> str:
        """The query that ranks."""
        return ranking.select(
            self.groups,
            labels=self.labels,
            options=self.options,
            carried=self.carried,
            with_ties=self.with_ties,
            **options,
        )

    def rows(self, ranking: Ranking, *, only_items: str | None, codes: str | None = None) -> str:
        """A query for the checked rows, as the stage `ranked_reviews` has them."""
        distinct_keys = has_distinct_keys(ranking)
        select = self.select(
            ranking, only_items=only_items, codes=codes, distinct_keys=distinct_keys
        )
        ranking.require_sortable(select)
        return ranking.narrow(select, len(self.groups), self.carried)

    def stamp(self, ranking: Ranking) -> object:
        """Of all that these rows depend on."""
        layout, sides = ranking.layout, ranking.sides(self.groups, self.options)
        keys = [layout.item_id, layout.author, layout.review_id, *map(layout.key_of, sides)]
        expressions = [*layout.expressions.values(), *self.labels, *self.options.values()]
        expressions += ["position", "utility", *filter(None, keys)]
        if ranking.dataset.impressions:
            expressions.append(f"(FROM {impressions.TABLE})")
        return layout, ranking.stamps.of(expressions, ["reviews", *sides])

    def widened(self, wanted: Self) -> Self:
        """Columns that serve `wanted`, and still these groupings. Equal to these, if they do."""
        labels = list(dict.fromkeys([*self.labels, *wanted.labels]))
        if len(labels) > max(_MOST_GROUPINGS, len(self.labels)):
            labels = list(dict.fromkeys(wanted.labels))
        has_carried = all(sql in (ABSENT, self.carried.get(n)) for n, sql in wanted.carried.items())
        return replace(
            self if has_carried else wanted,
            groups=[Group(sql, sql) for sql in labels],
            labels=labels,
            with_ties=self.with_ties or wanted.with_ties,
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
