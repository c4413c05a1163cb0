"""How reviews are keyed, ordered and valued."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from rfair_sql._db.engine import Engine
from rfair_sql._expressions.attribution import require_valid
from rfair_sql._expressions.expression import as_expression, as_order
from rfair_sql._options.loading import REVIEWER_COLUMNS, LayoutOptions


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options of `load` that bear on every measure, as SQL."""

    item_id: str
    reviewer_id: str | None
    adopts_reviewer: bool
    """Whether that is a column such as user_id, which no option names."""
    items_key: str
    reviewers_key: str
    order_by: str | None
    position_column: str | None
    ties: str
    utility: str | None
    keep_repeats: bool
    dedupe: bool
    complete: bool
    snapshot: str | None
    exposure: str | None
    review_id: str | None

    @classmethod
    def of(cls, options: LayoutOptions, columns: Mapping[str, Collection[str]]) -> Self:
        """`columns` are those of each table that is given, by role."""
        own = {name.lower() for name in columns["reviews"]}
        every_column = [name for names in columns.values() for name in names]
        keys, order_by = typed_keys(options, own), options.get("order_by")
        needs_reviewer = (
            options.get("reviewer_id") or options.get("dedupe") or "reviewers" in columns
        )
        has_reviewer = needs_reviewer or keys["reviewer_id"] in own
        # Rows that have a tie_first are a ranking already, whose repeats are settled.
        own_id = "review_id" if "review_id" in own and "tie_first" not in own else None

        def of_row(text: str | None) -> str | None:
            return text and as_expression(text, every_column)

        def side_key(role: str) -> str:
            return (
                as_expression(keys[role], columns[role]) if role in columns else f"{role[:-1]}_id"
            )

        return cls(
            item_id=as_expression(keys["item_id"], own),
            reviewer_id=as_expression(keys["reviewer_id"], own) if has_reviewer else None,
            adopts_reviewer=keys["reviewer_id"] not in ("reviewer_id", options.get("reviewer_id")),
            items_key=side_key("items"),
            reviewers_key=side_key("reviewers"),
            order_by=order_by and as_order(order_by, every_column),
            position_column=of_row(options.get("position_column")),
            ties=options.get("ties") or "share",
            utility=of_row(options.get("utility")) or ("utility" if "utility" in own else None),
            keep_repeats=bool(options.get("keep_repeats")),
            dedupe=bool(options.get("dedupe")),
            complete=bool(options.get("complete")),
            snapshot=of_row(options.get("snapshot")),
            exposure=of_row(options.get("exposure")),
            review_id=of_row(options.get("review_id")) or own_id,
        )

    def keys(self, role: str) -> dict[str, str]:
        """A table's keys, by the name of their option."""
        if role != "reviews":
            return {f"{role}_key": self.key_of(role)}
        keys = {"reviewer_id": self.reviewer_id, "review_id": self.review_id}
        return {"item_id": self.item_id} | {option: key for option, key in keys.items() if key}

    @property
    def has_authors(self) -> bool:
        """Whether reviews can be tied together. Under snapshots, a review's own id will do."""
        return bool(self.reviewer_id or (self.snapshot and self.review_id))

    @property
    def may_drop_copies(self) -> bool:
        return bool(self.reviewer_id or self.review_id) and not self.keep_repeats

    def key_of(self, side: str) -> str:
        return self.items_key if side == "items" else self.reviewers_key

    def key_to(self, side: str) -> str | None:
        """What in a review points to the items or the reviewers."""
        return self.item_id if side == "items" else self.reviewer_id

    @property
    def expressions(self) -> dict[str, str]:
        """Those that see a review's whole row, by the name of their option."""
        given = {"order_by": self.order_by, "position_column": self.position_column}
        given |= {"utility": self.utility, "snapshot": self.snapshot, "exposure": self.exposure}
        return {option: sql for option, sql in given.items() if sql}

    @property
    def every_expression(self) -> list[str]:
        return [
            *self.keys("reviews").values(),
            self.items_key,
            self.reviewers_key,
            *self.expressions.values(),
        ]


def typed_keys(options: LayoutOptions, review_columns: Collection[str] = ()) -> dict[str, str]:
    """The keys as the user gave them, or their defaults: those of a review, and each side's."""
    given = [] if options.get("item_id") is None else [options["item_id"]]
    present = [name for name in ("item_id", "ranking_id") if name in review_columns]
    item_id = str([*given, *present, "item_id"][0])
    # In a recommender's output, user_id names the list, and wrote nothing.
    usual = [name for name in REVIEWER_COLUMNS if name in review_columns]
    usual = [name for name in usual if name == "reviewer_id" or name != item_id.strip('" ').lower()]
    reviewer_id = options.get("reviewer_id") or [*usual, "reviewer_id"][0]
    return {
        "item_id": item_id,
        "reviewer_id": reviewer_id,
        "items": options.get("items_key") or item_id,
        "reviewers": options.get("reviewers_key") or reviewer_id,
    }


def require_keys(engine: Engine, role: str, keys: Mapping[str, str], origin: str) -> None:
    columns = engine.columns(f"FROM rfair_{role}")
    for option, key in keys.items():
        select = f"SELECT {engine.expression(key)} FROM rfair_{role} AS {role}"
        require_valid(engine, select, {f"{option}, in {origin},": key}, columns)
