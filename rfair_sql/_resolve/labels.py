"""What `sample` and `estimate` take beside the loaded data."""

from rfair_sql._base.quoting import Struct
from rfair_sql._db.scratch import Scratch
from rfair_sql._expressions.expression import as_expression, split_alias
from rfair_sql._io import readable
from rfair_sql._options.loading import Source
from rfair_sql._options.measuring import GroupBy
from rfair_sql._resolve.request import Request


def of_sample(request: Request) -> dict[str, object]:
    """The arguments of the stage `sample`. It reads the text, if a preset has left that unread."""
    ranking, layout = request.ranking, request.ranking.layout
    if text := request.catalog.dataset.text_column:
        ranking.read_named(text, ["reviews"])
    is_inferred = any(
        group.method and group.expression == request.settings["guess"]
        for group in request.catalog.groups
    )
    guess = None if is_inferred else request.settings["guess"]
    telling = [layout.order_by, layout.position_column, layout.exposure]
    return {
        "source": "rfair_reviews",
        "item_id": layout.item_id,
        "review_id": layout.review_id,
        "telling": [each for each in [*telling, guess and ranking.typed(guess)] if each],
    }


def of_estimate(scratch: Scratch, labels: Source, group_by: GroupBy) -> dict[str, object]:
    """The arguments of the stage `label_rows`. A file is cleaned as `load` would clean it."""
    engine, table = scratch.engine, readable(scratch, labels, "labels", ["review_id"])
    columns = list(engine.columns(f"FROM {engine.evaluate('_rfair_scan_sql', table)}"))
    texts = [group_by] if isinstance(group_by, str) else group_by
    asked = [
        Struct(name=name, expression=engine.expression(as_expression(sql, columns)))
        for name, sql in (split_alias(text, columns) for text in texts)
    ]
    return {"labels": table, "asked": asked}
