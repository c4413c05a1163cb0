"""Reads the reviews, items and reviewers as the options and preset say, and finds their keys."""

from collections.abc import Mapping
from dataclasses import replace

from rfair_sql._base.errors import RFairError
from rfair_sql._catalog import copies
from rfair_sql._catalog.layout import Layout, require_keys, typed_keys
from rfair_sql._catalog.presets import Part, Preset
from rfair_sql._db.engine import Engine
from rfair_sql._db.progress import progress
from rfair_sql._expressions.attribution import attributed, with_hints
from rfair_sql._expressions.expression import Expression
from rfair_sql._io import Reading, add_empty_columns, read, read_unread, require_parsed
from rfair_sql._options.declaring import picked
from rfair_sql._options.loading import REVIEWER_COLUMNS, LoadOptions, ReadOptions, Source

_SAMPLE_KEYS = 10_000


class Preparation:
    """Creates `rfair_reviews`, and those of the other two that a source or the preset supplies."""

    def __init__(
        self,
        engine: Engine,
        sources: Mapping[str, Source],
        options: LoadOptions,
        preset: Preset | None,
    ) -> None:
        self._engine, self._sources, self._preset = engine, sources, preset
        self.options = preset.under(options) if preset else options.copy()
        """Those that are given, over what the reviews say, over the preset's."""
        self.readings: dict[str, Reading] = {}
        keys = typed_keys(self.options)
        other_list_id = typed_keys(self.options, ["ranking_id"])["item_id"]
        authors = [keys["reviewer_id"]] if self.options.get("reviewer_id") else REVIEWER_COLUMNS
        own = [
            keys["item_id"],
            other_list_id,
            *authors,
            self.options.get("review_id") or "review_id",
        ]
        self._read("reviews", list(dict.fromkeys(own)))
        is_assumed = preset and preset.assumed_order and self._has_positions
        if not options.get("order_by") and (is_assumed or options.get("position_column")):
            self.options["order_by"] = None
        present = [name.lower() for name in self.columns("reviews")]
        # Rows of `rfair_ranked` mean here what they mean to the macros.
        if "rfair_snapshot" in present and not options.get("snapshot"):
            self.options["snapshot"] = "rfair_snapshot"
        is_observed = options.get("exposure") or options.get("impressions") is not None
        if "rfair_exposure" in present and not is_observed:
            self.options["exposure"] = "rfair_exposure"
        keys = typed_keys(self.options, present)
        for role in ("items", "reviewers"):
            if role in sources:
                self._read(role, [keys[role]])
        self.layout = self._layout()
        with with_hints(engine, self.readings):
            for role, reading in self.readings.items():
                require_keys(engine, role, self.layout.keys(role), reading.origin)
        self._read_what_tells_copies_apart()
        items_key, reviewers_key = self._side("items"), self._side("reviewers")
        self.layout = replace(self._layout(), items_key=items_key, reviewers_key=reviewers_key)

    def columns(self, role: str) -> list[str]:
        return list(self._engine.columns(f"FROM rfair_{role}"))

    @property
    def _has_positions(self) -> bool:
        return "position" in map(str.lower, self.columns("reviews")) and bool(
            self._engine.rows("SELECT 1 FROM rfair_reviews WHERE position IS NOT NULL LIMIT 1")
        )

    def _read_what_tells_copies_apart(self) -> None:
        """A preset leaves the text unread, and two reviews may differ in nothing else."""
        engine, reading, layout = self._engine, self.readings["reviews"], self.layout
        if layout.review_id or not (layout.may_drop_copies and reading.unread):
            return
        if engine.value(copies.may_have_copies(copies.of_items(engine, layout))):
            read_unread(engine, "rfair_reviews", reading, reading.unread)

    def _layout(self) -> Layout:
        return Layout.of(self.options, {role: self.columns(role) for role in self.readings})

    def _read(self, role: str, keys: list[str]) -> None:
        options, preset = self.options, self._preset
        part = preset.parts[role] if preset else Part()
        texts = [*keys, options.get("order_by"), options.get("position_column")]
        texts += [options.get("utility"), options.get("snapshot"), options.get("exposure")]
        given = [Expression(text) for text in texts if text]
        # A preset rewrites the items and the reviewers, so they must be tables.
        copy = options.get("copy", False) or (preset is not None and role != "reviews")
        with progress(f"Reading the {role}"):
            self.readings[role] = read(
                self._engine,
                self._sources[role],
                name=f"rfair_{role}",
                options=picked(ReadOptions, options) | {"copy": copy},
                keys=[column for key in keys for column in id_columns(key)],
                mentioned=[
                    name
                    for each in given
                    if each.is_valid
                    for one in each.mentions
                    for name in one.parts
                ],
                unread=[
                    name for name in part.unread if not any(e.reads(name, role) for e in given)
                ],
            )
        add_empty_columns(self._engine, f"rfair_{role}", part.optional)

    def _side(self, role: str) -> str:
        """Prepares the items or the reviewers, and returns their key."""
        key, review_key = self.layout.key_of(role), self.layout.key_to(role)
        if review_key is None:
            return key
        if role in self._sources:
            self._apply_preset(role, key)
            return self._with_zeros_as_in_reviews(role, key, review_key)
        derived_key = review_key if len(Expression(review_key).column or ()) == 1 else key
        if not self._apply_preset(role, derived_key):
            return key
        self.readings[role] = Reading(f"the {role}")
        return derived_key

    def _apply_preset(self, role: str, key: str) -> bool:
        """Cleans or derives a table with the preset's SQL. Returns whether it has any."""
        if (preset := self._preset) is None:
            return False
        table, is_read = f"rfair_{role}", role in self.readings
        select = preset.select(
            role,
            source=table if is_read else None,
            reviews=copies.counted_once(self._engine, self.layout),
            columns=self.columns(role) if is_read else [],
            review_columns=self.columns("reviews"),
            key=key,
            item_id=self._engine.expression(self.layout.item_id),
            reviewer_id=self.layout.reviewer_id
            and self._engine.expression(self.layout.reviewer_id),
        )
        if not select:
            return False
        option = f"The preset {preset.name}"
        for each in {"reviews", role} & self.readings.keys():
            for column in preset.parts[each].typed:
                require_parsed(
                    self._engine, f"rfair_{each}", self.readings[each], [column], option=option
                )
        columns = self.columns("reviews")
        try:
            with progress(f"Preparing the {role}"):
                self._engine.run(f"CREATE OR REPLACE TABLE {table} AS {select}")
        except RFairError as error:
            raise attributed(
                error, {option: f"{role}.sql {preset.stars_column or ''}"}, columns
            ) from error
        return True

    def _with_zeros_as_in_reviews(self, role: str, key: str, review_key: str) -> str:
        """Lets 7 meet 007, when one file has stored such ids as numbers and the other has not."""
        as_sql = self._engine.expression
        side = f"SELECT {as_sql(key)}::VARCHAR AS id FROM rfair_{role} AS {role}"
        reviews = f"SELECT {as_sql(review_key)}::VARCHAR AS id FROM rfair_reviews AS reviews"
        number = f"try_cast({as_sql(key)} AS HUGEINT)"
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


def id_columns(key: str) -> list[str]:
    """The column that a key is, whose name may be no SQL, or those it treats as text."""
    expression = Expression(key)
    if path := expression.column:
        return [key if key.lower() == path[-1] else path[-1]]
    mentions = expression.mentions if expression.is_valid else []
    return [key, *(each.path[-1] for each in mentions if each.as_text)]
