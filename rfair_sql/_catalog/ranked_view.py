"""The query behind the view `rfair_ranked`."""

from collections.abc import Sequence

from rfair_sql._base.quoting import identifier, literal
from rfair_sql._base.words import NOT_LABELLED
from rfair_sql._catalog.catalog import Group
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._catalog.runs import system_sql
from rfair_sql._expressions.expression import Expression


def ranked_view(ranking: Ranking, groups: Sequence[Group], *, slice_by: str | None = None) -> str:
    """`slice_by` adds `rfair_slice`."""
    first = {
        "item_id": "_rfair_item",
        "position": "_rfair_position::BIGINT",
        "utility": "_rfair_utility",
    }
    first |= {group.name: f"_rfair_group_{number}" for number, group in enumerate(groups, 1)}
    last = {
        # These names are ours, so the macros can read them with no option given.
        "rfair_snapshot": ranking.layout.snapshot and "_rfair_snapshot",
        "rfair_exposure": ranking.dataset.has_exposure and "_rfair_observed",
        "rfair_viewers": ranking.viewers and "_rfair_carried_viewers",
        "reviewer_id": ranking.layout.has_authors and "_rfair_person",
        "snapshot": ranking.layout.snapshot and "_rfair_snapshot",
        "exposure": ranking.dataset.has_exposure and "_rfair_observed",
        "rfair_unlabelled": _unlabelled(groups),
        "rfair_system": system_sql(ranking.engine, ranking.dataset),
        "rfair_complete": ranking.layout.complete and "true",
        "rfair_review_count": ranking.review_counts.counted_items and "_rfair_count",
        "rfair_slice": slice_by and "_rfair_carried_slice",
        "tie_first": "coalesce(_rfair_tie_first, _rfair_position::BIGINT)",
        "tie_last": "coalesce(_rfair_tie_last, _rfair_position::BIGINT)",
    }
    carried = {
        "slice": slice_by and ranking.engine.expression(ranking.labels(slice_by, "slice_by")),
        "viewers": ranking.viewers,
    }
    select = ranking.select(
        groups,
        options={"slice_by": slice_by} if slice_by else {},
        carried={name: sql for name, sql in carried.items() if sql},
        with_ties=True,
    )
    last["rfair_time"] = _time_in_order(ranking, select)
    columns = {name.lower(): (name, identifier(name)) for name in ranking.columns["reviews"]}
    columns |= {name: (name, value) for name, value in last.items() if isinstance(value, str)}
    taken = set(map(str.lower, first))
    kept = first | dict(column for name, column in columns.items() if name not in taken)
    listed = ", ".join(f"{value} AS {identifier(name)}" for name, value in kept.items())
    return f"SELECT {listed} FROM ({select}) AS reviews{_join_of_counts(ranking)}"


def _time_in_order(ranking: Ranking, select: str) -> str | None:
    """SQL for the order's first key, if it may be a time that the macros would not find."""
    if not ranking.layout.order_by:
        return None
    key = ranking.engine.evaluate("_rfair_order_terms", ranking.layout.order_by)[0]["key"]
    if Expression(key).is_column("date"):
        return None
    type_ = ranking.engine.columns(select)["_rfair_order_1"]
    time: str | None = ranking.engine.evaluate("_rfair_key_time_sql", ranking.order_by, type_)
    return time


def _join_of_counts(ranking: Ranking) -> str:
    if not ranking.review_counts.counted_items:
        return ""
    evaluate = ranking.engine.evaluate
    counts = evaluate("_rfair_review_counts_sql", *ranking.review_counts)
    key = evaluate("_rfair_key_sql", "_rfair_item")
    return f" LEFT JOIN {counts} AS _rfair_counts ON _rfair_counts._rfair_key = {key}"


def _unlabelled(groups: Sequence[Group]) -> str | None:
    """SQL for the map that `_rfair_unlabelled_sql` reads."""
    entries = [
        f"{literal(group.name.lower())}: CASE WHEN _rfair_group_{number} = {literal(NOT_LABELLED)} "
        f"AND coalesce(_rfair_position > {depth}, true) THEN {depth} END"
        for number, group in enumerate(groups, 1)
        if (depth := group.labelled_top_k)
    ]
    return f"MAP {{{', '.join(entries)}}}" if entries else None
