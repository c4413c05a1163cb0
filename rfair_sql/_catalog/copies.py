"""Queries on the reviews as they are identified and counted, before any order."""

from dataclasses import replace
from typing import Any

from rfair_sql._catalog.catalog import Dataset
from rfair_sql._catalog.layout import Layout
from rfair_sql._catalog.ranking import Ranking
from rfair_sql._db.engine import Engine


def unordered(ranking: Ranking, **arguments: Any) -> str:
    """The reviews with their keys and `_rfair_copies`. `arguments` go to `_rfair_ranking_sql`."""
    unused: dict[str, Any] = dict.fromkeys(["order_by", "position_column", "utility", "exposure"])
    layout = replace(ranking.layout, **unused, ties="share", dedupe=False)
    dataset = replace(ranking.dataset, layout=layout, impressions=None)
    return Ranking(ranking.engine, dataset).unchecked_select(**arguments)


def may_have_copies(ranking: Ranking, **arguments: Any) -> str:
    """A query for whether some rows of a list agree in their keys and numbers. It reads no text."""
    return f"SELECT EXISTS ({unordered(ranking, up_to='_rfair_suspects', **arguments)})"


def has_placeholders(ranking: Ranking) -> str:
    """A query for whether some reviewer's id stands for nobody."""
    rows = unordered(ranking, keep_repeats=True)
    return f"SELECT EXISTS (FROM ({rows}) WHERE _rfair_reviewer IS DISTINCT FROM _rfair_signature)"


def of_items(engine: Engine, layout: Layout) -> Ranking:
    """All the reviews of an item as one list. It needs no table but theirs."""
    return Ranking(engine, Dataset(layout=replace(layout, snapshot=None), readings={}))


def counted_once(engine: Engine, layout: Layout) -> str:
    """What to count an item's or a reviewer's reviews from, so that no copy counts."""
    if not layout.may_drop_copies:
        return "rfair_reviews"
    return f"({unordered(of_items(engine, layout))})"
