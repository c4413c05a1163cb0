"""SQL that gives a measurement's table in the stock shell, on the saved database."""

import re

from rfair_sql._base.quoting import call, identifier, literal
from rfair_sql._measure.measurement import Measurement
from rfair_sql._options.declaring import declared
from rfair_sql._options.measuring import LEVELS


def shell_sql(measurement: Measurement, level: str) -> str:
    verb, taken = LEVELS[level]
    given = dict(measurement.settings)
    options = {
        name: given[name] for name, each in declared(taken).items() if given[name] != each.default
    }
    source, ctes, groups = "rfair_ranked", [], measurement.groups
    slice_by, with_ties = options.get("slice_by"), "ties" in options
    if slice_by or with_ties or any(group not in measurement.catalog.groups for group in groups):
        ranking = measurement.ranking
        typed = ranking.typed(str(slice_by)) if slice_by else None
        source = "ranked"
        ctes.append(f"ranked AS ({ranking.view(groups, slice_by=typed, with_ties=with_ties)})")
    columns = {
        "slice_by": slice_by and "rfair_slice",
        "order_by": with_ties and "rfair_tie",
        "snapshot": measurement.layout.snapshot and "snapshot",
        "exposure": measurement.catalog.dataset.has_exposure and "exposure",
    }
    options |= {name: column for name, column in columns.items() if column}
    group_by = [
        name if name.isidentifier() else f"{identifier(name)} AS {identifier(name)}"
        for name in (group.name for group in groups)
    ]
    arguments: list[object] = [source, group_by[0] if len(group_by) == 1 else group_by]
    if level != "item" and measurement.searches:
        queries, cte = _queries(measurement)
        ctes += cte
        if level == "query":
            arguments.append(queries)
        else:
            options = {"queries": queries} | options
    opening = f"WITH {', '.join(ctes)}\n" if ctes else ""
    return f"{opening}FROM {call(f'rfair_{verb}', *arguments, **options)};"


def _queries(measurement: Measurement) -> tuple[str, list[str]]:
    """The `queries` argument, and the CTE that it needs, if any."""
    log, names = measurement.searches.log, measurement.searches.names
    if isinstance(log, str) and re.search(r"(?i)\.[ct]sv(\.gz|\.zst)?$", log):
        as_text = "types := {'query': 'VARCHAR', 'item_id': 'VARCHAR'}"
        return "logged", [f"logged AS (FROM read_csv({literal(log)}, {as_text}))"]
    if log is not None:
        return log if isinstance(log, str) else "your_query_log", []
    if set(names) == {query.name for query in measurement.catalog.queries}:
        return "rfair_queries", []
    return "chosen", [f"chosen AS (FROM rfair_queries WHERE query IN {literal(names)})"]
