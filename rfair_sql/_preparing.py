"""Reads the reviews, items and reviewers as the options and preset say, and finds their keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rfair_sql._engine import Engine
from rfair_sql._errors import RFairError
from rfair_sql._expressions import as_expression, blaming, mentions
from rfair_sql._presets import Part, Preset
from rfair_sql._progress import progress
from rfair_sql._quoting import call
from rfair_sql._readers import (
    Reading,
    ReadOptions,
    Source,
    add_empty_columns,
    names_column,
    read,
    require_parsed,
)

_SAMPLE_KEYS = 10_000


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    item_id: str | None = None
    reviewer_id: str | None = None
    items_key: str | None = None
    reviewers_key: str | None = None
    order_by: str | None = None
    utility: str | None = None
    dedupe: bool = False
    preset: Preset | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


class Preparation:
    """Creates `rfair_reviews`, and those of the other two that a source or the preset supplies."""

    def __init__(self, engine: Engine, sources: Mapping[str, Source], options: LoadOptions) -> None:
        self._engine, self._sources, self._options = engine, sources, options
        self.readings: dict[str, Reading] = {}
        reviewer_id = options.reviewer_id or "reviewer_id"
        list_ids = [options.item_id] if options.item_id else ["item_id", "ranking_id"]
        self._read("reviews", [*list_ids, reviewer_id])
        present = [column.lower() for column in self.columns("reviews")]
        item_id = next((name for name in list_ids if name in present), list_ids[0])
        self.item_id = self._key("reviews", "item_id", item_id)
        needs_reviewer = options.reviewer_id or options.dedupe or "reviewers" in sources
        self.reviewer_id = None
        if needs_reviewer or reviewer_id in present:
            self.reviewer_id = self._key("reviews", "reviewer_id", reviewer_id)
        self.items_key = self._side("items", options.items_key or item_id, self.item_id)
        self.reviewers_key = self._side(
            "reviewers", options.reviewers_key or reviewer_id, self.reviewer_id
        )

    def columns(self, role: str) -> list[str]:
        return list(self._engine.columns(f"FROM rfair_{role}"))

    def _read(self, role: str, keys: list[str]) -> None:
        options, preset = self._options, self._options.preset
        part = preset.parts[role] if preset else Part()
        texts = " ".join(filter(None, [*keys, options.order_by, options.utility]))
        # A preset rewrites the items and the reviewers, so they must be tables.
        copy = options.reading.copy or (preset is not None and role != "reviews")
        with progress(f"Reading the {role}"):
            self.readings[role] = read(
                self._engine,
                self._sources[role],
                name=f"rfair_{role}",
                options=replace(options.reading, copy=copy),
                keys=[column for key in keys for column in self._id_columns(key)],
                mentioned=re.findall(r"\w+", texts),
                unread=[name for name in part.unread if not names_column(texts, name, role)],
            )
        add_empty_columns(self._engine, f"rfair_{role}", part.optional)

    def _id_columns(self, key: str) -> list[str]:
        """The column that a key is, or those that it treats as text."""
        try:
            found = mentions(self._engine, key, option="A key")
        except RFairError:
            return [key]  # No SQL, so perhaps a column with an odd name.
        is_bare = re.fullmatch(r'(\w+\.)?(\w+|"[^"]+")', key.strip())
        if is_bare and found:
            return [key if key.lower() == found[0].path[-1] else found[0].path[-1]]
        return [key, *(each.path[-1] for each in found if each.as_text)]

    def _key(self, role: str, option: str, text: str) -> str:
        columns = self.columns(role)
        expression = as_expression(text, columns)
        with blaming({f"{option}, in {self.readings[role].origin},": expression}, columns):
            self._engine.columns(f"SELECT {self._sql(expression)} FROM rfair_{role} AS {role}")
        return expression

    def _sql(self, expression: str) -> str:
        return str(self._engine.value(f"SELECT {call('_rfair_expression_sql', expression)}"))

    def _side(self, role: str, key: str, review_key: str | None) -> str:
        """Prepares the items or the reviewers, and returns their key."""
        if role not in self._sources:
            is_column = review_key is not None and re.fullmatch(r'"[^"]+"', review_key)
            key = review_key if review_key and is_column else f"{role[:-1]}_id"
            if review_key is None or not self._apply_preset(role, key):
                return f"{role[:-1]}_id"
            self.readings[role] = Reading(f"the {role}")
            return key
        assert review_key is not None
        self._read(role, [key])
        key = self._key(role, f"{role}_key", key)
        self._apply_preset(role, key)
        return self._with_zeros_as_in_reviews(role, key, review_key)

    def _apply_preset(self, role: str, key: str) -> bool:
        """Cleans or derives a table with the preset's SQL. Returns whether it has any."""
        if (preset := self._options.preset) is None:
            return False
        table, is_read = f"rfair_{role}", role in self.readings
        select = preset.select(
            role,
            source=table if is_read else None,
            columns=self.columns(role) if is_read else [],
            review_columns=self.columns("reviews"),
            key=key,
            item_id=self._sql(self.item_id),
            reviewer_id=self.reviewer_id and self._sql(self.reviewer_id),
        )
        if not select:
            return False
        option = f"The preset {preset.name}"
        for each in {"reviews", role} & self.readings.keys():
            typed = preset.parts[each].typed
            require_parsed(self._engine, f"rfair_{each}", self.readings[each], typed, option=option)
        with (
            progress(f"Preparing the {role}"),
            blaming({option: f"{role}.sql {preset.stars_column or ''}"}, self.columns("reviews")),
        ):
            self._engine.run(f"CREATE OR REPLACE TABLE {table} AS {select}")
        return True

    def _with_zeros_as_in_reviews(self, role: str, key: str, review_key: str) -> str:
        """Lets 7 meet 007, when one file has stored such ids as numbers and the other has not."""
        side = f"SELECT {self._sql(key)}::VARCHAR AS id FROM rfair_{role} AS {role}"
        reviews = f"SELECT {self._sql(review_key)}::VARCHAR AS id FROM rfair_reviews AS reviews"
        number = f"try_cast({self._sql(key)} AS HUGEINT)"
        if width := self._padded_width(reviews, bare=side):
            key = f"printf('%0{width}d', {number})"
        elif self._padded_width(side, bare=reviews):
            key = f"{number}::VARCHAR"
        else:
            return key
        self.readings[role].warnings.append(
            f"The ids of the {role} and of the reviews differ in leading zeros, as in 007 and 7. "
            "They are matched as numbers."
        )
        return key

    def _padded_width(self, ids: str, *, bare: str) -> int | None:
        """The width of `ids` if all are digits padded to it, and `bare` are plain numbers."""
        has_zero = "count(*) FILTER (regexp_matches(id, '^0\\d'))"
        if not self._engine.value(f"SELECT {has_zero} FROM ({ids} LIMIT {_SAMPLE_KEYS})"):
            return None
        if self._engine.value(
            f"SELECT true FROM ({bare}) WHERE NOT regexp_full_match(id, '(0|[1-9]\\d*)(\\.0)?') "
            "LIMIT 1"
        ):
            return None
        width: int | None = self._engine.value(
            f"SELECT min(length(id)) FROM ({ids}) HAVING min(length(id)) = max(length(id)) "
            "AND bool_and(regexp_full_match(id, '\\d{1,30}'))"
        )
        return width
