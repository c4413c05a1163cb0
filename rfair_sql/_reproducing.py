"""SQL that gives a measurement's table in the stock shell, on the saved database."""

import os
from dataclasses import asdict

from rfair_sql._measurement import Measurement
from rfair_sql._options import Settings
from rfair_sql._quoting import call, identifier, literal
from rfair_sql._ranking import Ranking

_ITEM = ("top_k", "attention", "with_wre", "max_groups")
_QUERY = (*_ITEM, "top_items", "item_attention", "normalize")
_LEVELS = {
    "item": ("rfair_item_fairness", _ITEM),
    "query": ("rfair_query_fairness", _QUERY),
    "summary": ("rfair_summary", (*_QUERY, "alpha", "min_effect", "min_reviews")),
}


def shell_sql(measurement: Measurement, level: str) -> str:
    macro, taken = _LEVELS[level]
    given, defaults = asdict(measurement.settings), asdict(Settings())
    options = {name: given[name] for name in taken if given[name] != defaults[name]}
    source, ctes = "rfair_ranked", []
    catalog, groups = measurement.catalog, measurement.groups
    if any(group not in catalog.groups for group in groups):
        source = "ranked"
        ctes.append(f"ranked AS ({Ranking(measurement.engine, catalog.dataset).view(groups)})")
    group_by = [
        name if name.isidentifier() else f"{identifier(name)} AS {identifier(name)}"
        for name in (group.name for group in groups)
    ]
    arguments: list[object] = [source, group_by[0] if len(group_by) == 1 else group_by]
    if level != "item" and measurement.has_queries:
        queries, cte = _queries(measurement)
        ctes += cte
        if level == "query":
            arguments.append(queries)
        else:
            options = {"queries": queries} | options
    opening = f"WITH {', '.join(ctes)}\n" if ctes else ""
    return f"{opening}FROM {call(macro, *arguments, **options)};"


def _queries(measurement: Measurement) -> tuple[str, list[str]]:
    """The `queries` argument, and the CTE that it needs, if any."""
    names = measurement.query_names
    if names is None:
        log = measurement.queries
        return os.fspath(log) if isinstance(log, str | os.PathLike) else "your_query_log", []
    if set(names) == {query.name for query in measurement.catalog.queries}:
        return "rfair_queries", []
    return "chosen", [f"chosen AS (FROM rfair_queries WHERE query IN {literal(names)})"]
